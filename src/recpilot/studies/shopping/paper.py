"""Ahn's two experiments, to the letter (sections 4.2 to 4.4)."""

from collections.abc import Sequence

import numpy as np

from recpilot.errors import InputError, UnsuitableDataError
from recpilot.kernels.shopper import TRUST
from recpilot.running.runner import Key, Outcome
from recpilot.seeds import stream
from recpilot.shop import strips
from recpilot.shop.core import Core
from recpilot.shop.goals import AHN_COUNT
from recpilot.shop.menu import Menu
from recpilot.shop.options import Goal, Sort
from recpilot.shop.store import merits, rankings, shelve, with_strips, with_swaps
from recpilot.shop.strips import Materials, Strip
from recpilot.shop.trips import Simulator, seeds
from recpilot.shop.tuning import tune_as_ahn
from recpilot.stats.intervals import Interval, gain_intervals, mean_interval
from recpilot.studies.context import Context
from recpilot.studies.shopping.judging import decide, store_name
from recpilot.studies.shopping.result import Condition, NoisePoint, ShopperRow, ShoppingResult
from recpilot.studies.shopping.settings import ShoppingSettings
from recpilot.studies.shopping.world import World

_TARGETS = ("drama", "romance")
# MovieLens calls Family "Children's" or "Children".
_SEARCHED = (*_TARGETS, "action", "family", "children's", "children", "comedy", "musical")
_RERUNS = 200
_FEWEST_SHOPPERS = 5
_NONE, _SIMILAR, _RANDOM = range(3)


def run(
    core: Core, context: Context, settings: ShoppingSettings, added: Sequence[Strip]
) -> ShoppingResult:
    if len(settings.goals) > 1:
        raise InputError("The paper protocol takes one shopping goal.")
    goal = settings.goals[0] if settings.goals else _table_1(core)
    similar = strips.CO_OCCURRENCE if core.ratings.implicit else strips.PEARSON
    entered = (strips.NO_STRIP, similar, strips.RANDOM, *added)
    settings = settings.model_copy(update={"goals": (goal,)})
    world = World.of(core, settings, entered, context.runner.seed)
    world.require(2 * min(_FEWEST_SHOPPERS, settings.shoppers))

    # A key is (strip, sorted, swaps).
    first: list[Key] = [(_NONE, 0, 0), (_SIMILAR, 0, 0), *((s, 1, 0) for s in range(len(entered)))]
    swaps = sorted(set(settings.swaps)) if settings.full else []
    keys = first + [(strip, 1, n) for n in swaps if n for strip in (_NONE, _SIMILAR)]
    outcomes = dict(zip(keys, context.runner.run("Shopping", _trial, world, keys), strict=True))

    without, with_strip, random = (outcomes[s, 1, 0] for s in (_NONE, _SIMILAR, _RANDOM))
    saving, placebo = _gain(without, with_strip, "rerun"), _gain(without, random, "rerun")
    shoppers = len(without["rerun"])
    verdict, reason = decide(
        saving, placebo, context.target, filled=None, detected=None, shoppers=shoppers
    )
    return ShoppingResult(
        protocol="paper",
        verdict=verdict,
        reason=reason,
        target=context.target,
        saving=saving,
        placebo_saving=placebo,
        product_views=sum(int(outcome["views"]) for outcome in outcomes.values()),
        rival=store_name(_sort(world), strips.NO_STRIP.name),
        strip=similar.name,
        rival_seconds=without["rerun"].mean(),
        strip_seconds=with_strip["rerun"].mean(),
        setup=world.setup(shoppers, 1),
        shoppers=ShopperRow.sorted(without["rerun"], with_strip["rerun"], without["rerun"]),
        searched=goal.searched or goal.categories,
        conditions=tuple(_condition(world, key, outcomes[key]) for key in first),
        noise=tuple(_noise(n, outcomes[_NONE, 1, n], outcomes[_SIMILAR, 1, n]) for n in swaps),
    )


def _table_1(core: Core) -> Goal:
    menu = Menu.of(core.ratings.catalog, core.ratings.item_ids)
    names = {name.casefold(): name for name in menu.names[: menu.categories]}
    if not all(name in names for name in _TARGETS):
        raise UnsuitableDataError(
            "Ahn's shoppers look for Drama or Romance, which this catalogue lacks. Give a goal "
            "in the file of --config: [[shopping.goals]] with categories = [...], from "
            f"{menu.largest()}."
        )
    return Goal(
        categories=tuple(names[name] for name in _TARGETS),
        searched=tuple(names[name] for name in _SEARCHED if name in names),
        count=AHN_COUNT,
    )


def _sort(world: World) -> Sort:
    return "popularity" if world.core.ratings.implicit else "rating"


def _trial(world: World, key: Key, rng: np.random.Generator) -> Outcome:
    strip, is_sorted, swaps = key
    settings, ratings = world.settings, world.store_ratings(0, 0)
    merit = merits(ratings, _sort(world) if is_sorted else "unsorted", world.like)
    order = rankings(merit, stream(world.seed, "order"))
    store = shelve(world.menu, order, settings.costs, settings.page_size)
    store = with_swaps(store, swaps, stream(world.seed, "swaps"))
    materials = Materials(
        ratings, world.like, world.menu, settings.strip_length, stream(world.seed, "strips")
    )
    store = with_strips(store, world.strips[strip].make(materials))

    half = world.shoppers(0, 0)
    rows = half[world.demand.able[half]][: settings.shoppers]
    simulator = Simulator(world.demand.shoppers)
    strategies, best_seen, accepted = tune_as_ahn(simulator, store, rows, settings.evolution, rng)
    fresh = seeds(stream(world.seed, "rerun"), len(rows), _RERUNS)
    log = simulator.run(store, rows[:, None].repeat(_RERUNS, axis=1), fresh, strategies[:, None])
    return {
        "best seen": best_seen,
        "rerun": log.seconds.mean(axis=(1, 2)),
        "accepted": accepted,
        "trust": strategies[:, TRUST],
        "views": np.array(simulator.views),
    }


def _gain(without: Outcome, with_strip: Outcome, measure: str) -> Interval:
    return gain_intervals(without[measure], with_strip[measure])[0]


def _condition(world: World, key: Key, outcome: Outcome) -> Condition:
    trust = outcome["trust"] * (key[0] != _NONE)
    return Condition(
        strip=None if key[0] == _NONE else world.strips[key[0]].name,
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
