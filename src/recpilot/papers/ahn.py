"""Ahn's two experiments, to the letter (sections 4.2 to 4.4)."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError, UnsuitableDataError
from recpilot.frozen import Frozen
from recpilot.kernels.shopper import TRUST, TRUST_AFTER_MISS, Storefront
from recpilot.running.runner import Key, Outcome
from recpilot.seeds import stream
from recpilot.shop import strips
from recpilot.shop.core import DenseCore, dense_core
from recpilot.shop.goals import AHN_COUNT
from recpilot.shop.optimizer import Populations, strategies_of
from recpilot.shop.options import Evolution, Goal, Sort
from recpilot.shop.simulation import Behavior, Simulator, seeds
from recpilot.shop.store import Menu, rankings, shelve, sort_keys, with_strips, with_swaps
from recpilot.shop.strips import StripInputs
from recpilot.stats.intervals import Interval, band, gain_intervals, mean_interval, relative_gains
from recpilot.studies.shopping.result import Choice, ShopperRow, ShoppingFigures
from recpilot.studies.shopping.scenario import Scenario, ShoppingSettings
from recpilot.studies.shopping.study import teams_strips
from recpilot.studies.study import Context


class StoreCondition(Frozen):
    """A bar of Ahn's Figure 1 and, with a strip, a column of his Table 3."""

    strip: str | None
    sorted: bool
    best_seen: float
    rerun: Interval
    accepted: int
    full_trust: int
    some_trust: int
    no_trust: int


class NoisePoint(Frozen):
    """A point of Ahn's Figure 2."""

    swaps: int
    best_seen_without: float
    best_seen_with: float
    best_seen_gain: Interval
    rerun_without: float
    rerun_with: float
    rerun_gain: Interval


class Questions(Frozen):
    """Ahn's Questions 1 and 2, by one measure of a shopper's time."""

    useful_for_all: Literal["yes", "no"]
    faster_unsorted: int  # shoppers who are faster with the strip
    faster_sorted: int
    depends_on_sorting: Literal["yes", "cannot_tell"]
    sorting_effect: Interval  # the strip's gain on unsorted shelves, less that on sorted ones
    noise_effect: Interval | None  # the rise of its gain for ten swaps


class AhnFigures(ShoppingFigures):
    """Its saving is that of the rerun, on sorted shelves."""

    protocol: Literal["paper"] = "paper"  # type: ignore[assignment]
    searched: tuple[str, ...]
    conditions: tuple[StoreCondition, ...]
    noise: tuple[NoisePoint, ...]
    questions: dict[Literal["best_seen", "rerun"], Questions] = {}  # none in format 1

    def rows(self) -> dict[str, tuple[Frozen, ...]]:
        return super().rows() | {"conditions": self.conditions, "sort_noise": self.noise}


_TARGETS = ("drama", "romance")
# MovieLens calls Family "Children's" or "Children".
_SEARCHED = (*_TARGETS, "action", "family", "children's", "children", "comedy", "musical")
_SIDE = 1000  # users and products, or as many as the data has
_RERUNS = 200
_FEWEST_SHOPPERS = 5
_NONE, _SIMILAR, _RANDOM = range(3)


