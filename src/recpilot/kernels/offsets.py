"""The inner loops of the Bias models, plain and logistic."""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import kernel


@kernel
def sweep_offsets(
    starts: Ints,
    items: Ints,
    values: Floats,
    mean: float,
    item_offsets: Floats,
    shrinkage: float,
    user_offsets: Floats,
    item_totals: Floats,
) -> float:
    """Solve each user's offset, add what is left to `item_totals`, and return the squared error."""
    squares = 0.0
    for user in range(len(starts) - 1):
        # Unsigned indices spare a check for negative ones.
        first, last = np.uint64(starts[user]), np.uint64(starts[user + 1])
        total = 0.0
        for cell in range(first, last):
            total += values[cell] - mean - item_offsets[np.uint32(items[cell])]
        offset = total / (starts[user + 1] - starts[user] + shrinkage)
        user_offsets[user] = offset
        for cell in range(first, last):
            item, left = np.uint32(items[cell]), values[cell] - mean - offset
            squares += (left - item_offsets[item]) ** 2
            item_totals[item] += left
    return squares


@kernel
def split_ratings(
    starts: Ints,
    items: Ints,
    values: Floats,
    mean: float,
    item_offsets: Floats,
    shrinkage: float,
    only_varied: bool,
    user_offsets: Floats,
    residuals: Floats,
) -> None:
    """Solve each user's offset, and write what is left of each rating.

    With `only_varied`, nothing is left of a user whose ratings are all the same.
    """
    for user in range(len(starts) - 1):
        first, last = np.uint64(starts[user]), np.uint64(starts[user + 1])
        total, kept = 0.0, not only_varied
        for cell in range(first, last):
            residuals[cell] = values[cell] - mean - item_offsets[items[cell]]
            total += residuals[cell]
            kept |= values[cell] != values[first]
        offset = total / (starts[user + 1] - starts[user] + shrinkage)
        user_offsets[user] = offset
        for cell in range(first, last):
            residuals[cell] = residuals[cell] - offset if kept else 0.0


@kernel
def logistic_sums(
    rated: tuple[Ints, Ints, Floats],
    low: float,
    span: float,
    level: float,
    users: Floats,
    items: Floats,
    slopes: Floats,
    by_user: Floats,
    by_item: Floats,
) -> float:
    """Add up what a Newton step needs, and return the noise: Σ error² / Σ weight.

    With p = logistic(level + (1 + slope)·user + item), error = share − p and weight = p·(1 − p).
    A row of `by_user` gets Σ error and Σ weight. A row of `by_item` gets those, then
    Σ error·user and Σ weight·user².
    """
    starts, columns, values = rated
    squares = weights = 0.0
    for user in range(len(starts) - 1):
        offset = users[user]
        for cell in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
            item = np.uint32(columns[cell])
            p = 1 / (1 + np.exp(-(level + (1 + slopes[item]) * offset + items[item])))
            error, weight = min(max((values[cell] - low) / span, 0.0), 1.0) - p, p * (1 - p)
            by_user[user, 0] += error
            by_user[user, 1] += weight
            by_item[item, 0] += error
            by_item[item, 1] += weight
            by_item[item, 2] += error * offset
            by_item[item, 3] += weight * offset**2
            squares, weights = squares + error**2, weights + weight
    return squares / (weights + 1e-12)
