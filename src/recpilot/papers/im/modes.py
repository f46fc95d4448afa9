"""Table 1: how each mode is rated. And which modes can be studied, and at which sizes."""

import math
from typing import NamedTuple

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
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


MOST_CURVES = 8
_STEP = 10  # users, as in the paper
_FEWEST_POINTS, _MOST_POINTS = 10, 100
_USUAL_NAMES = {"scanning": ("scanning", "general"), "problemistic": ("problemistic", "specific")}


class ModeChoice(NamedTuple):
    modes: list[Statistics]  # the first two are the pair
    roles_known: bool  # the pair is scanning, then problemistic
    left_out: dict[str, str]

    @property
    def users(self) -> int:
        """The largest sample that either mode of the pair can fill."""
        return min(mode.users for mode in self.modes[:2])


def select(statistics: list[Statistics], ratings: Ratings, settings: ImSettings) -> ModeChoice:
    """The pair is scanning and problemistic, or else the two modes with the most ratings."""
    left_out = {}
    for row in statistics:
        if row.eligible < settings.fewest_users:
            left_out[row.mode] = "few_users"
        elif settings.sizes and row.users < min(settings.sizes):
            left_out[row.mode] = "no_size"
    roles = _roles(list(ratings.mode_ids), settings)
    usable = sorted(
        (row for row in statistics if row.mode not in left_out),
        key=lambda row: (roles.index(row.mode) if row.mode in roles else 2, -row.ratings),
    )
    for row in usable[MOST_CURVES:]:
        left_out[row.mode] = "many_modes"
    return ModeChoice(usable[:MOST_CURVES], [row.mode for row in usable[:2]] == roles, left_out)


def _roles(modes: list[str], settings: ImSettings) -> list[str | None]:
    """Never a guess: H3 has a direction, so the wrong way round would give the opposite answer."""
    named = [settings.scanning, settings.problemistic]
    roles = []
    for name, (role, usual) in zip(named, _USUAL_NAMES.items(), strict=True):
        if name is not None and name not in modes:
            shown = ", ".join(modes[:10]) + (", …" if len(modes) > 10 else "")
            raise InputError(f'im.{role} is "{name}", but the modes are: {shown}.')
        found = (mode for mode in modes if mode.lower() in usual and mode not in named)
        roles.append(next(found, None) if name is None else name)
    others = [mode for mode in modes if mode not in roles]
    if len(modes) == 2 and len(others) == 1:
        return [others[0] if role is None else role for role in roles]
    return roles


def sizes_up_to(users: int, settings: ImSettings) -> list[int]:
    """Im's steps of ten, then all users. Very small data takes shorter steps, and large longer."""
    if settings.sizes:
        return sorted({size for size in settings.sizes if size <= users})
    largest = min(users, settings.most_users)
    smallest = min(2 * settings.test_users, largest)
    step = _STEP * math.ceil(largest / (_STEP * _MOST_POINTS))
    sizes = [size for size in range(step, largest, step) if size >= smallest] + [largest]
    if len(sizes) < _FEWEST_POINTS:
        return sorted({round(size) for size in np.linspace(smallest, largest, _FEWEST_POINTS)})
    return sizes
