"""Events grouped into orders and sessions, and put in order."""

from dataclasses import dataclass, replace

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.events import Events
from recpilot.data.ids import UNKNOWN

DAY = 86_400
_GAP = 30 * 60


@dataclass(frozen=True, eq=False)
class Visits:
    """Visit v is the rows `starts[v]:starts[v + 1]` of `events`, in the order that they happened.

    Undated visits come first, and the others by their start. Nothing depends on the source's order.
    """

    events: Events
    starts: Ints
    people: Ints  # of each visit: its user, or for a guest a number of their own after the users
    times: Floats  # when each visit began, or NaN

    @classmethod
    def of(cls, events: Events) -> "Visits":
        """Without an id, a visit is a user's events up to a gap of 30 minutes, or of a day where
        there are only dates. A user's undated events are one visit.
        """
        times = np.full(len(events), np.nan) if events.times is None else events.times
        users, numbers = _numbered(events, times)
        count = int(numbers.max(initial=-1)) + 1
        began = np.full(count, np.nan)
        np.fmin.at(began, numbers, times)
        order = np.argsort(np.nan_to_num(began, nan=-np.inf), kind="stable")
        places = np.empty(count, np.int64)
        places[order] = np.arange(count)
        numbers = places[numbers]
        # In the order of their ids, simultaneous items would seem to follow one another.
        scrambled = ((numbers + 1) * 0x9E3779B1 % 2**31 | 1) * (events.items + 1) % (2**31 - 1)
        rows = np.argsort((numbers << 31) | scrambled)
        within = times if events.steps is None else events.steps
        if np.any((np.diff(within[rows]) < 0) & (np.diff(numbers[rows]) == 0)):
            rows = rows[np.lexsort((within[rows], numbers[rows]))]
        starts = np.append(0, np.cumsum(np.bincount(numbers, minlength=count)))
        people = users[rows[starts[:-1]]]
        guests = people == UNKNOWN
        people[guests] = len(events.user_ids) + np.arange(np.count_nonzero(guests))
        return cls(replace(events, users=users).take(rows), starts, people, began[order])

    def __len__(self) -> int:
        return len(self.people)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def numbers(self) -> Ints:
        """The visit of each event."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @property
    def event_times(self) -> Floats:
        """Each event's time, or else its visit's."""
        began = np.repeat(self.times, self.lengths)
        own = self.events.times
        return began if own is None else np.where(np.isnan(own), began, own)

    def where(self, keep: Bools) -> "Visits":
        """Some of the events. A visit that loses them all is dropped."""
        lengths = np.bincount(self.numbers[keep], minlength=len(self))
        left = lengths > 0
        starts = np.append(0, np.cumsum(lengths[left]))
        return Visits(self.events.take(keep), starts, self.people[left], self.times[left])

    def firsts(self) -> Bools:
        """Which visits are their person's first."""
        firsts = np.zeros(len(self), bool)
        firsts[np.unique(self.people, return_index=True)[1]] = True
        return firsts

    def days(self) -> float:
        """How long the log is, judged by its middle, so that a stray date does not stretch it."""
        low, high = np.nanquantile(self.times, [0.01, 0.99])
        return float(min((high - low) / 0.98, np.nanmax(self.times) - np.nanmin(self.times)) / DAY)

    def ordered_share(self) -> float:
        """Of the events that follow another in their visit, the share known to have come later."""
        within = self.events.times if self.events.steps is None else self.events.steps
        if within is None:
            return 0.0
        gaps = np.diff(within)[np.diff(self.numbers) == 0]
        return np.count_nonzero(gaps > 0) / max(len(gaps), 1)


def _numbered(events: Events, times: Floats) -> tuple[Ints, Ints]:
    """Each event's user and visit. Someone who signs in during a visit owns all of it."""
    users, numbers = events.users.copy(), np.empty(len(events), np.int64)
    named = np.zeros(len(events), bool) if events.visits is None else events.visits != UNKNOWN
    count = 0
    if events.visits is not None and named.any():
        ids, known = events.visits[named], users[named]
        owners = np.full(ids.max() + 1, UNKNOWN, np.int32)
        np.maximum.at(owners, ids, known)
        users[named] = known = np.where(known == UNKNOWN, owners[ids], known)
        # Some logs number each user's sessions from 1.
        keys = ids.astype(np.int64) * (len(events.user_ids) + 1) + known + 1
        distinct, numbers[named] = np.unique(keys, return_inverse=True)
        count = len(distinct)
    rows = np.flatnonzero(~named)
    when = np.nan_to_num(times[rows], nan=-1e18)
    order = np.lexsort((events.items[rows], when, users[rows]))
    rows, gaps = rows[order], np.diff(when[order], prepend=-np.inf)
    new = (gaps > _GAP) | (np.diff(users[rows], prepend=UNKNOWN) != 0) | (users[rows] == UNKNOWN)
    numbers[rows] = count + np.cumsum(new) - 1
    return users, numbers
