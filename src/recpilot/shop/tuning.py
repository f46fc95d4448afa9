"""Find the strategy of a rational shopper: window, threshold, trust, trust after a miss, limit."""

from collections.abc import Sequence

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.shopper import LIMIT, THRESHOLD, TRUST, TRUST_AFTER_MISS, WINDOW, Store
from recpilot.shop.evolution import Populations
from recpilot.shop.options import Evolution
from recpilot.shop.polishing import polish
from recpilot.shop.trips import Simulator, seeds

LONGEST_WINDOW = 30
HIGHEST_LIMIT = 40
_HEAT, _CHECK = 4, 32  # the trips of parents and of finalists, as multiples of a generation's
_FINALISTS = 2
# Genes that only pay when they change together: how to read the shelves, how to use the strip.
_GROUPS = np.array([[1, 1, 0, 0, 0], [1, 1, 0, 0, 1], [0, 0, 1, 1, 1], [1, 1, 1, 1, 1]], bool)
_OVERHANG = np.array([0, 0, 1.5, 1.5, 0.1])  # the best trust is most often 0 or 1
_PROGRESS = 0.002


def strategies_of(genes: Floats) -> Floats:
    """The counts are on a log scale, because 1 and 2 differ more than 21 and 22."""
    strategies = genes.copy()
    strategies[..., WINDOW] = np.rint(LONGEST_WINDOW ** genes[..., WINDOW])
    strategies[..., LIMIT] = np.rint(HIGHEST_LIMIT ** genes[..., LIMIT])
    return strategies


def with_trust(strategies: Floats, trust: float, limit: int | None = None) -> Floats:
    fixed = strategies.copy()
    fixed[..., [TRUST, TRUST_AFTER_MISS]] = trust
    if limit:
        fixed[..., LIMIT] = limit
    return fixed


def tune(
    simulator: Simulator,
    store: Store,
    pools: Sequence[Ints],
    settings: Evolution,
    seed: int,
    known: Floats | None = None,
) -> Floats:
    """For each pool of shoppers, the one strategy that serves them best on average.

    A generation is ranked on a few trips that all its strategies share. Its parents make more,
    and the best of them make a large, fixed set of trips, which picks the champion and tells
    when the search has stalled. `known` strategies tell where to start. Equal seeds give equal
    trips.
    """
    rng = np.random.default_rng(seed)
    searches, few = len(pools), settings.trips
    who = np.array([np.resize(rng.permutation(pool), _CHECK * few) for pool in pools])
    check_seeds = seeds(rng, *who.shape, 1)
    populations = Populations(searches, _OVERHANG, settings, rng)
    if known is not None:
        populations.genes[:, ::2, WINDOW] = np.emath.logn(LONGEST_WINDOW, known[:, [WINDOW]])
        populations.genes[:, ::2, THRESHOLD] = known[:, [THRESHOLD]]
    champions, lowest = np.zeros((searches, 5)), np.full(searches, np.inf)
    idle, costs = np.zeros(searches, int), np.zeros(populations.steps.shape)

    def seconds(active: Ints, trips: Ints, trip_seeds: Ints, genes: Floats) -> Floats:
        log = simulator.run(store, trips[active], trip_seeds[active], strategies_of(genes))
        means: Floats = log.seconds.mean(axis=1)
        return means

    for generation in range(settings.generations):
        active = np.flatnonzero(idle < settings.stall)
        if not len(active):
            break
        each = np.arange(len(active))
        trips = np.roll(who, -generation * (1 + _HEAT) * few, axis=1)[:, : (1 + _HEAT) * few]
        fresh = seeds(rng, *trips.shape, 1)
        costs[active] = seconds(active, trips[:, :few], fresh[:, :few], populations.genes[active])
        parents = populations.breed(costs)[active]
        heat = seconds(active, trips[:, few:], fresh[:, few:], parents)
        heat = _HEAT * heat + np.sort(costs[active], axis=1)[:, : settings.parents]
        finalists = parents[each[:, None], np.argsort(heat, axis=1)[:, :_FINALISTS]]
        final = seconds(active, who, check_seeds, finalists)
        best = final.min(axis=1)
        better = best < lowest[active]
        idle[active] = np.where(best < lowest[active] * (1 - _PROGRESS), 0, idle[active] + 1)
        champions[active[better]] = finalists[each, final.argmin(axis=1)][better]
        lowest[active[better]] = best[better]
        populations.leap(champions, _GROUPS)
    return polish(simulator, store, who, strategies_of(champions), few, rng)


def tune_as_ahn(
    simulator: Simulator, store: Store, rows: Ints, settings: Evolution, rng: np.random.Generator
) -> tuple[Floats, Floats, Ints]:
    """Each shopper's best trip ever seen: its strategy, its seconds and its accepted products.

    Each strategy makes one trip with random numbers of its own, and has one level of trust.
    """
    populations = Populations(len(rows), np.zeros(5), settings, rng)
    each = np.arange(len(rows))
    winners, lowest = np.zeros((len(rows), 5)), np.full(len(rows), np.inf)
    accepted = np.zeros(len(rows), int)
    for _ in range(settings.generations):
        strategies = strategies_of(populations.genes)
        strategies[..., TRUST_AFTER_MISS] = strategies[..., TRUST]
        log = simulator.run(
            store, rows[:, None], seeds(rng, len(rows), 1, settings.population), strategies
        )
        costs = log.seconds[:, 0]
        best = costs.argmin(axis=1)
        better = costs[each, best] < lowest
        winners[better], lowest[better] = strategies[each, best][better], costs[each, best][better]
        accepted[better] = log.accepted[each, 0, best][better]
        populations.breed(costs)
    return winners, lowest, accepted
