"""One half of the users trains every store, and the other half shops in them all.

The shoppers form two folds. All that is tuned or chosen on one fold is measured on the other.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ids import UNKNOWN
from recpilot.data.periods import mean_times
from recpilot.kernels.shopper import Storefront, TripLog
from recpilot.recommenders.protocol import Histories
from recpilot.seeds import stream
from recpilot.shop.optimizer import HIGHEST_LIMIT, tune
from recpilot.shop.simulation import Behavior, Simulator, empty_log, seeds
from recpilot.shop.store import ORDERS, rankings, shelve, sort_keys, with_strips
from recpilot.shop.strips import StripInputs
from recpilot.studies.shopping.scenario import Scenario

TRIPS = 12  # that a shopper is measured on, for each goal and store
FOLLOWING = Behavior(window=5, threshold=0.2, trust=1, trust_after_miss=1, limit=HIGHEST_LIMIT)
_DAMPING = 5
_HOPELESS = 1.15  # shelves this much slower than the best are not tried with strips


class TunedStore(NamedTuple):
    """A store, and the way to use it, as chosen on one fold."""

    strip: int
    sort: int
    store: Storefront
    behavior: Behavior  # one a goal
    seconds: Floats  # goals × that fold's shoppers, on trips that took no part in the tuning


Tuned: TypeAlias = list[list[TunedStore]]  # strips × folds


class Cohort:
    """The half of the members who shop."""

    def __init__(self, scenario: Scenario, split: int, half: int) -> None:
        self.scenario, self.key = scenario, (split, half)
        half_of_members = scenario.shoppers(split, half)
        self.members = half_of_members[scenario.demand.able[half_of_members]]
        self.rows = scenario.demand.rows(self.members)
        self.folds = np.arange(len(self.members)) % 2
        # Only this half has layers of strips that differ by shopper.
        layers = np.zeros_like(scenario.demand.shoppers.layers)
        layers[self.rows] = np.arange(len(self.members))
        self.simulator = Simulator(scenario.demand.shoppers._replace(layers=layers))
        self.seeds = seeds(self.stream("measure"), *self.rows.shape, TRIPS)

    def stream(self, *name: str | int) -> np.random.Generator:
        """Scenarios that differ in one respect share their random numbers."""
        return stream(self.scenario.seed, "contest", *self.key, *name)

    def measure(self, by_fold: list[TunedStore]) -> TripLog:
        """Goals × shoppers × trips, each shopper in the store that the other fold chose."""
        log = empty_log(*self.seeds.shape)
        for fold, tuned in enumerate(by_fold):
            others = self.folds != fold
            part = self.trips(tuned.store, tuned.behavior, others, self.seeds)
            for column, values in zip(log, part, strict=True):
                column[:, others] = values
        return log

    def trips(self, store: Storefront, behavior: Behavior, shoppers: Bools, seeds: Ints) -> TripLog:
        who = self.rows[:, shoppers].repeat(TRIPS, axis=1)
        return self.simulator.run(store, who, seeds[:, shoppers], behavior).shaped(
            len(who), -1, TRIPS
        )

    def shelves(self) -> list[Storefront]:
        """A store without strips for each order."""
        scenario, settings = self.scenario, self.scenario.settings
        ratings, shelves = scenario.store_ratings(*self.key), []
        for sort in settings.sorts:
            keys = sort_keys(ratings, sort, scenario.like, _DAMPING)
            orders = rankings(keys, self.stream(sort), ORDERS if sort == "unsorted" else 1)
            shelves.append(shelve(scenario.menu, orders, settings.costs, settings.page_size))
        return shelves

    def stores(self) -> tuple[list[Storefront], list[Ints]]:
        """The shelves in each order, and each strip."""
        scenario, settings = self.scenario, self.scenario.settings
        ratings = scenario.store_ratings(*self.key)
        rng, length = self.stream("strips"), settings.strip_length
        times = scenario.core.ratings.derived(mean_times)[scenario.core.members[self.members]]
        inputs = few = StripInputs(
            ratings, scenario.like, scenario.menu, length, rng, self._revealed(), times
        )
        if most := scenario.training_users:
            few = replace(inputs, ratings=scenario.store_ratings(*self.key, most))
        return self.shelves(), [s.make(few if s.kind == "cf" else inputs) for s in scenario.strips]

    def _revealed(self) -> Histories | None:
        if self.scenario.revealed is None:
            return None
        shoppers, products = np.nonzero(
            (self.scenario.revealed & self.scenario.liked)[self.members]
        )
        likes = CSR.gather(shoppers, products, np.ones(len(products)), len(self.members))
        return Histories(likes, np.full(likes.height, UNKNOWN, np.int32))


def tune_stores(cohort: Cohort) -> Tuned:
    """For each strip and fold, the best order of the shelves and the best behaviour."""
    shelves, strips = cohort.stores()
    tried: list[Tuned] = [[[], []] for _ in strips]
    first = [_tune(cohort, 0, sort, store) for sort, store in enumerate(shelves)]
    scores = np.array([[_score(tuned) for tuned in by_fold] for by_fold in first])
    hopeful = scores <= _HOPELESS * scores.min(axis=0)
    for sort in np.flatnonzero(hopeful.any(axis=1)).tolist():
        # The store without a strip gets a second search too, or a useless strip would gain
        # from the longer tuning.
        plain = _tune(cohort, 0, sort, shelves[sort], first[sort])
        for strip, table in enumerate(strips):
            store = with_strips(shelves[sort], table)
            by_fold = _tune(cohort, strip, sort, store, plain) if strip else plain
            for fold in np.flatnonzero(hopeful[sort]):
                tried[strip][fold].append(by_fold[fold])
    return [[min(stores, key=_score) for stores in folds] for folds in tried]


def best_of(kind: str, cohort: Cohort, tuned: Tuned) -> list[TunedStore]:
    """For each fold, its best store with a strip of this kind."""
    strips = [s for s, strip in enumerate(cohort.scenario.strips) if strip.kind == kind]
    return [min((tuned[s][fold] for s in strips), key=_score) for fold in (0, 1)]


def _tune(
    cohort: Cohort, strip: int, sort: int, store: Storefront, plain: Sequence[TunedStore] = ()
) -> list[TunedStore]:
    """Tune a store on each fold, starting from the same shelves without a strip.

    A trust that a live test has shown is not tuned, and such shoppers cannot ignore the strip.
    """
    pools = [pool for fold in (0, 1) for pool in cohort.rows[:, cohort.folds == fold]]
    known = Behavior.of(np.vstack([old.behavior.table() for old in plain])) if plain else None
    seed = int(cohort.stream("tune", len(plain)).integers(2**63))
    trust = cohort.scenario.trust if strip else None
    if trust is None or known is None:
        found = tune(
            cohort.simulator, store, pools, cohort.scenario.settings.evolution, seed, known
        )
    else:
        found = known.trusting(trust)._replace(limit=FOLLOWING.limit)
    fresh = seeds(cohort.stream("choice"), *cohort.seeds.shape)
    by_fold = []
    for fold, behavior in enumerate(map(Behavior.of, np.split(found.table(), 2))):
        log = cohort.trips(store, behavior, cohort.folds == fold, fresh)
        tuned = TunedStore(strip, sort, store, behavior, log.seconds.mean(axis=2))
        by_fold.append(_or_ignoring(tuned, plain[fold]) if plain and trust is None else tuned)
    return by_fold


def _score(tuned: TunedStore) -> float:
    return float(tuned.seconds.mean())


def _or_ignoring(new: TunedStore, old: TunedStore) -> TunedStore:
    """Where a behaviour beats the one without a strip by under a standard error, keep that one.

    Otherwise they would follow useless strips, and the rival could lose by its bad luck.
    """
    gains = old.seconds - new.seconds
    wins = (gains.mean(axis=1) > gains.std(axis=1) / np.sqrt(gains.shape[1]))[:, None]
    table = np.where(wins, new.behavior.table(), old.behavior.trusting(0).table())
    return new._replace(
        behavior=Behavior.of(table), seconds=np.where(wins, new.seconds, old.seconds)
    )
