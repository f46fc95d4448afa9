"""The inner loop of the Bias model."""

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
        total = 0.0
        for cell in range(starts[user], starts[user + 1]):
            total += values[cell] - mean - item_offsets[items[cell]]
        offset = total / (starts[user + 1] - starts[user] + shrinkage)
        user_offsets[user] = offset
        for cell in range(starts[user], starts[user + 1]):
            left = values[cell] - mean - offset
            item_totals[items[cell]] += left
            squares += (left - item_offsets[items[cell]]) ** 2
    return squares
