"""What a list may know: a person's earlier visits, and this one so far."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.events import Events, Kind
from recpilot.data.ids import Ids
from recpilot.data.visits import DAY, Visits
from recpilot.recommenders.protocol import Histories

# Nothing; all earlier events; those of the kind that lists are scored on, or the other kinds;
# this visit so far; its last item; whether an item was met at all.
Clue: TypeAlias = Literal["nothing", "history", "chosen", "browsed", "visit", "item", "seen"]

DISLIKE = -1  # beside the values of `Kind`: rated, and not liked
LONGEST_HISTORY = 1000  # events; older ones add little, and a crawler's would take long
_FADING = 0.7  # of an item's weight, for each later view in the visit


def visits_of(events: Events, like: float | None) -> Visits:
    """The log as lists see it: ratings below `like` are dislikes, and all the catalogue counts."""
    if like is not None and events.values is not None:
        events = replace(events, kinds=np.where(events.values < like, DISLIKE, events.kinds))
    if events.catalog and not events.catalog.from_log:
        ids = Ids(tuple(sorted({*events.item_ids, *events.catalog.ids})))
        events = replace(events, item_ids=ids, items=ids.find(events.item_ids)[events.items])
    return Visits.of(events)


class Past(NamedTuple):
    """A row a query and a cell an event, oldest first. The values are times."""

    events: CSR
    kinds: Ints


class Timelines:
    """Each person's events by time. Undated ones count as the oldest."""

    def __init__(self, visits: Visits) -> None:
        times = visits.event_times
        dated = times[~np.isnan(times)]
        times = np.nan_to_num(times, nan=dated.min() - 1 if len(dated) else 0)
        people = np.repeat(visits.people, visits.lengths)
        self.moments, ranks = np.unique(times, return_inverse=True)
        keys = people.astype(np.int64) * (len(self.moments) + 1) + ranks
        order = np.argsort(keys, kind="stable")
        self.keys, self.times = keys[order], times[order]
        self.items, self.kinds = visits.events.items[order], visits.events.kinds[order]

    def before(self, people: Ints, times: Floats) -> Past:
        """The latest events of each person before that time. UNKNOWN has none."""
        own = people.astype(np.int64) * (len(self.moments) + 1)
        ends = np.searchsorted(self.keys, own + np.searchsorted(self.moments, times))
        lengths = np.minimum(ends - np.searchsorted(self.keys, own), LONGEST_HISTORY)
        starts = np.append(0, np.cumsum(lengths))
        rows = np.repeat(ends - starts[1:], lengths) + np.arange(starts[-1])
        return Past(CSR(starts, self.items[rows], self.times[rows]), self.kinds[rows])


@dataclass(frozen=True, eq=False)
class Queries:
    """A row a list. Ages count from the person's last event, so no list depends on a clock."""

    past: Past
    visit: CSR  # the cart, or the views so far with the open product last; the values are 1
    people: Ints  # each one's number in the fitted log, or UNKNOWN
    _clues: dict[object, Histories] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.people)

    @property
    def returning(self) -> Bools:
        return self.past.events.lengths > 0

    @cached_property
    def seen(self) -> CSR:
        """All that each person has met."""
        rows, order = self._by_item
        rows = np.append(rows[order], self.visit.rows)
        items = np.append(self.past.events.columns[order], self.visit.columns)
        return summed(rows, items, np.ones(len(rows)), len(self))

    @property
    def last(self) -> CSR:
        """The open product."""
        filled = self.visit.lengths > 0
        items = self.visit.columns[self.visit.starts[1:][filled] - 1]
        return CSR(np.append(0, np.cumsum(filled)), items, np.ones(len(items)))

    def clue(self, clue: Clue, memory: float | None, chosen: Kind, ordered: bool) -> Histories:
        """Each item's events as a weight. It halves in `memory` days, or fades along a visit."""
        if (clue, memory) not in self._clues:
            weights = self._weights(clue, memory, chosen, ordered)
            self._clues[clue, memory] = Histories(weights, self.people.astype(np.int32))
        return self._clues[clue, memory]

    def _weights(self, clue: Clue, memory: float | None, chosen: Kind, ordered: bool) -> CSR:
        if clue == "item":
            return self.last
        if clue == "seen":
            return self.seen._replace(values=np.ones(len(self.seen.values)))
        if clue == "visit":
            rows = self.visit.rows
            later = self.visit.starts[1:][rows] - 1 - np.arange(len(rows))
            weights = np.maximum(_FADING ** (later * ordered), 1e-3)
            return summed(rows, self.visit.columns, weights, len(self))
        (starts, items, times), kinds = self.past
        rows, order = self._by_item
        wanted = {"history": True, "chosen": kinds == chosen, "browsed": kinds != chosen}[clue]
        weights = 1.0 * (wanted & (kinds != DISLIKE))
        if memory:
            ages = (times[starts[1:][rows] - 1] - times) / DAY
            weights *= np.maximum(np.exp2(-ages / memory), 1e-3)
        order = order[weights[order] > 0]
        return summed(rows[order], items[order], weights[order], len(self))

    @cached_property
    def _by_item(self) -> tuple[Ints, Ints]:
        rows, items = self.past.events.rows, self.past.events.columns
        return rows, np.argsort((rows.astype(np.int64) << 32) | items)


def summed(rows: Ints, columns: Ints, values: Floats, height: int) -> CSR:
    """One cell for each (row, column), sorted, with the sum of its values."""
    keys = (rows.astype(np.int64) << 32) | columns
    if np.any(keys[1:] < keys[:-1]):
        order = np.argsort(keys, kind="stable")
        keys, values = keys[order], values[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    starts = np.searchsorted(keys[firsts], np.arange(height + 1) << 32)
    return CSR(starts, keys[firsts].astype(np.int32), np.add.reduceat(values, firsts))
