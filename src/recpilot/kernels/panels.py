"""The dot products of all rows of a sparse table with each other, a panel of rows at a time.

A panel is `LANES` rows made dense, so one pass over another row gives that many products. Rows
come longest first, and a panel meets only its own rows and later ones: each pair is met once, at
the cost of the shorter row. The float32 sums are exact for clicks, stars and half stars.
"""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import kernel
from recpilot.kernels.vectors import load, splat, store

LANES = 32


@kernel
def panel_products(
    first: int,
    last: int,
    start: int,
    rows: tuple[Ints, Ints, Floats],
    order: Ints,
    width: int,
    band: Floats,
) -> None:
    """band[p, r, lane] = row r · row (p × LANES + lane), for r from p × LANES on.

    Rows count from `start` in `order`. The table has `width` columns.
    """
    starts, columns, values = rows
    height = band.shape[1]
    for panel in range(first, last):
        top = panel * LANES
        # Columns that the panel lacks share slot 0, which keeps it small enough for the cache.
        slots, used = np.zeros(width, np.int32), 1
        for row in range(top, min(top + LANES, height)):
            for cell in range(starts[order[start + row]], starts[order[start + row] + 1]):
                slots[columns[cell]] = 1
        for column in range(width):
            present = slots[column]
            slots[column] = used * present
            used += present
        dense = np.zeros((used + 1) * LANES, np.float32)
        skip = -np.int64(dense.ctypes.data) // 4 % 16  # to the start of a cache line
        for row in range(top, min(top + LANES, height)):
            for cell in range(starts[order[start + row]], starts[order[start + row] + 1]):
                dense[skip + slots[columns[cell]] * LANES + row - top] = values[cell]
        for row in range(top, height):
            a = b = c = d = splat(np.float32(0))
            number = order[start + row]
            for cell in range(np.uint64(starts[number]), np.uint64(starts[number + 1])):
                at = skip + slots[np.uint32(columns[cell])] * LANES
                value = splat(np.float32(values[cell]))
                a = a + value * load(dense, at)
                b = b + value * load(dense, at + 8)
                c = c + value * load(dense, at + 16)
                d = d + value * load(dense, at + 24)
            at = (panel * height + row) * LANES
            store(band, at, a)
            store(band, at + 8, b)
            store(band, at + 16, c)
            store(band, at + 24, d)
