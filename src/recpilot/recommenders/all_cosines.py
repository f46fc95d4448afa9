"""Every item's nearest items under the cosine, by dense panels, for data that is not too sparse.

The products are worked out in bands of bounded size, and each band updates every item's best.
"""

import math

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.csr import CSR
from recpilot.kernels.measure import COSINE, Measure, with_workspace
from recpilot.kernels.neighbors import merge_band
from recpilot.kernels.panels import LANES, SLAB, Slabs, fill_slabs, panel_products
from recpilot.kernels.threads import in_blocks
from recpilot.kernels.vectors import aligned_zeros

_CELLS_A_BAND = 4_000_000
_RATINGS_A_BLOCK = 400_000


def panels_pay(by_user: CSR, counts: Ints, measure: Measure) -> bool:
    """Whether panels beat sparse visits, for items with these counts of ratings."""
    if measure.method != COSINE or not 1e-9 < measure.norms.max() < 1e15:  # squares fit float32
        return False
    falling = -np.sort(-counts[counts > 0])
    passes = (falling + 4 * math.ceil(by_user.height / SLAB)) @ (
        np.arange(len(falling)) // LANES + 1
    )
    return bool(2 * passes + 2 * len(falling) ** 2 < np.square(by_user.lengths).sum())


def nearest_by_panels(by_user: CSR, counts: Ints, measure: Measure, keys: Ints) -> None:
    """Fill `keys` as `most_similar` would, with each item as a query."""
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    slabs, merge = _slabs(by_user, order, len(counts)), with_workspace(merge_band, measure)
    measure = measure._replace(norms=measure.norms[order], ranks=measure.ranks[order])
    space = np.empty(max(_CELLS_A_BAND, 8 * LANES * len(order)), np.float32)
    step, start = 1 + _RATINGS_A_BLOCK // len(by_user.values), 0
    while (height := len(order) - start) > 0:
        panels = min(len(space) // (height * LANES), math.ceil(height / LANES))
        band = space[: panels * height * LANES].reshape(panels, height, LANES)
        in_blocks(_fill_band, panels, step, slabs, start, band)
        in_blocks(merge, height, 4 * LANES, start, band, order, measure, keys)
        start += panels * LANES


def _slabs(by_user: CSR, order: Ints, item_count: int) -> Slabs:
    places = np.zeros(item_count, np.int32)
    places[order] = np.arange(len(order))
    starts = np.zeros((math.ceil(by_user.height / SLAB), len(order) + 2), np.int64)
    cells = len(by_user.values)
    slabs = Slabs(starts, np.empty(cells, np.uint16), np.empty(cells, np.float32))
    in_blocks(fill_slabs, len(starts), 1, by_user, places, slabs)
    return slabs


def _fill_band(first: int, last: int, slabs: Slabs, start: int, band: Floats) -> None:
    dense = aligned_zeros(SLAB * LANES, np.float32)
    for panel in range(first, last):
        products = band[panel, panel * LANES :]
        products.fill(0)
        panel_products(slabs, start + panel * LANES, dense, products)
