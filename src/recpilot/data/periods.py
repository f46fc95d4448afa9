"""Time cut into periods, to tell trends from taste."""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings

_KNOTS = 4000


class Periods:
    """`count` periods that hold equally many rows of `ratings`. Rows with no time are in none."""

    def __init__(self, ratings: Ratings, count: int) -> None:
        self.count, self.width = count, len(ratings.item_ids)
        self.items, (self.knots, self.ranks) = ratings.items, ratings.derived(_calendar)

    def of_rows(self) -> Ints:
        """Each row's period, or `count` where it has no time."""
        ranks = np.arange(len(self.knots) + 1)
        periods = np.minimum(ranks * self.count // max(len(self.knots), 1), self.count - 1)
        return np.append(periods, self.count)[self.ranks]

    def _cells(self) -> Ints:
        """Each row's place in a table of periods × items. Rows with no time lie past its end."""
        cells = self.of_rows()
        cells *= self.width
        cells += self.items
        return cells

    def totals(self, values: Floats | None = None) -> Floats:
        """Periods × items: the sum of `values`, which has one entry a row, or else the rows."""
        size = self.count * self.width
        totals = np.bincount(self._cells(), values, size)[:size].astype(np.float32)
        return totals.reshape(self.count, self.width)

    def counts(self) -> CSR:
        """`totals()` as a sparse table."""
        cells, counts = np.unique(self._cells(), return_counts=True)
        periods, items = np.divmod(cells[cells < self.count * self.width], self.width)
        return CSR.gather(periods, items, counts[: len(items)] * 1.0, self.count)

    def around(self, times: Floats) -> tuple[Ints, Floats]:
        """For each time, the two nearest periods and their weights. Later times get the last."""
        share = np.searchsorted(self.knots, times) / max(len(self.knots), 1)
        place = np.clip(share * self.count - 0.5, 0, self.count - 1)
        earlier = place.astype(np.int32)
        periods = np.column_stack([earlier, np.minimum(earlier + 1, self.count - 1)])
        weights = np.column_stack([1 + earlier - place, place - earlier])
        return periods, weights * ~np.isnan(times)[:, None]

    def weights(self, moments: CSR) -> CSR:
        """For each row of times, its weight on the periods."""
        periods, weights = self.around(moments.values)
        cells = moments.rows.astype(np.int64)[:, None] * self.count + periods
        cells, which = np.unique(cells.ravel(), return_inverse=True)
        totals = np.bincount(which, weights.ravel(), len(cells)).astype(np.float64)
        return CSR.gather(cells // self.count, cells % self.count, totals, moments.height)


def spans_time(ratings: Ratings) -> bool:
    """Whether its rows have more than one time."""
    times = ratings.times
    if times is None or not len(times):
        return False
    return bool(np.fmin.reduce(times) < np.fmax.reduce(times))


def mean_times(ratings: Ratings) -> Floats:
    """The middle of each user's activity, or NaN."""
    count = len(ratings.user_ids)
    if ratings.times is None:
        return np.full(count, np.nan)
    dated = ~np.isnan(ratings.times)
    totals = np.bincount(ratings.users, np.where(dated, ratings.times, 0), count)
    rows = np.bincount(ratings.users, dated, count)
    return totals / np.where(rows > 0, rows, np.nan)


def mostly_dated(ratings: Ratings, users: Ints) -> bool:
    """Whether at least half of `users` have a time. A few never stand in for all."""
    return spans_time(ratings) and np.isnan(ratings.derived(mean_times)[users]).mean() <= 0.5


def dated(ratings: Ratings, users: Ints, fewest: int) -> Ints:
    """Those of `users` who have a time, if they are most. No rival knows the others' trends."""
    if len(users) < fewest or not mostly_dated(ratings, users):
        return users
    found = users[~np.isnan(ratings.derived(mean_times)[users])]
    return found if len(found) >= fewest else users


def _calendar(ratings: Ratings) -> tuple[Floats, Ints]:
    """A sorted sample of the times, and how many of them come before each row's."""
    times = np.full(len(ratings), np.nan) if ratings.times is None else ratings.times
    knots = np.sort(times[~np.isnan(times)])
    knots = knots[:: 1 + len(knots) // _KNOTS].copy()
    ranks = np.searchsorted(knots, times).astype(np.int16)
    ranks[np.isnan(times)] = len(knots) + 1
    return knots, ranks
