"""Ratings that arrived after the models were fitted, and how they join the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.building import Numbered, assemble
from recpilot.data.ids import Ids
from recpilot.data.ratings import Ratings

# One person's ratings: (item, mode) -> (rating, time). An unknown time is 0.
Cells: TypeAlias = dict[tuple[str, str], tuple[float, float]]


class Change(NamedTuple):
    """It is never edited, so a refresh can tell by identity whether it has seen it."""

    cells: Cells
    whole: bool  # these are all of the person's ratings, and not additions


def rows_of(ratings: Ratings, person: str) -> slice:
    number = ratings.user_ids.numbers.get(person)
    if number is None:
        return slice(0, 0)
    starts = ratings.derived(_starts)
    return slice(starts[number], starts[number + 1])


def _starts(ratings: Ratings) -> Ints:
    return np.searchsorted(ratings.users, np.arange(len(ratings.user_ids) + 1, dtype=np.int32))


def cells_of(ratings: Ratings | None, person: str, change: Change | None) -> Cells:
    cells: Cells = {}
    if ratings is not None and ratings.times is not None and not (change and change.whole):
        rows, items, modes = rows_of(ratings, person), ratings.item_ids, ratings.mode_ids
        columns = ratings.items, ratings.modes, ratings.values, ratings.times
        for item, mode, value, when in zip(*(c[rows].tolist() for c in columns), strict=True):
            cells[items.labels[item], modes.labels[mode]] = value, when
    return cells | change.cells if change else cells


def merged(
    base: Ratings | None,
    changes: Mapping[str, Change],
    modes: Sequence[str],
    scale: tuple[float, float],
) -> Ratings | None:
    """`base` with the changes, numbered for all of `modes`, and with a time in every row.

    Only the changes pass through Python, so requests are served while this runs in a thread.
    """
    rows: list[tuple[Any, ...]] = [
        (person, item, mode, value, when)
        for person, change in changes.items()
        for (item, mode), (value, when) in change.cells.items()
    ]
    users, items, names, values, times = ([row[column] for row in rows] for column in range(5))
    old: list[Numbered] = [(Ids(()), np.zeros(0, np.int32))] * 3
    old_values: Floats = np.zeros(0)
    old_times = old_values
    if base is not None:
        replaced = np.zeros(len(base.user_ids) + 1, bool)  # the last is for newcomers
        replaced[base.user_ids.find(p for p, change in changes.items() if change.whole)] = True
        base = base.take(~replaced[base.users])
        old = [
            (base.user_ids, base.users),
            (base.item_ids, base.items),
            (base.mode_ids, base.modes),
        ]
        old_values = base.values
        old_times = np.zeros(len(base)) if base.times is None else np.nan_to_num(base.times)
    count = len(old_values) + len(rows)
    if not count:
        return None
    # With positions for times, a changed row wins whatever its own time is.
    ratings = assemble(
        _extended(old[0], users),
        _extended(old[1], items),
        np.concatenate([old_values, values]),
        _extended(old[2], names, modes),
        np.arange(count, dtype=np.float64),
        scale=scale,
    )
    positions = np.asarray(ratings.times, np.int64)
    return replace(ratings, times=np.concatenate([old_times, times])[positions])


def _extended(column: Numbered, labels: Sequence[str], always: Sequence[str] = ()) -> Numbered:
    """The column followed by `labels`. Ids that lost their last row are forgotten."""
    old, numbers = column
    used = np.zeros(len(old), bool)
    used[numbers] = True
    kept = dict.fromkeys(old.labels[number] for number in np.flatnonzero(used).tolist())
    # Nearly in order already, which makes the sort quick.
    ids = Ids(tuple(sorted(kept | dict.fromkeys([*labels, *always]))))
    return ids, np.concatenate([ids.find(old)[numbers], ids.find(labels)])
