"""Try a champion's alternatives in turn, once evolution has stalled.

The cost jumps between neighbouring windows and thresholds, so evolution often stops in a valley
beside the deepest.
"""

from itertools import product

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.shopper import TRUST, Store
from recpilot.shop.trips import Simulator, seeds

# Thresholds differ only by the whole number of hits that they allow in a window.
_SHELF_HABITS = np.array(
    [(window, (hits + 0.5) / window) for window in (*range(1, 9), 10) for hits in range(window)]
    + list(product((15, 30), (0, 0.5)))
)
_STRIP_HABITS = np.array(list(product((0.5, 1), (0, 0.5, 1), (1, 2, 3, 5, 9, 40))))
_USUAL_STRIP_HABITS = (1, 0, 40), (1, 1, 40), (1, 0, 2)
# Trips, as multiples of a generation's, and how many strategies go on.
_HEATS = (2, 64), (4, 24), (16, 5)
_FINAL = (32, 3), (96, 1)
_ROUNDS = 4


def polish(
    simulator: Simulator,
    store: Store,
    who: Ints,
    champions: Floats,
    trips: int,
    rng: np.random.Generator,
) -> Floats:
    """For each row of shoppers in `who`, its champion or the strategy that beats it in a race."""

    def race(shoppers: Ints, strategies: Floats, heats: tuple[tuple[int, int], ...]) -> Floats:
        totals, start = np.zeros(strategies.shape[:2]), rng.integers(shoppers.shape[1])
        for multiple, places in heats:
            # Taking turns gives all shoppers an equal say.
            turn = (start + np.arange(multiple * trips)) % shoppers.shape[1]
            start += len(turn)
            trip_seeds = seeds(rng, len(shoppers), len(turn), 1)
            log = simulator.run(store, shoppers[:, turn], trip_seeds, strategies)
            totals += log.seconds.sum(axis=1)
            best = np.arange(len(shoppers))[:, None], totals.argsort(kind="stable")[:, :places]
            strategies, totals = strategies[best], totals[best]
        return strategies

    champions, active = champions.copy(), np.arange(len(who))
    for _ in range(_ROUNDS):
        rivals = np.array([_alternatives(champion, store) for champion in champions[active]])
        finalists = np.hstack([champions[active, None], race(who[active], rivals, _HEATS)])
        winners = race(who[active], finalists, _FINAL)[:, 0]
        changed = (winners != champions[active]).any(axis=1)
        champions[active], active = winners, active[changed]
        if not len(active):
            break
    return champions


def _alternatives(champion: Floats, store: Store) -> Floats:
    shelf, strip = np.split(champion, [TRUST])
    pairs = list(product(_SHELF_HABITS, [strip]))
    if store.width > 1:
        pairs += [*product(_SHELF_HABITS, _USUAL_STRIP_HABITS), *product([shelf], _STRIP_HABITS)]
    return np.array([(*first, *second) for first, second in pairs])
