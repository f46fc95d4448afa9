"""Would the study have seen an effect? And if not, on how much more data?"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from recpilot.data.planting import enlarged, with_taste
from recpilot.data.ratings import Ratings
from recpilot.errors import UnsuitableDataError
from recpilot.frozen import Frozen
from recpilot.seeds import stream
from recpilot.stats.intervals import Interval
from recpilot.stats.verdicts import evidence_needed, helps, roughly

# On the pattern of MovieLens 100K, these give about the gains that its real taste gives.
TYPICAL_TASTE = {"ratings": 0.2, "clicks": 0.5}
_MOST_ROWS = 400_000  # of an enlarged pattern


class Control(Frozen):
    """The same test, with taste of a stated strength planted on the same pattern of ratings."""

    taste: float
    gain: Interval
    passed: bool


class Needs(Frozen):
    """Either total would probably settle the question. None: not within `tried` times the data."""

    users: int | None = None
    ratings_per_user: int | None = None
    basis: Literal["interval", "planted taste"]
    tried: int | None = None


@dataclass(frozen=True)
class PositiveControl:
    """`detect(planted, stage)` is the study itself, reduced to the gain that decides it."""

    ratings: Ratings
    detect: Callable[[Ratings, str], Interval]
    name: str
    seed: int
    target: float
    mode_effect: float = 0

    @property
    def taste(self) -> float:
        return TYPICAL_TASTE["clicks" if self.ratings.implicit else "ratings"]

    def run(self, users: int = 1, depth: int = 1) -> Control:
        stage = f"{self.name}: positive control"
        if users * depth > 1:
            stage += f" at {users * depth}× the {'users' if users > 1 else 'ratings'}"
        rng = stream(self.seed, stage)
        pattern = enlarged(self.ratings, users, depth, rng) if users * depth > 1 else self.ratings
        try:
            gain = self.detect(with_taste(pattern, self.taste, rng, self.mode_effect), stage)
        except UnsuitableDataError:  # dealing clicks out again merged too many of them
            gain = Interval(estimate=0, low=0, high=0)
        return Control(taste=self.taste, gain=gain, passed=helps(gain, self.target))

    def needs(self, gain: Interval, control: Control) -> Needs:
        """How much data would settle it, where the interval or the control leaves it open."""
        lengths = self.ratings.by_user.lengths
        users = int(np.count_nonzero(lengths))
        times = max(evidence_needed(gain, self.target), 1.25)
        # A narrower interval gives no `no_gain` while the control fails.
        if control.passed or gain.estimate >= self.target:
            return Needs(users=roughly(users * times), basis="interval")
        affordable = [n for n in (2, 4, 8, 16) if n * len(self.ratings) <= _MOST_ROWS]
        depth = float(lengths.sum() / users)
        possible = [n for n in affordable if n * depth <= len(self.ratings.item_ids)]

        def least(factors: list[int], of: str) -> int | None:
            passes = cache(lambda factor: self.run(**{of: factor}).passed)
            # Far from the target, the largest most likely fails, and then so would the others.
            if factors and control.gain.high < self.target / 4 and not passes(factors[-1]):
                return None
            return next(filter(passes, factors), None)

        more_users, deeper = least(affordable, "users"), least(possible, "depth")
        return Needs(
            users=more_users and roughly(users * max(more_users, times)),
            ratings_per_user=deeper and roughly(depth * deeper),
            basis="planted taste",
            tried=max(affordable, default=1),
        )
