"""Sorting and ranking by counting."""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import kernel


@kernel
def group(keys: Ints, count: int) -> tuple[Ints, Ints]:
    """Where each key's run starts, and the stable order that sorts keys in `range(count)`."""
    starts = np.zeros(count + 1, np.int64)
    for key in keys:
        starts[key + 1] += 1
    for key in range(count):
        starts[key + 1] += starts[key]
    places = starts[:-1].copy()
    order = np.empty(len(keys), np.int32)
    for row, key in enumerate(keys):
        order[places[key]] = row
        places[key] += 1
    return starts, order


# Two predictions that differ only by rounding are tied.
_TIE = 1e-9


@kernel
def rank_distances(starts: Ints, actual: Floats, predicted: Floats, means: Floats) -> None:
    """Each row's mean |rank of actual − rank of predicted|.

    A value's average rank is a constant plus half of (values below it − values above it). For the
    few items that a user has hidden, counting those is quicker than sorting.
    """
    for row in range(len(means)):
        ours, theirs = (
            actual[starts[row] : starts[row + 1]],
            predicted[starts[row] : starts[row + 1]],
        )
        total = 0
        for one in range(len(ours)):
            lead = 0
            for other in range(len(ours)):
                real, guessed = ours[one] - ours[other], theirs[one] - theirs[other]
                lead += int(real > _TIE) - int(real < -_TIE)
                lead -= int(guessed > _TIE) - int(guessed < -_TIE)
            total += abs(lead)
        means[row] = total / (2.0 * len(ours))
