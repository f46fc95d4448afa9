"""Similarities, a row at a time, and what is made of them.

A query is a user or an item. `postings` is the transposed table: for each column of a query, the
other users or items that have it too. So the same kernels serve user kNN and item kNN.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import inlined, kernel

Sparse: TypeAlias = tuple[Ints, Ints, Floats]  # starts, columns, values

PEARSON, SHRUNK, COSINE = range(3)


class Measure(NamedTuple):
    method: int
    shrinkage: float
    norms: Floats  # of each candidate's whole row, for the cosine
    ties: Floats  # under 1e-13 and distinct, one a candidate: added to break ties


@inlined
def _pearson(sums: Floats, other: int) -> float:
    count, x, y = sums[other, 0], sums[other, 4], sums[other, 5]
    xx, yy = sums[other, 2] - x * x / count, sums[other, 3] - y * y / count
    # A constant row's one-pass variance is rounding noise, not zero.
    if xx <= 1e-10 * sums[other, 2] or yy <= 1e-10 * sums[other, 3]:
        return 0.0
    return (sums[other, 1] - x * y / count) / np.sqrt(xx * yy)  # type: ignore[no-any-return]


@kernel
def _accumulate(columns: Ints, values: Floats, postings: Sparse, method: int, sums: Floats) -> int:
    """Add up count, xy, xx, yy, x and y over the shared columns. Returns the cells visited."""
    starts, others, theirs = postings
    visited = 0
    for place in range(len(columns)):
        x = values[place]
        first, last = starts[columns[place]], starts[columns[place] + 1]
        visited += last - first
        # Unsigned indices spare a check for negative ones.
        for cell in range(np.uint64(first), np.uint64(last)):
            other, y = np.uint32(others[cell]), theirs[cell]
            sums[other, 0] += 1.0
            sums[other, 1] += x * y
            sums[other, 2] += x * x
            sums[other, 3] += y * y
            if method == PEARSON:
                sums[other, 4] += x
                sums[other, 5] += y
    return visited


@kernel
def _similarities(
    query: int,
    queries: Sparse,
    itself: int,
    postings: Sparse,
    measure: Measure,
    sums: Floats,
    found: Ints,
    weights: Floats,
) -> int:
    """Write the positive similarities into `weights`, list them in `found`, and count them."""
    columns = queries[1][queries[0][query] : queries[0][query + 1]]
    values = queries[2][queries[0][query] : queries[0][query + 1]]
    touched = 0
    if _accumulate(columns, values, postings, measure.method, sums) > len(sums) // 2:
        for other in range(len(sums)):
            found[touched] = other
            touched += sums[other, 0] > 0
    else:  # sparse: retracing the visits is cheaper than a sweep
        for column in columns:
            for other in postings[1][postings[0][column] : postings[0][column + 1]]:
                found[touched] = other
                touched += weights[other] == 0
                weights[other] = 1.0
    norm = 0.0
    for value in values:
        norm += value * value
    count = 0
    for other in found[:touched]:
        if measure.method == PEARSON:
            weight = _pearson(sums, other)
        elif measure.method == SHRUNK:
            overlap = sums[other, 0] - 1
            weight = sums[other, 1] / np.sqrt(sums[other, 2] * sums[other, 3])
            weight *= overlap / (overlap + measure.shrinkage)
        else:
            weight = sums[other, 1] / (np.sqrt(norm) * measure.norms[other] + measure.shrinkage)
        for part in range(sums.shape[1]):
            sums[other, part] = 0.0
        usable = (weight > 1e-9) & (other != itself)  # false for the NaN of a zero norm
        # Rounding makes equal similarities equal, so that `ties` alone decides between them.
        weights[other] = np.rint(weight * 1e12) * 1e-12 + measure.ties[other] if usable else 0.0
        found[count] = other
        count += usable
    return count


@kernel
def _kth_largest(values: Floats, count: int, k: int) -> float:
    """Quickselect without branches, over the first `count` values. It reorders them."""
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) // 2
        pivot = values[middle]
        values[middle] = values[high]
        split = np.uint64(low)
        for place in range(np.uint64(low), np.uint64(high)):
            value = values[place]
            values[place] = values[split]
            values[split] = value
            split += np.uint64(value > pivot)
        values[high] = values[split]
        values[split] = pivot
        if int(split) >= k - 1:
            high = int(split) - 1
        if int(split) <= k - 1:
            low = int(split) + 1
    return values[k - 1]  # type: ignore[no-any-return]


@kernel
def _workspace(measure: Measure) -> tuple[Floats, Ints, Floats, Floats]:
    count = len(measure.ties)
    sums = np.zeros((count, 6 if measure.method == PEARSON else 4))
    return sums, np.zeros(count + 1, np.int32), np.zeros(count), np.zeros(count + 1)


@kernel
def weighted_means(
    first: int,
    last: int,
    queries: Sparse,
    selves: Ints,
    postings: Sparse,
    measure: Measure,
    targets: tuple[Ints, Ints],
    lists: Sparse,
    neighbors: int,
    damping: float,
    means: Floats,
) -> None:
    """For each target of a query, Σ w·v / (damping + Σ w) over the most similar in its list.

    `targets` holds where each query's targets start, and the row of `lists` for each target.
    """
    sums, found, weights, spare = _workspace(measure)
    starts, others, values = lists
    for query in range(first, last):
        count = _similarities(
            query, queries, selves[query], postings, measure, sums, found, weights
        )
        for target in range(targets[0][query], targets[0][query + 1]):
            row = targets[1][target]
            usable = np.uint64(0)
            for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                weight = weights[np.uint32(others[cell])]
                spare[usable] = weight
                usable += np.uint64(weight > 0)
            floor = _kth_largest(spare, int(usable), neighbors) if usable > neighbors else 0.0
            total, mass = 0.0, 0.0
            for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                weight = weights[np.uint32(others[cell])]
                weight *= weight >= floor
                total += weight * values[cell]
                mass += weight
            means[target] = total / (damping + mass) if mass > 0 else np.nan
        for other in found[:count]:
            weights[other] = 0.0


@kernel
def most_similar(
    first: int,
    last: int,
    queries: Sparse,
    selves: Ints,
    postings: Sparse,
    measure: Measure,
    nearest: Ints,
    closeness: Floats,
) -> None:
    """Fill each query's row of `nearest` and `closeness`, unordered. Spare places are untouched."""
    sums, found, weights, spare = _workspace(measure)
    width = nearest.shape[1]
    for query in range(first, last):
        count = _similarities(
            query, queries, selves[query], postings, measure, sums, found, weights
        )
        for place in range(count):
            spare[place] = weights[found[place]]
        floor = _kth_largest(spare, count, width) if count > width else 0.0
        kept = 0
        for other in found[:count]:
            if weights[other] >= floor and kept < width:
                nearest[query, kept], closeness[query, kept] = other, weights[other]
                kept += 1
            weights[other] = 0.0
