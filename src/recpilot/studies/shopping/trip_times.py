"""One half of the users trains every store, and the other shops in them: a row a shopper."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ids import UNKNOWN
from recpilot.data.periods import mean_times
from recpilot.kernels.shopper import Storefront, TripLog
from recpilot.recommenders.protocol import Histories
from recpilot.running.runner import Key, Outcome, Runner
from recpilot.seeds import stream
from recpilot.shop.optimizer import tune
from recpilot.shop.simulation import Behavior, Simulator, empty_log, replay, seeds
from recpilot.shop.store import ORDERS, rankings, shelve, sort_keys, with_strips
from recpilot.shop.strips import StripInputs
from recpilot.stats.intervals import Interval, band, relative_gains
from recpilot.studies.shopping.result import Replay, Step, StripRow
from recpilot.studies.shopping.scenario import Scenario

TRIPS = 12  # that a shopper is measured on, for each goal and store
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

    def stores(self) -> tuple[list[Storefront], list[Ints]]:
        """The shelves in each order, and each strip."""
        scenario, settings = self.scenario, self.scenario.settings
        ratings = scenario.store_ratings(*self.key)
        shelves = []
        for sort in settings.sorts:
            keys = sort_keys(ratings, sort, scenario.like, _DAMPING)
            orders = rankings(keys, self.stream(sort), ORDERS if sort == "unsorted" else 1)
            shelves.append(shelve(scenario.menu, orders, settings.costs, settings.page_size))
        rng, length = self.stream("strips"), settings.strip_length
        times = scenario.core.ratings.derived(mean_times)[scenario.core.members[self.members]]
        inputs = few = StripInputs(
            ratings, scenario.like, scenario.menu, length, rng, self._revealed(), times
        )
        if most := scenario.training_users:
            few = replace(inputs, ratings=scenario.store_ratings(*self.key, most))
        return shelves, [s.make(few if s.kind == "cf" else inputs) for s in scenario.strips]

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
    """Tune a store on each fold, starting from the same shelves without a strip."""
    pools = [pool for fold in (0, 1) for pool in cohort.rows[:, cohort.folds == fold]]
    known = Behavior.of(np.vstack([old.behavior.table() for old in plain])) if plain else None
    seed = int(cohort.stream("tune", len(plain)).integers(2**63))
    found = tune(cohort.simulator, store, pools, cohort.scenario.settings.evolution, seed, known)
    fresh = seeds(cohort.stream("choice"), *cohort.seeds.shape)
    by_fold = []
    for fold, behavior in enumerate(map(Behavior.of, np.split(found.table(), 2))):
        log = cohort.trips(store, behavior, cohort.folds == fold, fresh)
        tuned = TunedStore(strip, sort, store, behavior, log.seconds.mean(axis=2))
        by_fold.append(_or_ignoring(tuned, plain[fold]) if plain else tuned)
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


# Takes further measurements while a cohort's tuned stores are at hand.
Observer: TypeAlias = Callable[[Cohort, Tuned], Outcome]
Entry: TypeAlias = tuple[Scenario, tuple[Observer, ...]]


@dataclass(frozen=True)
class TripTimes:
    scenario: Scenario
    outcomes: Sequence[Outcome]

    def by_split(self, name: str) -> Floats:
        """An array whose last axis is a cohort's shoppers, as splits × … × all shoppers."""
        able = self.scenario.demand.able
        table = np.zeros((len(self.outcomes) // 2, *self.outcomes[0][name].shape[:-1], len(able)))
        for number, outcome in enumerate(self.outcomes):
            table[number // 2][..., outcome["members"]] = outcome[name]
        return table[..., able]

    def seconds(self, name: str) -> Floats:
        """The same, with the mean over goals taken."""
        means: Floats = self.by_split(name).mean(axis=-2)
        return means

    def compare(self, baseline: Floats, candidate: Floats) -> Interval:
        """The saving, from seconds as splits × shoppers.

        Shoppers of one fold share a store and a tuned behaviour, and so share its error. That
        adds to the variance over shoppers (two-way clustering).
        """
        gain, variance = relative_gains(*(t.mean(axis=0)[:, None] for t in (baseline, candidate)))
        influence = (baseline - candidate - gain * baseline) / baseline.sum()
        folds = self.by_split("fold").astype(int) + 4 * np.arange(len(baseline))[:, None]
        totals = np.bincount(folds.ravel(), influence.ravel())
        shared = (totals**2).sum() * len(totals) / (len(totals) - 1) - (influence**2).sum()
        return band(gain, variance + max(shared, 0), baseline.shape[1])[0]

    @property
    def saving(self) -> Interval:
        return self.compare(self.seconds("rival"), self.seconds("cf"))

    @property
    def views(self) -> int:
        return sum(int(outcome["views"]) for outcome in self.outcomes)

    def chosen(self, name: str) -> tuple[int, int]:
        """Of the chosen strips, the one nearest to that store's time; and its most frequent sort.

        Not the most frequent strip: where shoppers ignore a useful one, the tie goes to no strip.
        """
        choices = [choice for o in self.outcomes for choice in o[f"{name} choices"].tolist()]
        gaps = np.abs(self.seconds("strips").mean(axis=(0, 2)) - self.seconds(name).mean())
        strip = min(sorted(strip for strip, _ in choices), key=lambda strip: gaps[strip])
        return strip, Counter(sort for s, sort in choices if s == strip).most_common(1)[0][0]

    def strip_rows(self) -> tuple[StripRow, ...]:
        seconds = self.seconds("strips").swapaxes(0, 1)
        accepted, opened = (sum(o[name] for o in self.outcomes) for name in ("accepted", "opened"))
        return tuple(
            StripRow(
                strip=strip.id,
                kind=strip.kind,
                seconds=seconds[s].mean(),
                over_no_strip=self.compare(seconds[0], seconds[s]),
                over_rival=self.compare(self.seconds("rival"), seconds[s]),
                accepted=np.divide(accepted, opened)[s],
            )
            for s, strip in enumerate(self.scenario.strips)
        )


def simulate(runner: Runner, stage: str, entries: Sequence[Entry]) -> list[TripTimes]:
    """Both halves of every split of every scenario."""
    keys = [
        (number, split, half)
        for number, (scenario, _) in enumerate(entries)
        for split in range(scenario.settings.splits or 1)
        for half in (0, 1)
    ]
    outcomes = runner.run(stage, _trial, entries, keys)
    return [
        TripTimes(scenario, [o for key, o in zip(keys, outcomes, strict=True) if key[0] == number])
        for number, (scenario, _) in enumerate(entries)
    ]


def _trial(entries: Sequence[Entry], key: Key, _: np.random.Generator) -> Outcome:
    scenario, observers = entries[key[0]]
    cohort = Cohort(scenario, *key[1:])
    tuned = tune_stores(cohort)
    logs = [cohort.measure(by_fold) for by_fold in tuned]
    strips = np.array([log.seconds.mean(axis=2) for log in logs])
    outcome: Outcome = {
        "members": cohort.members,
        "fold": cohort.folds + 2 * key[2],
        "strips": strips,
        "accepted": np.array([log.accepted.sum() for log in logs]),
        "opened": np.array([log.views.sum() for log in logs]),
    }
    for name, kind in (("rival", "simple"), ("cf", "cf")):
        best = best_of(kind, cohort, tuned)
        outcome[name] = np.where(cohort.folds == 1, strips[best[0].strip], strips[best[1].strip])
        outcome[f"{name} choices"] = np.array([(one.strip, one.sort) for one in best])
    for observe in observers:
        outcome |= observe(cohort, tuned)
    return outcome | {"views": np.array(cohort.simulator.views)}


def typical_trip(cohort: Cohort, tuned: Tuned) -> Outcome:
    """The trip nearest to the median time in both stores, among those that use the strip if any."""
    stores = {"without": tuned[0], "with": best_of("cf", cohort, tuned)}
    logs = [cohort.measure(by_fold) for by_fold in stores.values()]
    used = logs[1].accepted > 0
    eligible = used if used.any() else ~used
    distance = sum(np.abs(log.seconds - np.median(log.seconds[eligible])) for log in logs)
    goal, shopper, trip = np.unravel_index(
        np.where(eligible, distance, np.inf).argmin(), used.shape
    )
    outcome: Outcome = {}
    for name, by_fold in stores.items():
        chosen = by_fold[1 - cohort.folds[shopper]]
        outcome[f"replay {name}"] = replay(
            chosen.store,
            cohort.simulator.shoppers,
            int(cohort.rows[goal, shopper]),
            cohort.seeds[goal, shopper, trip],
            Behavior.of(chosen.behavior.table()[goal]),
        )
    return outcome | {"replay of": np.array([chosen.strip, goal])}


def replay_of(times: TripTimes) -> Replay:
    scenario, winner = times.scenario, times.chosen("cf")[0]
    outcome = max(times.outcomes, key=lambda outcome: outcome["replay of"][0] == winner)

    def steps(table: Floats) -> tuple[Step, ...]:
        return tuple(
            Step(
                action=("shelf", "strip", "switch")[int(action)],
                shelf=scenario.menu.names[int(shelf)],
                match=bool(match),
                seconds=seconds,
            )
            for action, shelf, match, seconds in table.tolist()
        )

    strip, goal = outcome["replay of"].tolist()
    return Replay(
        strip=scenario.strips[strip].id,
        goal=scenario.settings.goals[goal].name,
        without_strip=steps(outcome["replay without"]),
        with_strip=steps(outcome["replay with"]),
    )
