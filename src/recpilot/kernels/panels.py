"""The dot products of all rows of a sparse table with each other, a panel of rows at a time.

A panel is `LANES` rows made dense, so one pass over another row gives that many products. Rows
come longest first, and a panel meets only its own rows and later ones: each pair is met once, at
the cost of the shorter row. The float32 sums are exact for clicks, stars and half stars.
"""

from typing import TypeAlias

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import kernel
from recpilot.kernels.vectors import aligned_zeros, load, splat, store

Sparse: TypeAlias = tuple[Ints, Ints, Floats]  # starts, columns, values

LANES = 32


def panel_products(
    first: int, last: int, rows: Sparse, order: Ints, width: int, band: Floats
) -> None:
    """band[p, r, lane] = row r · row (p × LANES + lane), for r from p × LANES on.

    Rows count along `order`. The table has `width` columns.
    """
    for panel in range(first, last):
        later = order[panel * LANES :]
        members = later[:LANES]
        # Columns that the panel lacks share slot 0, which keeps it small enough for the cache.
        room = 1 + min(width, int((rows[0][members + 1] - rows[0][members]).sum()))
        slots, dense = np.zeros(width, np.int32), aligned_zeros(room * LANES, np.float32)
        _multiply(rows, members, later, slots, dense, band[panel, panel * LANES :])


@kernel
def _multiply(
    rows: Sparse, members: Ints, others: Ints, slots: Ints, dense: Floats, products: Floats
) -> None:
    starts, columns, values = rows
    used = 0
    for lane in range(len(members)):
        # Unsigned indices spare a check for negative ones.
        for cell in range(np.uint64(starts[members[lane]]), np.uint64(starts[members[lane] + 1])):
            column = np.uint32(columns[cell])
            used += slots[column] == 0
            slots[column] = slots[column] or used
            dense[slots[column] * LANES + lane] = values[cell]
    for row in range(len(others)):
        a = b = c = d = splat(np.float32(0))
        for cell in range(np.uint64(starts[others[row]]), np.uint64(starts[others[row] + 1])):
            at, value = slots[np.uint32(columns[cell])] * LANES, splat(np.float32(values[cell]))
            a, b = a + value * load(dense, at), b + value * load(dense, at + 8)
            c, d = c + value * load(dense, at + 16), d + value * load(dense, at + 24)
        store(products, row * LANES, a)
        store(products, row * LANES + 8, b)
        store(products, row * LANES + 16, c)
        store(products, row * LANES + 24, d)