def run(ratings: Ratings, context: Context, settings: ShoppingSettings) -> AhnFigures:
    Menu.require_categories(ratings.catalog)
    users = settings.users or max(_SIDE, 2 * settings.shoppers)
    core = dense_core(ratings, users=users, products=settings.products or _SIDE)
    added, coverage = teams_strips(ratings, core, context, settings)
    scenario = scenario_of(core, settings, added, context.runner.seed)
    entered, (goal,) = scenario.strips, scenario.settings.goals

    # A key is (strip, sorted, swaps).
    first: list[Key] = [(_NONE, 0, 0), (_SIMILAR, 0, 0), *((s, 1, 0) for s in range(len(entered)))]
    swaps = sorted(set(settings.swaps)) if settings.full else []
    keys = first + [(strip, 1, n) for n in swaps if n for strip in (_NONE, _SIMILAR)]
    outcomes = dict(zip(keys, context.runner.run("Shopping", _trial, scenario, keys), strict=True))

    without, with_strip, random = (outcomes[s, 1, 0] for s in (_NONE, _SIMILAR, _RANDOM))
    saving, placebo = _gain(without, with_strip, "rerun"), _gain(without, random, "rerun")
    shoppers = len(without["rerun"])
    return AhnFigures(
        target=context.target,
        saving=saving,
        placebo_saving=placebo,
        product_views=sum(int(outcome["views"]) for outcome in outcomes.values()),
        choice=Choice(
            strip=entered[_SIMILAR].id, rival_strip=strips.NO_STRIP.id, rival_sort=_sort(scenario)
        ),
        own_strips_coverage=coverage,
        rival_seconds=without["rerun"].mean(),
        strip_seconds=with_strip["rerun"].mean(),
        setup=scenario.setup(shoppers, 1),
        shoppers=ShopperRow.sorted(without["rerun"], with_strip["rerun"], without["rerun"]),
        searched=goal.searched or goal.categories,
        conditions=tuple(_condition(scenario, key, outcomes[key]) for key in first),
        questions={
            "best_seen": _questions(outcomes, swaps, "best seen"),
            "rerun": _questions(outcomes, swaps, "rerun"),
        },
        noise=tuple(_noise(n, outcomes[_NONE, 1, n], outcomes[_SIMILAR, 1, n]) for n in swaps),
    )


def scenario_of(
    core: DenseCore, settings: ShoppingSettings, added: Sequence[strips.Strip], seed: int
) -> Scenario:
    if len(settings.goals) > 1:
        raise InputError("The paper protocol takes one shopping goal.")
    goal = settings.goals[0] if settings.goals else _table_1(core)
    similar = strips.CO_OCCURRENCE if core.ratings.implicit else strips.PEARSON
    entered = (strips.NO_STRIP, similar, strips.RANDOM, *added)
    settings = settings.model_copy(update={"goals": (goal,)})
    scenario = Scenario.of(core, settings, entered, seed)
    scenario.require(2 * min(_FEWEST_SHOPPERS, settings.shoppers))
    return scenario


def _table_1(core: DenseCore) -> Goal:
    menu = Menu.of(core.ratings.catalog, core.ratings.item_ids)
    names = {name.casefold(): name for name in menu.names[: menu.categories]}
    if not all(name in names for name in _TARGETS):
        raise UnsuitableDataError("no_ahn_goal", largest=menu.largest())
    return Goal(
        categories=tuple(names[name] for name in _TARGETS),
        searched=tuple(names[name] for name in _SEARCHED if name in names),
        count=AHN_COUNT,
    )


def _sort(scenario: Scenario) -> Sort:
    return "popularity" if scenario.core.ratings.implicit else "rating"


def store_of(scenario: Scenario, strip: int, is_sorted: int, swaps: int) -> Storefront:
    settings, ratings = scenario.settings, scenario.store_ratings(0, 0)
    keys = sort_keys(ratings, _sort(scenario) if is_sorted else "unsorted", scenario.like)
    order = rankings(keys, stream(scenario.seed, "order"))
    store = shelve(scenario.menu, order, settings.costs, settings.page_size)
    # His cost of selecting is that of a product "among a list in a category", and of nothing else.
    select = settings.costs.select
    store = store._replace(strip_visit=store.visit - select, switch=store.switch - select)
    store = with_swaps(store, swaps, stream(scenario.seed, "swaps"))
    inputs = StripInputs(
        ratings,
        scenario.like,
        scenario.menu,
        settings.strip_length,
        stream(scenario.seed, "strips"),
    )
    return with_strips(store, scenario.strips[strip].make(inputs))


def shoppers_of(scenario: Scenario) -> Ints:
    half = scenario.shoppers(0, 0)
    return half[scenario.demand.able[half]][: scenario.settings.shoppers]


