"""Find the strategy of a rational shopper: window, threshold, trust, trust after a miss, limit."""

from collections.abc import Sequence

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.kernels.shopper import LIMIT, THRESHOLD, TRUST, TRUST_AFTER_MISS, WINDOW, Store
from recpilot.shop.evolution import Populations
from recpilot.shop.options import Evolution
from recpilot.shop.trips import Simulator, seeds

LONGEST_WINDOW = 30
HIGHEST_LIMIT = 40
_CHECK = 16  # a generation's best are checked on this many times its trips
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

    A generation is ranked on a few trips that all its strategies share. Its best then make a
    larger, fixed set of trips, which picks the winner and tells when the search has stalled.
    Equal seeds give equal trips.
    """
    rng = np.random.default_rng(seed)
    count = _CHECK * settings.trips
    who = np.array([np.resize(rng.permutation(pool), count) for pool in pools])
    check_seeds = seeds(rng, *who.shape, 1)
    populations = Populations(len(pools), 5, settings, rng)
    if known is not None:
        # Half of the first generation keeps what is known of how to read the shelves.
        populations.genes[:, ::2, WINDOW] = np.emath.logn(LONGEST_WINDOW, known[:, [WINDOW]])
        populations.genes[:, ::2, THRESHOLD] = known[:, [THRESHOLD]]
    winners, lowest = np.zeros((len(pools), 5)), np.full(len(pools), np.inf)
    idle, costs = np.zeros(len(pools), int), np.zeros(populations.steps.shape)
    for generation in range(settings.generations):
        active = np.flatnonzero(idle < settings.stall)
        if not len(active):
            break
        first = generation % _CHECK * settings.trips
        batch = who[active, first : first + settings.trips]
        batch_seeds = seeds(rng, len(pools), settings.trips, 1)[active]
        log = simulator.run(store, batch, batch_seeds, strategies_of(populations.genes[active]))
        costs[active] = log.seconds.mean(axis=1)
        parents = populations.breed(costs)[active]
        medians = np.sort(parents, axis=1)[:, settings.parents // 2]
        finalists = strategies_of(np.stack([parents[:, 0], medians], axis=1))
        checks = simulator.run(store, who[active], check_seeds[active], finalists).seconds
        checks = checks.mean(axis=1)
        best, better = checks.min(axis=1), checks.min(axis=1) < lowest[active]
        idle[active] = np.where(best < lowest[active] * (1 - _PROGRESS), 0, idle[active] + 1)
        winners[active[better]] = finalists[better, checks.argmin(axis=1)[better]]
        lowest[active[better]] = best[better]
    return winners


def tune_as_ahn(
    simulator: Simulator, store: Store, rows: Ints, settings: Evolution, rng: np.random.Generator
) -> tuple[Floats, Floats, Ints]:
    """Each shopper's best trip ever seen: its strategy, its seconds and its accepted products.

    Each strategy makes one trip with random numbers of its own, and has one level of trust.
    """
    populations = Populations(len(rows), 5, settings, rng)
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
