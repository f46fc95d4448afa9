"""Does a strip save shoppers time? The best CF strip against the best simple store."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.periods import spans_time
from recpilot.data.planting import enlarged, with_chosen_taste
from recpilot.data.ratings import Ratings
from recpilot.recommenders.external import learns_from_others
from recpilot.seeds import stream
from recpilot.shop import strips
from recpilot.shop.browsing import real_visits
from recpilot.shop.core import DenseCore, dense_core
from recpilot.shop.options import Goal, Sort
from recpilot.shop.store import Menu
from recpilot.shop.strips import Strip
from recpilot.shop.unrated import filled_in
from recpilot.stats.verdicts import helps
from recpilot.studies.shopping import extras, fitting
from recpilot.studies.shopping.result import Benefit, Choice, Saving, ShopperRow, ShoppingFigures
from recpilot.studies.shopping.scenario import FEWEST_SHOPPERS, Scenario, ShoppingSettings
from recpilot.studies.shopping.trip_times import TripTimes, replay_of, simulate, typical_trip
from recpilot.studies.study import Context

SHOPPERS = 500  # where there are as many: enough for an interval of about a point
GOALS = (Goal(kind="scanning"), Goal(kind="problemistic"))
_DEPTHS = 2, 4
_MEASUREMENTS = 1000  # shoppers × splits


def scenario_of(
    core: DenseCore, settings: ShoppingSettings, added: Sequence[Strip], seed: int
) -> Scenario:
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
    rivals = (*simple, *timely, *strips.from_catalog(Menu.require_categories(core.ratings.catalog)))
    entered = (strips.NO_STRIP, strips.RANDOM, *rivals, strips.CO_OCCURRENCE, *similar, *added)
    scenario = Scenario.of(core, settings.model_copy(update=filled), entered, seed)
    scenario.require(FEWEST_SHOPPERS)
    return scenario


def run(ratings: Ratings, context: Context, settings: ShoppingSettings) -> ShoppingFigures:
    """Raises `UnsuitableDataError` without categories, or with too few users who like enough."""
    Menu.require_categories(ratings.catalog)
    core = dense_core(
        ratings,
        users=settings.users,
        products=settings.products,
        fewest_users=SHOPPERS,
        outsiders=True,
    )
    added, coverage = teams_strips(ratings, core, context, settings)
    runner, target = context.runner, context.target
    scenario = scenario_of(core, settings, added, runner.seed)
    observers = (typical_trip, *([extras.observe_habits] if settings.full else []))
    if real := real_visits(ratings.events):
        observers = (*observers, fitting.plain_visits)
        scenario = fitting.with_page_time(scenario, real.earlier)
        scenario = scenario if settings.goals else fitting.with_habits(scenario, real.earlier)
    if settings.live_test:
        scenario = fitting.with_trust(scenario, fitting.read_click_rate(settings.live_test))
    liked = filled_in(core, scenario.like, stream(runner.seed, "filled"))
    rerun = scenario.candidates_only().with_settings(splits=1).liking_more(liked)
    # Its trips are the longest, so it goes first.
    filled, main = simulate(runner, "Shopping", [(rerun, ()), (scenario, observers)])
    control = _positive_control(scenario, context) if main.saving.high < target else None
    too_thin = main.saving.high < target and not _detects(control, target)
    rows = main.strip_rows()
    placebo = rows[scenario.strips.index(strips.RANDOM)].over_no_strip
    more, more_views = extras.run(main, filled, context) if settings.full else (None, 0)
    rival, with_strip = (main.seconds(name).mean(axis=0) for name in ("rival", "cf"))
    without = main.seconds("strips")[:, 0].mean(axis=0)
    setup = scenario.setup(len(rival), len(main.outcomes) // 2)
    by_goal = zip(*(main.by_split(name).swapaxes(0, 1) for name in ("rival", "cf")), strict=True)
    rival_strip, rival_sort = main.chosen("rival")
    return ShoppingFigures(
        target=target,
        saving=main.saving,
        placebo_saving=placebo,
        product_views=main.views + filled.views + (control.views if control else 0) + more_views,
        choice=Choice(
            strip=scenario.strips[main.chosen("cf")[0]].id,
            rival_strip=scenario.strips[rival_strip].id,
            rival_sort=scenario.settings.sorts[rival_sort],
        ),
        rival_seconds=rival.mean(),
        strip_seconds=with_strip.mean(),
        setup=setup,
        shoppers=ShopperRow.sorted(rival, with_strip, without),
        filled_saving=filled.saving,
        control_saving=control.saving if control else None,
        depth_needed=_depth_needed(scenario, context) if too_thin else None,
        visits=fitting.compared(real, main) if real else None,
        strips=rows,
        own_strips_coverage=coverage,
        goals=tuple(
            Saving(condition=goal, saving=main.compare(*seconds))
            for goal, seconds in zip(setup.goals, by_goal, strict=True)
        ),
        benefit=_benefit(rival, with_strip, without),
        replay=replay_of(main),
        extras=more,
    )


def teams_strips(
    ratings: Ratings, core: DenseCore, context: Context, settings: ShoppingSettings
) -> tuple[list[Strip], float | None]:
    """Those of its recommenders and of its file, and the share of products that the file covers."""
    added = [strips.recommended_by(baseline, "simple") for baseline in context.baselines]
    for model in context.recommenders:
        is_cf = learns_from_others(model, core.ratings)
        added.append(strips.recommended_by(model, "cf" if is_cf else "simple"))
    if settings.strips is None:
        return added, None
    from recpilot.shop.strip_file import read_strips  # the table reader is slow to import

    lists = read_strips(settings.strips, ratings.item_ids, core.ratings.item_ids)
    longest = min(int(lists.lengths.max()), 2 * settings.strip_length)
    own = strips.given(strips.table_of(lists, longest))
    return [*added, own], float((lists.lengths > 0).mean())


def _positive_control(scenario: Scenario, context: Context, depth: int = 1) -> TripTimes | None:
    pattern, rng = scenario.core.ratings, stream(scenario.seed, "planted")
    planted = with_chosen_taste(enlarged(pattern, 1, depth, rng) if depth > 1 else pattern, rng)
    core = replace(scenario.core, ratings=planted)
    control = scenario.candidates_only().with_settings(splits=1)
    control = control.varied(core=core, liked=core.table() >= scenario.like)
    if control.demand.able.sum() < FEWEST_SHOPPERS:
        return None
    stage = "Shopping control" + f" at {depth}× the items" * (depth > 1)
    return simulate(context.runner, stage, [(control, ())])[0]


def _detects(control: TripTimes | None, target: float) -> bool:
    return control is not None and helps(control.saving, target)


def _depth_needed(scenario: Scenario, context: Context) -> int | None:
    """How many times the items a user would let the control pass, while the store has room."""
    fill = np.isfinite(scenario.core.table()).mean()
    depths = (depth for depth in _DEPTHS if depth * fill <= 0.6)
    return next(
        (d for d in depths if _detects(_positive_control(scenario, context, d), context.target)),
        None,
    )


def _benefit(rival: Floats, with_strip: Floats, without: Floats) -> Benefit:
    levels = (10, 25, 50, 75, 90)
    percentiles = np.percentile(1 - with_strip / rival, levels).tolist()
    return Benefit(
        percentiles=dict(zip(levels, percentiles, strict=True)),
        faster=float((with_strip < rival).mean()),
        better_ignoring=float((with_strip > without).mean()),
    )
