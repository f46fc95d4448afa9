"""What the similarity kernels take and give.

A similarity is kept as a key: an integer with the rounded similarity in its high bits, and the
candidate's rank among ties in its low bits. So a query's keys are distinct, and similarities that
differ only by rounding noise tie. The key 0 stands for no usable similarity.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from recpilot.arrays import Floats, Ints, Sparse
from recpilot.kernels.compiling import kernel
from recpilot.kernels.panels import LANES
from recpilot.kernels.vectors import aligned_zeros

PEARSON, SHRUNK, COSINE = range(3)
SUMS = (8, 4, 1)  # places that each method needs for a candidate
PADDING = 16  # keys are counted in whole runs of this many


class Measure(NamedTuple):
    method: int
    shrinkage: float
    norms: Floats  # of each candidate's whole row, for the cosine
    ranks: Ints  # a permutation: of two equal candidates, the higher rank wins
    bits: int  # key = round(similarity × steps) << bits | rank
    steps: float


class Workspace(NamedTuple):
    """One thread's room. It is made outside the kernels, which then compile far sooner."""

    sums: Floats  # zeros between queries
    by_candidate: Ints  # keys, and zeros between queries
    found: Ints
    keys: Ints
    dots: Floats


def with_workspace(kernel: Callable[..., None], measure: Measure) -> Callable[..., None]:
    """The kernel, with a new workspace as the last argument of each call."""
    size = len(measure.ranks) + PADDING + LANES

    def call(*arguments: Any) -> None:
        sums = aligned_zeros(size * SUMS[measure.method], np.float64)
        found, keys = np.empty(size, np.int32), np.empty(2 * size, np.int64)
        dots = np.empty(size, np.float32)
        kernel(*arguments, Workspace(sums, np.zeros(size, np.int64), found, keys, dots))

    return call


@kernel
def column_totals(postings: Sparse, counts: Ints, squares: Floats) -> None:
    """Add up each candidate's cells and squared values."""
    for cell in range(len(postings[1])):
        counts[np.uint32(postings[1][cell])] += 1
        squares[np.uint32(postings[1][cell])] += postings[2][cell] ** 2


@kernel
def unpack_keys(
    first: int, last: int, nearest: Ints, measure: Measure, by_rank: Ints, rows: Sparse
) -> None:
    """From rising rows of keys to rows of (candidate, similarity), best first."""
    starts, others, similarities = rows
    for row in range(first, last):
        for place in range(starts[row + 1] - starts[row]):
            key, cell = nearest[row, nearest.shape[1] - 1 - place], np.uint64(starts[row] + place)
            others[cell] = by_rank[np.uint64(key & ((1 << measure.bits) - 1))]
            similarities[cell] = (key >> measure.bits) / measure.steps
