"""Search for the behaviour of a rational shopper. A *strategy* is a `Behavior` as a table's row."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.kernels.evolution import offspring
from recpilot.kernels.shopper import LIMIT, THRESHOLD, TRUST, WINDOW, Storefront
from recpilot.shop.options import Evolution
from recpilot.shop.simulation import Behavior, Simulator, seeds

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


def _polish(
    simulator: Simulator,
    store: Storefront,
    who: Ints,
    champions: Floats,
    trips: int,
    rng: np.random.Generator,
) -> Floats:
    """For each row of shoppers in `who`, its champion or the strategy that beats it in a race.

    The cost jumps between neighbouring windows and thresholds, so evolution often stops in a
    valley beside the deepest.
    """

    def race(shoppers: Ints, strategies: Floats, heats: tuple[tuple[int, int], ...]) -> Floats:
        totals, start = np.zeros(strategies.shape[:2]), rng.integers(shoppers.shape[1])
        for multiple, places in heats:
            # Taking turns gives all shoppers an equal say.
            turn = (start + np.arange(multiple * trips)) % shoppers.shape[1]
            start += len(turn)
            trip_seeds = seeds(rng, len(shoppers), len(turn), 1)
            log = simulator.run(store, shoppers[:, turn], trip_seeds, Behavior.of(strategies))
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


def _alternatives(champion: Floats, store: Storefront) -> Floats:
    shelf, strip = np.split(champion, [TRUST])
    pairs = list(product(_SHELF_HABITS, [strip]))
    if store.width > 1:
        pairs += [*product(_SHELF_HABITS, _USUAL_STRIP_HABITS), *product([shelf], _STRIP_HABITS)]
    return np.array([(*first, *second) for first, second in pairs])


_FIRST_STEP = 0.15


class Populations:
    """A (μ/2, λ) evolution strategy with self-adapted steps (Beyer and Schwefel 2002).

    Several searches advance together, so that each call of the kernel has enough to do. `genes` is
    searches × population × genes, each from 0 to 1.

    A new gene is drawn from a range that overhangs both bounds and is then clipped, so that a
    gene whose best value is a bound can start there.
    """

    bounds = 0.02, 0.5  # of a step

    def __init__(
        self, searches: int, overhang: Floats, settings: Evolution, rng: np.random.Generator
    ) -> None:
        self.parents, self.overhang, self.rng = settings.parents, overhang, rng
        shape = (searches, settings.population, len(overhang))
        self.genes = self._anywhere(shape)
        self.steps: Floats = np.full(shape[:2], _FIRST_STEP)

    def _anywhere(self, shape: tuple[int, ...]) -> Floats:
        return (self.rng.random(shape) * (1 + 2 * self.overhang) - self.overhang).clip(0, 1)

    def leap(self, champions: Floats, groups: Bools) -> None:
        """Replace half of each population by its champion with one group of genes drawn anew.

        Small steps alone stay in the first broad valley, and miss a narrow, deeper one.
        """
        half = self.genes[:, ::2]
        anew = groups[self.rng.integers(len(groups), size=half.shape[:2])]
        half[:] = np.where(anew, self._anywhere(half.shape), champions[:, None])

    def breed(self, costs: Floats) -> Floats:
        """Replace each population by children of its best. Returns those parents, best first."""
        searches, size, genes = self.genes.shape
        search = np.arange(searches)[:, None]
        best = np.argsort(costs, axis=1, kind="stable")[:, : self.parents]
        parents, steps = self.genes[search, best], self.steps[search, best]
        noise = self.rng.standard_normal((1 + genes, searches, size), np.float32)
        noise[0] = np.exp(noise[0] / (2 * genes) ** 0.5)
        lots = self.rng.integers(2**62, size=(searches, size))
        self.genes, self.steps = offspring(parents, steps, lots, noise, self.bounds)
        return parents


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
    strategies[..., WINDOW] = np.rint(np.exp(np.log(LONGEST_WINDOW) * genes[..., WINDOW]))
    strategies[..., LIMIT] = np.rint(np.exp(np.log(HIGHEST_LIMIT) * genes[..., LIMIT]))
    return strategies


def tune(
    simulator: Simulator,
    store: Storefront,
    pools: Sequence[Ints],
    settings: Evolution,
    seed: int,
    known: Behavior | None = None,
) -> Behavior:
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
        populations.genes[:, ::2, WINDOW] = np.emath.logn(LONGEST_WINDOW, np.c_[known.window])
        populations.genes[:, ::2, THRESHOLD] = np.c_[known.threshold]
    champions, lowest = np.zeros((searches, 5)), np.full(searches, np.inf)
    idle, costs = np.zeros(searches, int), np.zeros(populations.steps.shape)

    def seconds(active: Ints, trips: Ints, trip_seeds: Ints, genes: Floats) -> Floats:
        log = simulator.run(
            store, trips[active], trip_seeds[active], Behavior.of(strategies_of(genes))
        )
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
    return Behavior.of(_polish(simulator, store, who, strategies_of(champions), few, rng))
