"""Table 1: how each mode is rated, and whether the modes differ."""

from typing import NamedTuple

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.ratings import Ratings
from recpilot.kernels.grouping import group
from recpilot.papers.im.result import ALL_RATINGS, ModeDifference, Statistics
from recpilot.papers.im.settings import ImSettings
from recpilot.stats.nonparametric import rank_sum, signed_rank


class _Habits(NamedTuple):
    """One entry for each user who rated."""

    users: Ints
    counts: Ints
    means: Floats
    spreads: Floats  # the mean distance from everybody's mean

    @classmethod
    def of(cls, ratings: Ratings, rows: Ints | slice) -> "_Habits":
        users, values = ratings.users[rows], ratings.values[rows]
        starts = np.flatnonzero(np.diff(users, prepend=-1))
        counts = np.diff(starts, append=len(users))
        distances = np.abs(values - values.mean())
        means, spreads = (np.add.reduceat(part, starts) / counts for part in (values, distances))
        return cls(users[starts], counts, means, spreads)


def describe(ratings: Ratings, settings: ImSettings) -> tuple[Statistics, list[Statistics]]:
    """The row of all ratings, and a row a mode."""

    def row(mode: str, rows: Ints | slice) -> Statistics:
        habits, values = _Habits.of(ratings, rows), ratings.values[rows]
        return Statistics(
            mode=mode,
            users=len(habits.users),
            eligible=int((habits.counts >= settings.hidden + settings.kept).sum()),
            items=len(np.unique(ratings.items[rows])),
            ratings=len(values),
            mean=float(values.mean()),
            sd=_sd(values),
            user_mean=float(habits.means.mean()),
            user_sd=_sd(habits.means),
        )

    overall = row(ALL_RATINGS, slice(None))
    if len(ratings.mode_ids) == 1:
        return overall, [overall]
    starts, order = group(ratings.modes.copy(), len(ratings.mode_ids))
    parts = zip(ratings.mode_ids, np.split(order, starts[1:-1]), strict=True)
    return overall, [row(mode, rows) for mode, rows in parts if len(rows)]


def _sd(values: Floats) -> float:
    return float(values.std(ddof=min(1, len(values) - 1)))


def mode_difference(ratings: Ratings, mode: str, against: str) -> ModeDifference:
    """Paired where most users of the smaller mode are in both; else over the users of only one."""
    first, second = (
        _Habits.of(ratings, np.flatnonzero(ratings.modes == ratings.mode_ids.numbers[name]))
        for name in (mode, against)
    )
    ours, theirs = np.isin(first.users, second.users), np.isin(second.users, first.users)
    paired = bool(2 * ours.sum() >= min(len(ours), len(theirs)))
    test, ours, theirs = (signed_rank, ours, theirs) if paired else (rank_sum, ~ours, ~theirs)
    return ModeDifference(
        mode=mode,
        against=against,
        paired=paired,
        mean=test(first.means[ours], second.means[theirs]),
        spread=test(first.spreads[ours], second.spreads[theirs]),
    )