def _trial(scenario: Scenario, key: Key, rng: np.random.Generator) -> Outcome:
    settings, store, rows = scenario.settings, store_of(scenario, *key), shoppers_of(scenario)
    simulator = Simulator(scenario.demand.shoppers)
    strategies, best_seen, accepted = tune_as_ahn(simulator, store, rows, settings.evolution, rng)
    fresh = seeds(stream(scenario.seed, "rerun"), len(rows), _RERUNS)
    log = simulator.run(
        store, rows[:, None].repeat(_RERUNS, axis=1), fresh, Behavior.of(strategies)
    )
    return {
        "best seen": best_seen,
        "rerun": log.seconds.mean(axis=(1, 2)),
        "accepted": accepted,
        "trust": strategies[:, TRUST],
        "views": np.array(simulator.views),
    }


def tune_as_ahn(
    simulator: Simulator,
    store: Storefront,
    rows: Ints,
    settings: Evolution,
    rng: np.random.Generator,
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
            store,
            rows[:, None],
            seeds(rng, len(rows), 1, settings.population),
            Behavior.of(strategies),
        )
        costs = log.seconds[:, 0]
        best = costs.argmin(axis=1)
        better = costs[each, best] < lowest
        winners[better], lowest[better] = strategies[each, best][better], costs[each, best][better]
        accepted[better] = log.accepted[each, 0, best][better]
        populations.breed(costs)
    return winners, lowest, accepted


def _gain(without: Outcome, with_strip: Outcome, measure: str) -> Interval:
    return gain_intervals(without[measure], with_strip[measure])[0]


def _questions(outcomes: dict[Key, Outcome], swaps: list[int], measure: str) -> Questions:
    def times(stores: Sequence[tuple[int, int]]) -> list[Floats]:
        """Shoppers × stores, without the strip and with it."""
        return [
            np.column_stack([outcomes[strip, *store][measure] for store in stores])
            for strip in (_NONE, _SIMILAR)
        ]

    def contrast(stores: Sequence[tuple[int, int]], weights: Floats) -> Interval:
        without, with_strip = times(stores)
        gains, covariance = relative_gains(without, with_strip)
        return band(np.r_[weights @ gains], np.c_[weights @ covariance @ weights], len(without))[0]

    without, with_strip = times([(0, 0), (1, 0)])
    faster = (with_strip < without - 1e-6).sum(axis=0).tolist()
    sorting, noise = contrast([(0, 0), (1, 0)], np.array([1.0, -1.0])), None
    if len(swaps) > 1:
        x = (np.array(swaps) - np.mean(swaps)) / 10
        noise = contrast([(1, n) for n in swaps], x / (x @ x))
    affected = any(effect.low > 0 or effect.high < 0 for effect in (sorting, noise) if effect)
    return Questions(
        useful_for_all="yes" if min(faster) == len(without) else "no",
        faster_unsorted=faster[0],
        faster_sorted=faster[1],
        depends_on_sorting="yes" if affected else "cannot_tell",
        sorting_effect=sorting,
        noise_effect=noise,
    )


def _condition(scenario: Scenario, key: Key, outcome: Outcome) -> StoreCondition:
    trust = outcome["trust"] * (key[0] != _NONE)
    return StoreCondition(
        strip=None if key[0] == _NONE else scenario.strips[key[0]].id,
        sorted=bool(key[1]),
        best_seen=outcome["best seen"].mean(),
        rerun=mean_interval(outcome["rerun"]),
        accepted=int((outcome["accepted"] > 0).sum()),
        full_trust=int((trust == 1).sum()),
        some_trust=int(((trust > 0) & (trust < 1)).sum()),
        no_trust=int((trust == 0).sum()),
    )


def _noise(swaps: int, without: Outcome, with_strip: Outcome) -> NoisePoint:
    return NoisePoint(
        swaps=swaps,
        best_seen_without=without["best seen"].mean(),
        best_seen_with=with_strip["best seen"].mean(),
        best_seen_gain=_gain(without, with_strip, "best seen"),
        rerun_without=without["rerun"].mean(),
        rerun_with=with_strip["rerun"].mean(),
        rerun_gain=_gain(without, with_strip, "rerun"),
    )
