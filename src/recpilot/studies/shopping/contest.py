"""One half of the users builds every store, and the other half shops in them all.

The shoppers form two folds. All that is tuned or chosen on one fold is measured on the other.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ids import UNKNOWN
from recpilot.data.periods import mean_times
from recpilot.kernels.shopper import Log, Store
from recpilot.recommenders.protocol import Histories
from recpilot.seeds import stream
from recpilot.shop.store import ORDERS, merits, rankings, shelve, with_strips
from recpilot.shop.strips import Materials
from recpilot.shop.trips import Simulator, empty_log, seeds
from recpilot.shop.tuning import tune, with_trust
from recpilot.studies.shopping.world import World

TRIPS = 12  # that a shopper is measured on, for each goal and store
_DAMPING = 5
_HOPELESS = 1.15  # shelves this much slower than the best are not tried with strips


class Arm(NamedTuple):
    """A store as chosen on one fold."""

    strip: int
    sort: int
    store: Store
    strategies: Floats  # goals × 5
    seconds: Floats  # goals × that fold's shoppers, on trips that took no part in the tuning


def _score(arm: Arm) -> float:
    return float(arm.seconds.mean())


def _or_ignoring(new: Arm, old: Arm) -> Arm:
    """Where a strategy beats the one without a strip by under a standard error, keep that one.

    Otherwise they would follow useless strips, and the rival could lose by its bad luck.
    """
    gains = old.seconds - new.seconds
    wins = (gains.mean(axis=1) > gains.std(axis=1) / np.sqrt(gains.shape[1]))[:, None]
    return new._replace(
        strategies=np.where(wins, new.strategies, with_trust(old.strategies, 0)),
        seconds=np.where(wins, new.seconds, old.seconds),
    )


class Contest:
    def __init__(self, world: World, split: int, half: int) -> None:
        self.world, self.key = world, (split, half)
        half_of_members = world.shoppers(split, half)
        self.members = half_of_members[world.demand.able[half_of_members]]
        self.rows = world.demand.rows(self.members)
        self.folds = np.arange(len(self.members)) % 2
        # Only this half has layers of strips that differ by shopper.
        layers = np.zeros_like(world.demand.shoppers.layers)
        layers[self.rows] = np.arange(len(self.members))
        self.simulator = Simulator(world.demand.shoppers._replace(layers=layers))
        self.seeds = seeds(self.stream("measure"), *self.rows.shape, TRIPS)
        self._choice_seeds = seeds(self.stream("choice"), *self.seeds.shape)
        self.arms = self._race()

    def stream(self, *name: str | int) -> np.random.Generator:
        """Worlds that differ in one respect share their random numbers."""
        return stream(self.world.seed, "contest", *self.key, *name)

    def best(self, kind: str) -> list[Arm]:
        """For each fold, its best store with a strip of this kind."""
        strips = [s for s, strip in enumerate(self.world.strips) if strip.kind == kind]
        return [min((self.arms[s][fold] for s in strips), key=_score) for fold in (0, 1)]

    def measure(self, arms: list[Arm]) -> Log:
        """Goals × shoppers × trips, each shopper in the arm that the other fold chose."""
        log = empty_log(*self.seeds.shape)
        for fold, arm in enumerate(arms):
            others = self.folds != fold
            part = self._trips(arm.store, arm.strategies, others, self.seeds)
            for column, values in zip(log, part, strict=True):
                column[:, others] = values
        return log

    def _trips(self, store: Store, strategies: Floats, shoppers: Bools, seeds: Ints) -> Log:
        who = self.rows[:, shoppers].repeat(TRIPS, axis=1)
        log = self.simulator.run(store, who, seeds[:, shoppers], strategies[:, None])
        return log.shaped(len(who), -1, TRIPS)

    def _race(self) -> list[list[Arm]]:
        """For each strip and fold, the best order of the shelves and the best strategies."""
        shelves, strips = self.stores()
        entries: list[list[list[Arm]]] = [[[], []] for _ in strips]
        first = [self._enter(0, sort, store) for sort, store in enumerate(shelves)]
        scores = np.array([[_score(arm) for arm in arms] for arms in first])
        hopeful = scores <= _HOPELESS * scores.min(axis=0)
        for sort in np.flatnonzero(hopeful.any(axis=1)).tolist():
            # The store without a strip gets a second search too, or a useless strip would gain
            # from the longer tuning.
            plain = self._enter(0, sort, shelves[sort], first[sort])
            for strip, table in enumerate(strips):
                store = with_strips(shelves[sort], table)
                arms = self._enter(strip, sort, store, plain) if strip else plain
                for fold in np.flatnonzero(hopeful[sort]):
                    entries[strip][fold].append(arms[fold])
        return [[min(arms, key=_score) for arms in folds] for folds in entries]

    def _enter(self, strip: int, sort: int, store: Store, plain: Sequence[Arm] = ()) -> list[Arm]:
        """Tune a store on each fold, starting from the same shelves without a strip."""
        pools = [pool for fold in (0, 1) for pool in self.rows[:, self.folds == fold]]
        known = np.concatenate([arm.strategies for arm in plain]) if plain else None
        seed = int(self.stream("tune", len(plain)).integers(2**63))
        found = tune(self.simulator, store, pools, self.world.settings.evolution, seed, known)
        arms = []
        for fold, strategies in enumerate(np.split(found, 2)):
            log = self._trips(store, strategies, self.folds == fold, self._choice_seeds)
            arm = Arm(strip, sort, store, strategies, log.seconds.mean(axis=2))
            arms.append(_or_ignoring(arm, plain[fold]) if plain else arm)
        return arms

    def stores(self) -> tuple[list[Store], list[Ints]]:
        """The shelves in each order, and each strip."""
        world, settings = self.world, self.world.settings
        ratings = world.store_ratings(*self.key)
        shelves = []
        for sort in settings.sorts:
            merit = merits(ratings, sort, world.like, _DAMPING)
            orders = rankings(merit, self.stream(sort), ORDERS if sort == "unsorted" else 1)
            shelves.append(shelve(world.menu, orders, settings.costs, settings.page_size))
        rng, length = self.stream("strips"), settings.strip_length
        visits = world.core.ratings.derived(mean_times)[world.core.members[self.members]]
        materials = few = Materials(
            ratings, world.like, world.menu, length, rng, self._told(), visits
        )
        if world.builders:
            few = replace(materials, ratings=world.store_ratings(*self.key, world.builders))
        return shelves, [s.make(few if s.kind == "cf" else materials) for s in world.strips]

    def _told(self) -> Histories | None:
        if self.world.told is None:
            return None
        shoppers, products = np.nonzero((self.world.told & self.world.liked)[self.members])
        likes = CSR.gather(shoppers, products, np.ones(len(products)), len(self.members))
        return Histories(likes, np.full(likes.height, UNKNOWN, np.int32))
