"""The inner loops of the Bias model."""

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
