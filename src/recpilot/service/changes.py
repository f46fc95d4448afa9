"""Ratings and events that arrived after the models were fitted, and how they join the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.building import Numbered, assemble
from recpilot.data.catalog import Catalog
from recpilot.data.events import COLUMNS, Events
from recpilot.data.ids import UNKNOWN, Ids
from recpilot.data.ratings import Ratings
from recpilot.service.events import Event, visit_number

# One person's ratings: (item, mode) -> (rating, time). An unknown time is 0.
Cells: TypeAlias = dict[tuple[str, str], tuple[float, float]]


class Change(NamedTuple):
    """It is never edited, so a refresh can tell by identity whether it has seen it."""

    cells: Cells
    whole: bool  # this is all that the person has, and not an addition
    events: tuple[Event, ...] = ()

    def since(self, fitted: "Change") -> "Change":
        """Without the events of an earlier state, which would otherwise count twice."""
        return self if self.whole else self._replace(events=self.events[len(fitted.events) :])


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
        base = base.take(_kept(base, changes))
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


def _kept(base: Ratings | Events, changes: Mapping[str, Change]) -> Bools:
    replaced = np.zeros(len(base.user_ids) + 1, bool)
    replaced[base.user_ids.find(p for p, change in changes.items() if change.whole)] = True
    replaced[UNKNOWN] = False  # newcomers have no rows, and guests stay
    return ~replaced[base.users]


def _extended(column: Numbered, labels: Sequence[str], always: Sequence[str] = ()) -> Numbered:
    return _chained([column, Ids.number(labels)], always)


def _chained(columns: Sequence[Numbered], always: Sequence[str] = ()) -> Numbered:
    """One column after another, in one numbering. Ids that lost their last row are forgotten."""
    kept: dict[str, None] = {}
    for own, numbers in columns:
        used = np.zeros(len(own) + 1, bool)
        used[numbers] = True
        kept |= dict.fromkeys(compress(own.labels, used.tolist()))
    # Nearly in order already, which makes the sort quick.
    ids = Ids(tuple(sorted(kept | dict.fromkeys(always))))
    maps = (np.append(ids.find(own), np.int32(UNKNOWN)) for own, _ in columns)
    return ids, np.concatenate([m[numbers] for m, (_, numbers) in zip(maps, columns, strict=True)])


def merged_events(base: Events | None, changes: Mapping[str, Change]) -> Events | None:
    """`base` with the changes."""
    if base is not None and any(change.whole for change in changes.values()):
        base = _concatenated([base.take(_kept(base, changes))])
    new = [event for change in changes.values() for event in change.events]
    if not new:
        return base
    users, items, kinds, modes, times, visits, quantities, prices, _ = zip(*new, strict=True)
    who, what, how = map(Ids.number, (users, items, modes))
    later = Events(
        *(who[0], what[0], how[0]),
        *(who[1], what[1], how[1]),
        kinds=np.array(kinds, np.int8),
        times=np.array(times),
        visits=np.array(list(map(visit_number, visits)), np.int64),
        quantities=np.array(quantities, np.float64),
        prices=np.array(prices, np.float64),
    )
    return _concatenated([base, later])


def joined(
    ratings: Ratings | None,
    events: Events | None,
    catalog: Catalog | None,
    modes: Sequence[str] = (),
) -> Events | None:
    """All that is stored as one log, as if it had been read from a file."""
    rated = None
    if ratings:
        rated = replace(ratings).events  # of a copy, which frees them afterwards
        if rated.times is not None:
            times = np.where(rated.times == 0, np.nan, rated.times)
            rated = replace(rated, times=None if np.isnan(times).all() else times)
    log = _concatenated([events, rated], modes)
    if log is None:
        return None
    if log.visits is not None:
        named = log.visits != UNKNOWN
        visits = np.full(len(log), UNKNOWN, np.int32)
        visits[named] = np.unique(log.visits[named], return_inverse=True)[1]
        log = replace(log, visits=visits)
    if log.steps is not None and log.times is not None:  # an application's events have no steps
        log = replace(log, steps=np.where(np.isnan(log.steps), log.times, log.steps))
    return replace(log, catalog=catalog, scale=ratings.scale if ratings else log.scale)


def _concatenated(parts: Sequence[Events | None], modes: Sequence[str] = ()) -> Events | None:
    logs = [part for part in parts if part]
    if not logs:
        return None
    user_ids, users = _chained([(log.user_ids, log.users) for log in logs])
    item_ids, items = _chained([(log.item_ids, log.items) for log in logs])
    mode_ids, own_modes = _chained([(log.mode_ids, log.modes) for log in logs], modes)
    others: dict[str, Any] = {}
    for name in COLUMNS[3:]:
        columns = [getattr(log, name) for log in logs]
        if any(column is not None for column in columns):
            missing = UNKNOWN if name == "visits" else np.nan
            pairs = zip(logs, columns, strict=True)
            filled = [np.full(len(log), missing) if c is None else c for log, c in pairs]
            others[name] = np.concatenate(filled)
    return Events(user_ids, item_ids, mode_ids, users, items, own_modes, **others)
