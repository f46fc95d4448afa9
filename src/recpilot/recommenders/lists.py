"""Top-n lists from any scorer, over the whole catalogue."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.rows import Rows
from recpilot.kernels.lists import add_rows, best_unseen
from recpilot.recommenders.protocol import Histories, Scorer
from recpilot.seeds import stream

_CELLS_AT_ONCE = 1_000_000


@lru_cache(maxsize=8)
def tie_breaks(count: int, seed: int = 0) -> Floats:
    """Distinct numbers in [0, 1e-13): of two equal candidates, the higher one wins."""
    return stream(seed, "ties").permutation(count) * (1e-13 / max(count, 1))


def filled(columns: Ints, values: Floats, empty: float) -> Rows:
    """The places of two equally shaped tables whose value is above `empty`."""
    keep = values > empty
    starts = np.zeros(len(keep) + 1, np.int64)
    np.cumsum(keep.sum(axis=1), out=starts[1:])
    return Rows(starts, columns[keep], values[keep])


def blocks(histories: Histories, item_count: int) -> Iterator[tuple[slice, Histories]]:
    """Few enough people at a time to hold a score of every item for each."""
    people, step = histories.rated.height, max(1, _CELLS_AT_ONCE // item_count)
    for first in range(0, people, step):
        block = slice(first, first + step)
        yield block, histories if people <= step else histories.take(np.arange(people)[block])


def summed_rows(weights: Rows, table: Rows, width: int) -> Floats:
    """For each row of `weights`, the weighted sum of the rows of `table` that it names."""
    totals = np.zeros((weights.height, width))
    add_rows(0, weights.height, weights, table, totals)
    return totals


def votes(weights: Rows, table: Rows, width: int) -> Floats:
    """`summed_rows`, with no opinion of the items that got no vote."""
    totals = summed_rows(weights, table, width)
    totals[totals == 0] = np.nan
    return totals


def score_all(scorer: Scorer, histories: Histories, item_count: int) -> Floats:
    """A new table with a row a person and a column an item. A scorer may offer a faster way."""
    if hasattr(scorer, "score_all"):
        return np.ascontiguousarray(scorer.score_all(histories), np.float64)
    people = histories.rated.height
    who = np.repeat(np.arange(people, dtype=np.int32), item_count)
    items = np.tile(np.arange(item_count, dtype=np.int32), people)
    return np.array(scorer.score(histories, who, items), np.float64).reshape(people, item_count)


def top_lists(scorer: Scorer, histories: Histories, item_count: int, n: int, seed: int = 0) -> Rows:
    """Each person's `n` best unseen items, best first; fewer where the scorer has no opinion."""
    people = histories.rated.height
    items = np.zeros((people, min(n, item_count)), np.int32)
    best = np.full(items.shape, -np.inf)
    ties = tie_breaks(item_count, seed)
    for block, part in blocks(histories, item_count):
        scores = score_all(scorer, part, item_count)
        best_unseen(0, len(scores), scores, *part.rated[:2], ties, items[block], best[block])
    return filled(items, best, -np.inf)
