"""Im's rank-based error, which does not depend on the rating scale."""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.grouping import rank_distances


def rank_errors(starts: Ints, actual: Floats, predicted: Floats) -> Floats:
    """For each user, the mean |rank of actual − rank of predicted| among their hidden items.

    User u has the cells `starts[u]:starts[u + 1]`. Ties share their average rank. A user with no
    cell gets NaN.
    """
    errors = np.empty(len(starts) - 1)
    rank_distances(
        np.require(starts, np.int64, ["C", "W"]),
        np.require(actual, np.float64, ["C", "W"]),
        np.require(predicted, np.float64, ["C", "W"]),
        errors,
    )
    return errors
