"""Counting sort."""

import numpy as np

from recpilot.arrays import Ints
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
