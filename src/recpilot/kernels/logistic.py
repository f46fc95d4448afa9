"""The inner loop of the logistic Bias model."""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import kernel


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
