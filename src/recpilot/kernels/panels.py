"""The dot products of all items with each other, a panel of items at a time.

A panel is `LANES` items made dense, so one pass over another item's ratings gives that many
products. Items come most rated first, and a panel meets only its own items and later ones: each
pair is met once, at the cost of the less rated item. Users are taken a slab at a time, so that the
panel stays in the cache. The float32 sums are exact for clicks, stars and half stars.
"""

from typing import NamedTuple

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.compiling import kernel
from recpilot.kernels.vectors import load, splat, store

LANES = 32
SLAB = 2048  # users


class Slabs(NamedTuple):
    """Ratings by slab and then by item: item i has the cells from starts[slab, i] to the next."""

    starts: Ints
    users: Ints  # uint16, counted from the slab's first user
    values: Floats  # float32


@kernel
def fill_slabs(
    first: int, last: int, by_user: tuple[Ints, Ints, Floats], places: Ints, slabs: Slabs
) -> None:
    """A counting sort of each slab by `places[item]`. `starts` is zeros, two wider than that."""
    rows, items, values = by_user
    for slab in range(first, last):
        top, bottom = slab * SLAB, min((slab + 1) * SLAB, len(rows) - 1)
        starts = slabs.starts[slab]
        for cell in range(rows[top], rows[bottom]):
            starts[places[items[cell]] + 2] += 1
        starts[0] = starts[1] = rows[top]
        for place in range(2, len(starts)):
            starts[place] += starts[place - 1]
        # Each start runs up to that of the next item, which is where it then belongs.
        for user in range(top, bottom):
            for cell in range(rows[user], rows[user + 1]):
                place = places[items[cell]] + 1
                slabs.users[starts[place]], slabs.values[starts[place]] = user - top, values[cell]
                starts[place] += 1


@kernel
def panel_products(slabs: Slabs, top: int, dense: Floats, products: Floats) -> None:
    """products[i, lane] += item (top + i) · item (top + lane).

    `dense` is SLAB × LANES zeros, before and after.
    """
    starts, users, values = slabs
    for slab in range(len(starts)):
        bounds = starts[slab, top:]
        members = min(LANES, len(products))
        for lane in range(members):
            for cell in range(bounds[lane], bounds[lane + 1]):
                dense[users[cell] * LANES + lane] = values[cell]
        for item in range(len(products)):
            to = item * LANES
            a, b = load(products, to), load(products, to + 8)
            c, d = load(products, to + 16), load(products, to + 24)
            # Unsigned indices spare a check for negative ones.
            for place in range(np.uint64(bounds[item]), np.uint64(bounds[item + 1])):
                at, value = users[place] * LANES, splat(values[place])
                a, b = a + value * load(dense, at), b + value * load(dense, at + 8)
                c, d = c + value * load(dense, at + 16), d + value * load(dense, at + 24)
            store(products, to, a)
            store(products, to + 8, b)
            store(products, to + 16, c)
            store(products, to + 24, d)
        for lane in range(members):
            for cell in range(bounds[lane], bounds[lane + 1]):
                dense[users[cell] * LANES + lane] = 0.0
