"""The protocol that a decision can rest on: the best CF strip against the best simple store."""

from collections.abc import Sequence

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.periods import spans_time
from recpilot.seeds import stream
from recpilot.shop import strips
from recpilot.shop.core import Core
from recpilot.shop.matches import filled_in, planted
from recpilot.shop.options import Goal, Sort
from recpilot.shop.strips import Strip
from recpilot.stats.verdicts import helps
from recpilot.studies.context import Context
from recpilot.studies.shopping import extras, habits, typical_trip
from recpilot.studies.shopping.judging import decide, store_name
from recpilot.studies.shopping.result import Benefit, Saving, ShopperRow, ShoppingResult
from recpilot.studies.shopping.settings import ShoppingSettings
from recpilot.studies.shopping.standings import Standings, hold
from recpilot.studies.shopping.world import FEWEST_SHOPPERS, World

SHOPPERS = 500  # where there are as many: enough for an interval of about a point
GOALS = (Goal(kind="scanning"), Goal(kind="problemistic"))
_MEASUREMENTS = 1000  # shoppers × splits


def world_of(core: Core, settings: ShoppingSettings, added: Sequence[Strip], seed: int) -> World:
    implicit = core.ratings.implicit
    # Clicks have no ratings to correlate, and their likes are their popularity.
    similar = () if implicit else (strips.PEARSON, strips.SHRUNK)
    sorts: list[Sort] = [
        "popularity" if implicit and s != "unsorted" else s for s in settings.sorts
    ]
    filled = {
        "goals": settings.goals or GOALS,
        "splits": settings.splits or int(np.clip(round(_MEASUREMENTS / len(core.members)), 1, 3)),
        "sorts": tuple(dict.fromkeys(sorts)),
    }
    simple = (strips.BEST_SELLERS, strips.BEST_UNOPENED, strips.SAME_CATEGORY)
    timely = (strips.BEST_LATELY,) if spans_time(core.ratings) else ()
    entered = (
        strips.NO_STRIP,
        strips.RANDOM,
        *simple,
        *timely,
        strips.CO_OCCURRENCE,
        *similar,
        *added,
    )
    world = World.of(core, settings.model_copy(update=filled), entered, seed)
    world.require(FEWEST_SHOPPERS)
    return world


def run(
    core: Core, context: Context, settings: ShoppingSettings, added: Sequence[Strip]
) -> ShoppingResult:
    runner, target = context.runner, context.target
    world = world_of(core, settings, added, runner.seed)
    observers = (typical_trip.observe, *([habits.observe] if settings.full else []))
    liked = filled_in(core, world.like, stream(runner.seed, "filled"))
    rerun = world.contenders().with_settings(splits=1).liking_more(liked)
    # Its trips are the longest, so it goes first.
    filled, main = hold(runner, "Shopping", [(rerun, ()), (world, observers)])
    control = _positive_control(world, context) if main.saving.high < target else None
    rows = main.strip_rows()
    placebo = rows[world.strips.index(strips.RANDOM)].over_no_strip
    verdict, reason = decide(
        main.saving,
        placebo,
        target,
        filled=filled.saving,
        detected=control is not None and helps(control.saving, target),
        shoppers=int(world.demand.able.sum()),
    )
    more, more_views = extras.run(main, filled, context) if settings.full else (None, 0)
    rival, with_strip = (main.seconds(name).mean(axis=0) for name in ("rival", "cf"))
    without = main.seconds("strips")[:, 0].mean(axis=0)
    setup = world.setup(len(rival), len(main.outcomes) // 2)
    by_goal = zip(*(main.by_split(name).swapaxes(0, 1) for name in ("rival", "cf")), strict=True)
    rival_strip, rival_sort = main.chosen("rival")
    return ShoppingResult(
        protocol="default",
        verdict=verdict,
        reason=reason,
        target=target,
        saving=main.saving,
        placebo_saving=placebo,
        product_views=main.views + filled.views + (control.views if control else 0) + more_views,
        rival=store_name(world.settings.sorts[rival_sort], world.strips[rival_strip].name),
        strip=world.strips[main.chosen("cf")[0]].name,
        rival_seconds=rival.mean(),
        strip_seconds=with_strip.mean(),
        setup=setup,
        shoppers=ShopperRow.sorted(rival, with_strip, without),
        filled_saving=filled.saving,
        control_saving=control.saving if control else None,
        strips=rows,
        goals=tuple(
            Saving(condition=goal, saving=main.compare(*seconds))
            for goal, seconds in zip(setup.goals, by_goal, strict=True)
        ),
        benefit=_benefit(rival, with_strip, without),
        replay=typical_trip.replay_of(main),
        extras=more,
    )


def _positive_control(world: World, context: Context) -> Standings | None:
    core = planted(world.core, stream(world.seed, "planted"))
    control = world.contenders().with_settings(splits=1)
    control = control.varied(core=core, liked=core.table() >= world.like)
    if control.demand.able.sum() < FEWEST_SHOPPERS:
        return None
    return hold(context.runner, "Shopping control", [(control, ())])[0]


def _benefit(rival: Floats, with_strip: Floats, without: Floats) -> Benefit:
    levels = (10, 25, 50, 75, 90)
    percentiles = np.percentile(1 - with_strip / rival, levels).tolist()
    return Benefit(
        percentiles=dict(zip(levels, percentiles, strict=True)),
        faster=float((with_strip < rival).mean()),
        better_ignoring=float((with_strip > without).mean()),
    )
