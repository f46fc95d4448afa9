"""Time cut into periods, to tell what is in fashion from what people like."""

from typing import Any

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.ratings import Ratings
from recpilot.data.rows import Rows

_KNOTS = 4000


class Periods:
    """`count` periods that hold equally many rows. Rows with no time are in none."""

    def __init__(self, ratings: Ratings, count: int) -> None:
        self.ratings, self.count = ratings, count
        self.knots, self.dated, shares = ratings.derived(_calendar)
        self.of_rows = np.minimum((shares * count).astype(np.int32), count - 1)

    def totals(self, values: Floats) -> Any:
        """A sparse table of periods × items, from one value a row."""
        from scipy.sparse import csr_array

        cells = self.of_rows, self.ratings.items[self.dated]
        return csr_array((values[self.dated], cells), (self.count, len(self.ratings.item_ids)))

    def around(self, times: Floats) -> tuple[Ints, Floats]:
        """For each time, the two nearest periods and their weights. Later times get the last."""
        place = np.clip(_shares(self.knots, times) * self.count - 0.5, 0, self.count - 1)
        earlier = place.astype(np.int32)
        periods = np.column_stack([earlier, np.minimum(earlier + 1, self.count - 1)])
        weights = np.column_stack([1 + earlier - place, place - earlier])
        return periods, weights * ~np.isnan(times)[:, None]

    def visits(self, moments: Rows) -> Rows:
        """For each row of times, its weight on the periods."""
        periods, weights = self.around(moments.values)
        cells = moments.rows.astype(np.int64)[:, None] * self.count + periods
        cells, which = np.unique(cells.ravel(), return_inverse=True)
        totals = np.bincount(which, weights.ravel(), len(cells)).astype(np.float64)
        return Rows.gather(cells // self.count, cells % self.count, totals, moments.height)

    def popularity(self) -> Rows:
        """Each period's rows for each item. All-time counts only break ties."""
        table, overall = self.totals(np.ones(len(self.ratings))), self.ratings.by_item.lengths
        counts = table.data + overall[table.indices] / (10 * overall.max(initial=1))
        return Rows(table.indptr.astype(np.int64), table.indices.astype(np.int32), counts)


def spans_time(ratings: Ratings) -> bool:
    """Whether its rows have more than one time."""
    times = ratings.times
    return times is not None and bool(np.fmin.reduce(times) < np.fmax.reduce(times))


def _calendar(ratings: Ratings) -> tuple[Floats, Ints, Floats]:
    times = np.zeros(0) if ratings.times is None else ratings.times
    dated = np.flatnonzero(~np.isnan(times)).astype(np.int32)
    knots = np.sort(times[dated[:: 1 + len(dated) // _KNOTS]])
    return knots, dated, _shares(knots, times[dated])


def _shares(knots: Floats, times: Floats) -> Floats:
    """The share of the rows that come before each time."""
    return np.searchsorted(knots, times).astype(np.float32) / max(len(knots), 1)
