"""Send shoppers through a store."""

from concurrent.futures import CancelledError
from dataclasses import dataclass

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.shopper import Log, Shoppers, Store, Trips, shop
from recpilot.kernels.threads import BUDGET, in_blocks

_VIEWS_A_CALL = 4_000_000  # at worst, when every trip opens every product


def seeds(rng: np.random.Generator, *shape: int) -> Ints:
    return rng.integers(0, 2**64, shape, np.uint64)


def empty_log(*shape: int) -> Log:
    return Log(np.empty(shape), np.empty(shape, np.int32), np.empty(shape, np.int32))


@dataclass
class Simulator:
    """Runs trips, and counts the product views of them all."""

    shoppers: Shoppers
    views: int = 0

    def run(self, store: Store, who: Ints, seeds: Ints, strategies: Floats) -> Log:
        """Each group's trips with each of its strategies. The log is groups × trips × strategies.

        `who` is groups × trips, and `strategies` is groups × strategies × 5. `seeds` is shaped
        like the log, or has one column for all the strategies.
        """
        if BUDGET.get().stopped.is_set():
            raise CancelledError
        groups, count = who.shape
        trips = Trips(who.ravel(), np.arange(groups).repeat(count), seeds.reshape(who.size, -1))
        plans = strategies.shape[1]
        log = empty_log(who.size, plans)
        block = max(1, _VIEWS_A_CALL // (plans * self.shoppers.marks.shape[1]))
        arguments = store, self.shoppers, trips, np.ascontiguousarray(strategies), log
        in_blocks(_shop, who.size, block, *arguments)
        self.views += int(log.views.sum())
        return log.shaped(groups, count, plans)


def _shop(
    first: int, last: int, store: Store, who: Shoppers, trips: Trips, plans: Floats, log: Log
) -> None:
    shop(first, last, store, who, trips, plans, log, None)
