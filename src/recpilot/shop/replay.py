"""One trip, step by step."""

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.shopper import (
    FROM_SHELF,
    FROM_STRIP,
    MATCH,
    SWITCH,
    Shoppers,
    Store,
    Trips,
    shop,
)
from recpilot.shop.trips import empty_log

ACTION, SHELF, MATCHED, SECONDS = range(4)


def replay(store: Store, shoppers: Shoppers, row: int, seed: Ints, strategy: Floats) -> Floats:
    """A row a step, with the columns above. It follows the path that the kernel leaves."""
    trips = Trips(np.array([row]), np.array([0]), seed.reshape(1, 1))
    plans = strategy.reshape(1, 1, -1).copy()
    path = np.empty(2 * (shoppers.marks.shape[1] + shoppers.routes.shape[1]), np.int64)
    count, order = shop(0, 1, store, shoppers, trips, plans, empty_log(1, 1), path)
    steps = np.zeros((count, 4))
    paid: dict[int, float] = {}
    shelf = 0
    for step, code in zip(steps, path[:count].tolist(), strict=True):
        place, action = divmod(code, 4)
        product = place if action == FROM_STRIP else store.shelves[order, place]
        matched = action != SWITCH and shoppers.marks[row, product] == MATCH
        seconds = store.switch if action == SWITCH else store.visit
        if action != FROM_STRIP:
            # A switch is logged where the old shelf was left, so its last pages are paid for.
            shelf = int(np.searchsorted(store.starts, place, side="right")) - 1
            toll = store.tolls[place + (action == FROM_SHELF)]
            seconds, paid[shelf] = seconds + toll - paid.get(shelf, 0), toll
        step[:] = action, shelf, matched, seconds
    return steps
