"""Which products were in fashion when a shopper came."""

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.periods import Periods
from recpilot.data.ratings import Ratings

_PERIODS = 1, 2, 4, 8, 16, 32, 64
_CHECKED_LIKES = 2000


def in_fashion(liked: Ratings, times: Floats) -> Floats:
    """Times × products: their shares of the likes, in periods that predict other users best."""
    halves = liked.take(liked.users % 2 == 0), liked.take(liked.users % 2 == 1)
    return _shares_at(times, max(_PERIODS, key=lambda count: _foresight(count, *halves)), liked)


def _shares_at(times: Floats, count: int, liked: Ratings) -> Floats:
    """Times × products: each product's share of the likes then, eked out with all-time shares."""
    periods = Periods(liked, count)
    table = periods.totals()
    near, weights = periods.around(times)
    overall = table.sum(axis=0) + 1
    counts = np.einsum("tk,tkp->tp", weights, table[near]) + overall / overall.mean()
    shares: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shares


def _foresight(count: int, known: Ratings, others: Ratings) -> float:
    """The log-likelihood of some of the other users' likes."""
    assert others.times is not None
    rows = np.arange(len(others))[:: 1 + len(others) // _CHECKED_LIKES]
    shares = _shares_at(others.times[rows], count, known)
    return float(np.log(shares[np.arange(len(rows)), others.items[rows]]).sum())
