"""The experiments that follow the verdict. Each is the whole contest again, in a changed world."""

from dataclasses import replace

import numpy as np

from recpilot.running.runner import Outcome
from recpilot.seeds import stream
from recpilot.shop import strips
from recpilot.shop.matches import as_if_all_rated
from recpilot.shop.tuning import tune
from recpilot.stats.verdicts import helps
from recpilot.studies.context import Context
from recpilot.studies.shopping import habits
from recpilot.studies.shopping.contest import TRIPS, Contest
from recpilot.studies.shopping.result import Extras, Saving, SizePoint
from recpilot.studies.shopping.standings import Entry, Standings, hold
from recpilot.studies.shopping.world import FEWEST_SHOPPERS, World

TOLD = 0.25  # the share of a shopper's ratings that the personalised strip may use
_SMALLEST_SIZE = 25


def run(main: Standings, filled: Standings, context: Context) -> tuple[Extras, int]:
    """The results, and the product views that they took."""
    world = main.world
    # Shelf orders that won nothing are left out, which halves the time.
    sorts = dict.fromkeys(world.settings.sorts[main.chosen(name)[1]] for name in ("rival", "cf"))
    lean = world.contenders().with_settings(sorts=tuple(sorts))
    builders = world.builder_count()
    sizes = [size for size in (_SMALLEST_SIZE * 2**n for n in range(10)) if size < 0.8 * builders]
    worlds: dict[str | int, World] = {"told": _told(world)}
    worlds.update(_variations(world, lean).items())
    worlds |= {size: replace(lean, builders=size) for size in sizes}
    entries: dict[str | int, Entry] = {"own": (lean.with_settings(splits=1), (_own_best,))}
    entries |= {n: (w, ()) for n, w in worlds.items() if w.demand.able.sum() >= FEWEST_SHOPPERS}
    standings = hold(context.runner, "Shopping experiments", list(entries.values()))
    held = dict(zip(entries, standings, strict=True))

    own, told = held.pop("own"), held.pop("told", None)
    curve = [SizePoint(builders=size, saving=held.pop(size).saving) for size in sizes]
    curve.append(SizePoint(builders=builders, saving=main.saving))
    short = [point.builders for point in curve if not helps(point.saving, context.target)]
    enough = [point.builders for point in curve if point.builders > max(short, default=0)]
    conditions = {"As assessed": main, **held, "Unrated: partly filled in by a model": filled}
    patience, by_habit = habits.summarize(main)
    return Extras(
        all_strips=told.strip_rows() if told else (),
        own_best=own.compare(own.seconds("own rival"), own.seconds("own cf")),
        patience=patience,
        habits=by_habit,
        sizes=tuple(curve),
        critical_mass=min(enough, default=None),
        sensitivity=tuple(Saving(condition=str(n), saving=s.saving) for n, s in conditions.items()),
    ), sum(part.views for part in standings)


def _told(world: World) -> World:
    """Shoppers have told the store some of their ratings, and look only for other products."""
    rated = ~np.isnan(world.core.table())
    told = rated & (stream(world.seed, "told").random(rated.shape) < TOLD)
    return world.varied(told=told, strips=(*world.strips, strips.PERSONALIZED))


def _variations(world: World, lean: World) -> dict[str, World]:
    settings, costs = world.settings, world.settings.costs
    worlds = {}
    for seconds in (costs.review / 10, costs.review * 4):
        changed = costs.model_copy(update={"review": seconds})
        worlds[f"Costs: {seconds:g} s to review"] = lean.with_settings(costs=changed)
    if not settings.page_size:
        worlds["Costs: pages of 10 products"] = lean.with_settings(page_size=10)
    for label, factor in (("half", 0.5), ("twice", 2)):
        worlds[f"Goal: {label} as many matches"] = lean.with_goals_times(factor)
    for length in (max(1, settings.strip_length // 3), 2 * settings.strip_length):
        worlds[f"Strip: length {length}"] = lean.with_settings(strip_length=length)
    if not world.core.ratings.implicit:
        liked = as_if_all_rated(world.core, world.like, stream(world.seed, "all rated"))
        worlds["Unrated: liked as often as rated"] = world.contenders().liking_more(liked)
    return worlds


def _own_best(contest: Contest) -> Outcome:
    """Each shopper's time with a strategy tuned on that shopper, measured on fresh seeds."""
    evolution = contest.world.settings.evolution.model_copy(update={"trips": 2})
    outcome: Outcome = {}
    for name, kind in (("own rival", "simple"), ("own cf", "cf")):
        outcome[name] = np.empty(contest.rows.shape)
        for fold, arm in enumerate(contest.best(kind)):
            others = contest.folds != fold
            rows = contest.rows[:, others].reshape(-1, 1)
            seed = int(contest.stream("own", fold).integers(2**63))
            found = tune(contest.simulator, arm.store, list(rows), evolution, seed)
            log = contest.simulator.run(
                arm.store, rows.repeat(TRIPS, axis=1), contest.seeds[:, others], found[:, None]
            )
            outcome[name][:, others] = log.seconds.mean(axis=1).reshape(len(contest.rows), -1)
    return outcome
