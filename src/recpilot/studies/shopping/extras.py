"""The experiments that follow the verdict. Most are the study again, in a changed scenario."""

from dataclasses import replace

import numpy as np

from recpilot.running.runner import Outcome
from recpilot.seeds import stream
from recpilot.shop import strips
from recpilot.shop.optimizer import tune
from recpilot.shop.unrated import as_if_all_rated
from recpilot.stats.intervals import Interval, mean_interval
from recpilot.stats.verdicts import helps
from recpilot.studies.shopping.cohort import TRIPS, Cohort, Tuned, best_of
from recpilot.studies.shopping.result import Extras, Habit, Saving, SizePoint
from recpilot.studies.shopping.scenario import FEWEST_SHOPPERS, Scenario
from recpilot.studies.shopping.trip_times import Entry, TripTimes, simulate
from recpilot.studies.study import Context

REVEALED = 0.25  # the share of a shopper's ratings that the personalised strip may use
_SMALLEST_SIZE = 25
LIMIT = 5  # products from one shelf product, at a fixed trust
_PATIENCE = 1.5  # median trips


def run(main: TripTimes, filled: TripTimes, context: Context) -> tuple[Extras, int]:
    """The results, and the product views that they took."""
    scenario = main.scenario
    # Shelf orders that won nothing are left out, which halves the time.
    sorts = dict.fromkeys(scenario.settings.sorts[main.chosen(name)[1]] for name in ("rival", "cf"))
    lean = scenario.candidates_only().with_settings(sorts=tuple(sorts))
    training_users = scenario.training_user_count()
    sizes = [
        size for size in (_SMALLEST_SIZE * 2**n for n in range(10)) if size < 0.8 * training_users
    ]
    scenarios: dict[str | int, Scenario] = {"revealed": _revealed(scenario)}
    scenarios.update(_variations(scenario, lean).items())
    scenarios |= {size: replace(lean, training_users=size) for size in sizes}
    entries: dict[str | int, Entry] = {"own": (lean.with_settings(splits=1), (_own_best,))}
    entries |= {n: (w, ()) for n, w in scenarios.items() if w.demand.able.sum() >= FEWEST_SHOPPERS}
    times = simulate(context.runner, "Shopping experiments", list(entries.values()))
    held = dict(zip(entries, times, strict=True))

    own, revealed = held.pop("own"), held.pop("revealed", None)
    curve = [SizePoint(training_users=size, saving=held.pop(size).saving) for size in sizes]
    curve.append(SizePoint(training_users=training_users, saving=main.saving))
    short = [point.training_users for point in curve if not helps(point.saving, context.target)]
    enough = [
        point.training_users for point in curve if point.training_users > max(short, default=0)
    ]
    conditions = {"assessed": main, **held, "filled_in": filled}
    patience, by_habit = _habits(main)
    return Extras(
        all_strips=revealed.strip_rows() if revealed else (),
        own_best=own.compare(own.seconds("own rival"), own.seconds("own cf")),
        patience=patience,
        habits=by_habit,
        sizes=tuple(curve),
        critical_mass=min(enough, default=None),
        sensitivity=tuple(Saving(condition=str(n), saving=s.saving) for n, s in conditions.items()),
    ), sum(part.views for part in times)


def _revealed(scenario: Scenario) -> Scenario:
    """Shoppers have revealed some of their ratings, and look only for other products."""
    rated = ~np.isnan(scenario.core.table())
    revealed = rated & (stream(scenario.seed, "told").random(rated.shape) < REVEALED)
    return scenario.varied(revealed=revealed, strips=(*scenario.strips, strips.PERSONALIZED))


def _variations(scenario: Scenario, lean: Scenario) -> dict[str, Scenario]:
    settings, costs = scenario.settings, scenario.settings.costs
    scenarios = {}
    for seconds in (costs.review / 10, costs.review * 4):
        changed = costs.model_copy(update={"review": seconds})
        scenarios[f"review:{seconds:g}"] = lean.with_settings(costs=changed)
    if not settings.page_size:
        scenarios["page_size:10"] = lean.with_settings(page_size=10)
    for factor in (0.5, 2):
        scenarios[f"goal:{factor:g}"] = lean.with_goals_times(factor)
    for length in (max(1, settings.strip_length // 3), 2 * settings.strip_length):
        scenarios[f"strip_length:{length}"] = lean.with_settings(strip_length=length)
    if not scenario.core.ratings.implicit:
        liked = as_if_all_rated(scenario.core, scenario.like, stream(scenario.seed, "all rated"))
        scenarios["all_rated"] = scenario.candidates_only().liking_more(liked)
    return scenarios


def _own_best(cohort: Cohort, tuned: Tuned) -> Outcome:
    """Each shopper's time with a strategy tuned on that shopper, measured on fresh seeds."""
    evolution = cohort.scenario.settings.evolution.model_copy(update={"trips": 2})
    outcome: Outcome = {}
    for name, kind in (("own rival", "simple"), ("own cf", "cf")):
        outcome[name] = np.empty(cohort.rows.shape)
        for fold, chosen in enumerate(best_of(kind, cohort, tuned)):
            others = cohort.folds != fold
            rows = cohort.rows[:, others].reshape(-1, 1)
            seed = int(cohort.stream("own", fold).integers(2**63))
            found = tune(cohort.simulator, chosen.store, list(rows), evolution, seed)
            log = cohort.simulator.run(
                chosen.store, rows.repeat(TRIPS, axis=1), cohort.seeds[:, others], found
            )
            outcome[name][:, others] = log.seconds.mean(axis=1).reshape(len(cohort.rows), -1)
    return outcome


def observe_habits(cohort: Cohort, tuned: Tuned) -> Outcome:
    """Seconds at fixed trusts, as strips × trusts × goals × trips × shoppers."""
    plain = tuned[0]
    seconds = []
    for by_fold in tuned:
        # They read the shelves as well as anyone. Only their use of the strip is a habit.
        fixed = [
            [
                base._replace(
                    store=base.store._replace(strips=chosen.store.strips, width=chosen.store.width),
                    behavior=base.behavior.trusting(trust)._replace(limit=LIMIT),
                )
                for base, chosen in zip(plain, by_fold, strict=True)
            ]
            for trust in cohort.scenario.settings.trusts
        ]
        seconds.append([cohort.measure(pair).seconds for pair in (by_fold, *fixed)])
    return {"habits": np.array(seconds).swapaxes(-1, -2)}


def _habits(main: TripTimes) -> tuple[float, tuple[Habit, ...]]:
    """The patience, and the habits. A trip that would outlast the patience is abandoned."""
    scenario = main.scenario
    seconds = np.moveaxis(main.by_split("habits"), 0, 2)
    plain = seconds[0, 0]
    patience = scenario.settings.patience or float(np.round(_PATIENCE * np.median(plain)))
    return patience, tuple(
        Habit(
            strip=strip.id,
            trust=trust,
            over_no_strip=main.compare(plain.mean(axis=(1, 2)), trips.mean(axis=(1, 2))),
            abandoned=_share(mean_interval((trips > patience).mean(axis=(0, 1, 2)))),
        )
        for strip, by_trust in zip(scenario.strips, seconds, strict=True)
        for trust, trips in zip((None, *scenario.settings.trusts), by_trust, strict=True)
        if trust is None or strip != strips.NO_STRIP
    )


def _share(interval: Interval) -> Interval:
    return interval.model_copy(update={"low": max(interval.low, 0), "high": min(interval.high, 1)})
