"""One trial: score the same hidden items with the modes pooled, separated and blended."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.modes import in_mode, leveled, mode_shifts, with_shuffled_modes
from recpilot.data.ratings import Ratings
from recpilot.evaluation.calibration import Calibration, weights_of
from recpilot.evaluation.holdout import Holdout, validation
from recpilot.evaluation.list_contest import ListContest, measure_lists
from recpilot.evaluation.rating_contest import RatingContest
from recpilot.recommenders.bias import Offsets
from recpilot.recommenders.lists import score_all
from recpilot.recommenders.mode_aware import blend, comparable
from recpilot.recommenders.model import ListModel
from recpilot.recommenders.protocol import Histories, Recommender, Scorer
from recpilot.running.runner import Key, Outcome
from recpilot.seeds import stream
from recpilot.studies.design import Design

_LEAST_ROWS = 30  # for a mode to get a model of its own
_MOOD_DAMPING = 3
_POOLINGS = 1.0, 0.75, 0.5, 0.25, 0.0


def modes_trial(design: Design, key: Key, rng: np.random.Generator) -> Outcome:
    """The key is (labels are shuffled, draw). Both kinds of label hide the same items."""
    shuffled, draw = key
    if shuffled:
        design = replace(design, ratings=with_shuffled_modes(design.ratings, rng))
    test = design.holdout(draw)
    tuning = validation(test.known, stream(design.seed, "modes validation", draw))
    sizes = np.bincount(tuning.known.modes, minlength=len(test.known.mode_ids))
    modes = np.flatnonzero(sizes >= _LEAST_ROWS).tolist()
    if isinstance(design.contest, ListContest):
        scores, pooling = _list_arms(design.contest, tuning, test, modes)
    else:
        predicted, pooling = predict_arms(design.contest, tuning, test, modes)
        scores = np.array([test.means(np.abs(arm - test.hidden.values)) for arm in predicted])
    fallback = 1 - np.isin(test.modes, modes).mean()
    return {"scores": scores, "pooling": np.array(pooling), "fallback": np.array(fallback)}


def predict_arms(
    contest: RatingContest, tuning: Holdout, test: Holdout, modes: list[int]
) -> tuple[Floats, float]:
    """The three arms' predictions, and the blend's pooling."""
    tuned, tested = _pooled(contest, tuning, test)
    actual = tuning.hidden.values
    tuned_apart, tested_apart = tuned.copy(), tested.copy()
    for mode in modes:
        here, there = tuning.modes == mode, test.modes == mode
        # A mode with a higher mean meets the ceiling sooner. That is no reason to separate.
        calibration = Calibration.fit(tuned[here], actual[here], test.known.scale)
        tuned[here], tested[there] = calibration(tuned[here]), calibration(tested[there])
        tuned_apart[here], tested_apart[there] = _best(
            contest,
            tuning.only(here, in_mode(tuning.known, mode)),
            test.only(there, in_mode(test.known, mode)),
        )
    step = tuned_apart - tuned
    pooling = 1 - float(np.clip(step @ (actual - tuned) / (step @ step + 1e-12), 0, 1))
    return np.array([tested, tested_apart, blend(tested, tested_apart, pooling)]), pooling


def _pooled(contest: RatingContest, tuning: Holdout, test: Holdout) -> tuple[Floats, Floats]:
    """One model of all modes, which knows each mode's level and each user's mood in it."""
    shifts = mode_shifts(tuning.known)
    level = _level(tuning, shifts), _level(test, shifts)
    tuned, tested = _best(contest, *level)
    tuned, (moods, test_moods) = tuned + shifts[tuning.modes], map(_moods, level)
    [weight] = weights_of(moods[:, None], tuning.hidden.values - tuned, np.zeros(1))
    tested += shifts[test.modes] + weight * test_moods
    return tuned + weight * moods, tested.clip(*test.known.scale)


def _moods(holdout: Holdout) -> Floats:
    """How much more generous each user is in the hidden rating's mode. That reorders no list."""
    known, count = holdout.known, len(holdout.known.mode_ids)
    explained = known.by_user.values - known.derived(Offsets).split(known.by_user)[1]
    cells, size = known.users.astype(np.int64) * count + known.modes, len(known.user_ids) * count
    totals = np.bincount(cells, known.values - explained[known.pairs], size)
    asked = holdout.histories.users[holdout.hidden.rows].astype(np.int64) * count + holdout.modes
    moods: Floats = totals[asked] / (np.bincount(cells, minlength=size)[asked] + _MOOD_DAMPING)
    return moods


def _level(holdout: Holdout, shifts: Floats) -> Holdout:
    known = leveled(holdout.known, shifts)
    hidden = holdout.hidden._replace(values=holdout.hidden.values - shifts[holdout.modes])
    histories = Histories.of(known, holdout.histories.users)
    return replace(holdout, known=known, histories=histories, hidden=hidden)


def _best(contest: RatingContest, tuning: Holdout, test: Holdout) -> tuple[Floats, Floats]:
    lineup = contest.tune(tuning)
    best = lineup.entrants[lineup.winners[1]]
    return best.validated, best.refit(test.known).predict(test)[0]


class _BlendedLists(ListModel):
    def __init__(self, pooled: Scorer, own: Scorer, ratings: Ratings, pooling: float) -> None:
        super().__init__("blend", ratings)
        self.pooled, self.own, self.pooling = pooled, own, pooling

    def score_all(self, histories: Histories) -> Floats:
        width = len(self.ratings.item_ids)
        own = score_all(self.own, Histories.of(self.ratings, histories.users), width)
        pooled = score_all(self.pooled, histories, width)
        return blend(comparable(pooled), comparable(own), self.pooling)


@dataclass(frozen=True)
class _ListScores:
    contest: ListContest
    recommender: Recommender
    modes: list[int]

    def __call__(self, holdout: Holdout, poolings: tuple[float, ...]) -> Floats:
        """For each pooling, each user's mean nDCG over the modes in which they hid something."""
        known, lists = holdout.known, (self.contest.length, self.contest.seed)
        pooled = self.recommender.fit(known)
        totals, counts = np.zeros((len(poolings), holdout.size)), np.zeros(holdout.size)
        for mode in np.unique(holdout.modes).tolist():
            cells = holdout.modes == mode
            part, people = holdout.only(cells, known), np.unique(holdout.hidden.rows[cells])
            ratings = in_mode(known, mode) if mode in self.modes else known
            own = self.recommender.fit(ratings) if mode in self.modes else pooled
            for place, pooling in enumerate(poolings):
                scorer = _BlendedLists(pooled, own, ratings, pooling) if pooling < 1 else pooled
                parts = measure_lists(scorer, known, part, *lists).parts
                totals[place, people] += part.hidden.sums(parts)
            counts[people] += 1
        return totals / np.maximum(counts, 1)


def _list_arms(
    contest: ListContest, tuning: Holdout, test: Holdout, modes: list[int]
) -> tuple[Floats, float]:
    lineup = contest.tune(tuning)
    best = cast(Recommender, lineup.entrants[lineup.winners[1]].recommender)
    scores = _ListScores(contest, best, modes)
    pooling = _POOLINGS[int(np.argmax(scores(tuning, _POOLINGS).sum(axis=1)))]
    return scores(test, (1.0, 0.0, pooling)), pooling
