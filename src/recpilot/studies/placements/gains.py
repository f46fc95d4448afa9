"""From the scores of single visits to gains with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from recpilot.arrays import Array, Bools, Floats, Ints
from recpilot.running.runner import Outcome
from recpilot.stats.intervals import CONFIDENCE, Interval, band, paired_gains
from recpilot.studies.placements.figures import HistoryGain, ListGain

_HISTORY_BOUNDS = 0, 1, 4, 11, 31
_FEWEST_VISITS = 30  # in a group that gets a figure of its own


@dataclass(frozen=True)
class VisitScores:
    """A column a tested visit."""

    scores: Floats  # without CF, then with it
    people: Ints
    periods: Ints

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], key: str = "ndcg") -> "VisitScores":
        periods = np.repeat(np.arange(len(outcomes)), [len(o["people"]) for o in outcomes])
        return cls(joined(outcomes, key), joined(outcomes, "people"), periods)

    def __len__(self) -> int:
        return len(self.people)

    def where(self, keep: Bools) -> "VisitScores":
        return VisitScores(self.scores[:, keep], self.people[keep], self.periods[keep])

    def pooled(self) -> "VisitScores":
        """As one period, where there are too few to tell how they differ."""
        return VisitScores(self.scores, self.people, np.zeros_like(self.periods))

    def by_person(self, rows: Floats) -> Floats:
        """A row a person: their totals of each of `rows`."""
        who = np.unique(self.people, return_inverse=True)[1]
        return np.column_stack([np.bincount(who, row) for row in rows])

    def gain(self) -> ListGain:
        """The person is the unit, and the interval also carries the variation between periods."""
        totals = self.by_person(self.scores)
        extra = self._between_periods() * totals[:, 0].mean() ** 2
        [gain] = paired_gains(totals[:, :1], totals[:, 1:], True, extra).intervals
        without, with_cf = self.scores.mean(axis=1)
        return ListGain(gain=gain, with_cf=with_cf, without_cf=without, tested_visits=len(self))

    def unsteady(self) -> bool:
        """Whether the differences between periods make up most of the interval."""
        gain, spread = self.gain().gain, np.sqrt(2 * self._between_periods())
        return bool(special.ndtri((1 + CONFIDENCE) / 2) * spread > (gain.high - gain.low) / 2)

    def _between_periods(self) -> float:
        """What the periods differ by beyond chance, as variance of the whole gain."""
        periods = np.unique(self.periods)
        if len(periods) < 2 or not (level := self.scores[0].mean()):
            return 0.0
        # Residuals from the whole ratio stay finite in a period where one system finds nothing.
        residuals = (self.scores[1] - self.scores[0] * self.scores[1].mean() / level) / level
        means, chance = [], []
        for period in periods:
            own = residuals[inside := self.periods == period]
            means.append(own.mean())
            chance.append(np.square(self.where(inside).by_person((own - own.mean())[None])).sum())
            chance[-1] /= len(own) ** 2
        excess = max(np.var(means, ddof=1) - np.mean(chance), 0)
        # So few periods estimate it poorly, as Student's t allows for.
        quantile = (1 + CONFIDENCE) / 2
        caution = special.stdtrit(len(periods) - 1, quantile) / special.ndtri(quantile)
        return float(excess / len(periods) * caution**2)

    def by_history(self, lengths: Ints) -> list[HistoryGain]:
        ends = [*(bound - 1 for bound in _HISTORY_BOUNDS[1:]), None]
        groups = np.searchsorted(_HISTORY_BOUNDS, lengths, "right") - 1
        return [
            HistoryGain(**dict(self.where(groups == group).gain()), least=least, most=most)
            for group, (least, most) in enumerate(zip(_HISTORY_BOUNDS, ends, strict=True))
            if np.count_nonzero(self.scores[0, groups == group]) >= _FEWEST_VISITS
        ]

    def share_of(self, whole: Floats) -> Interval | None:
        """The second system's lead, as a share of `whole`, by the delta method."""
        lead, whole = self.by_person(np.array([self.scores[1] - self.scores[0], whole])).T
        if whole.sum() <= 0:
            return None
        share = lead.sum() / whole.sum()
        variance = np.square(lead - share * whole).sum() / whole.sum() ** 2
        return band(np.array([share]), np.array([[variance]]), len(lead))[0]


def joined(outcomes: Sequence[Outcome], key: str) -> Array:
    return np.concatenate([outcome[key] for outcome in outcomes], axis=-1)
