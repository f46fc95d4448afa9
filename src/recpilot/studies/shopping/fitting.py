"""Fit the shoppers to real visits, and set the simulated visits beside later ones."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from recpilot.data.csr import CSR
from recpilot.data.experiment_log import CLICK_RATE
from recpilot.errors import InputError
from recpilot.kernels.shopper import Storefront
from recpilot.running.runner import Outcome
from recpilot.shop import strips
from recpilot.shop.browsing import Browsing, RealVisits
from recpilot.shop.goals import Habits
from recpilot.shop.options import Goal
from recpilot.shop.simulation import Behavior
from recpilot.shop.store import Menu, with_strips
from recpilot.studies.shopping.cohort import FOLLOWING, Cohort, Tuned
from recpilot.studies.shopping.result import VisitComparison
from recpilot.studies.shopping.scenario import FEWEST_SHOPPERS, Scenario
from recpilot.studies.shopping.trip_times import TripTimes

_ROUNDS = 12
_TRIPS = 4  # a shopper, where every step is kept
_LEAST_REVIEW = 1.0


def with_page_time(scenario: Scenario, real: Browsing) -> Scenario:
    """A log shows only the whole time from one product to the next, so the small costs stay."""
    costs = scenario.settings.costs
    if real.page_seconds is None or "review" in costs.model_fields_set:
        return scenario
    review = round(max(real.page_seconds - costs.switch, _LEAST_REVIEW), 1)
    return scenario.with_settings(costs=costs.model_copy(update={"review": review}))


def with_habits(scenario: Scenario, real: Browsing) -> Scenario:
    """The method of simulated moments, in the store without a strip.

    Only the length of visits and the changes of category are taken, never a visit's products.
    """
    habits = Habits(max(real.typical_views / 2, 1), 0.2)
    fitted = replace(scenario, habits=habits).with_settings(goals=(Goal(kind="scanning"),))
    if fitted.demand.able.sum() < FEWEST_SHOPPERS:
        return scenario
    stores = [Cohort(fitted, 0, half).shelves()[0] for half in (0, 1)]
    for _ in range(_ROUNDS):
        cohorts = [Cohort(fitted, 0, half) for half in (0, 1)]
        trips = [
            _pages(cohort, store, FOLLOWING.trusting(0))
            for cohort, store in zip(cohorts, stores, strict=True)
        ]
        found = _browsing(fitted, trips)
        changes = [1.001 - (one.within_category or 0) for one in (real, found)]
        habits = Habits(
            float(np.clip(habits.matches * real.typical_views / found.typical_views, 1, 1000)),
            float(np.clip(habits.restlessness * changes[0] / changes[1], 0.001, 0.999)),
        )
        fitted = fitted.varied(habits=habits)
    return fitted


def with_trust(scenario: Scenario, click_rate: float) -> Scenario:
    """The trust that gives this many clicks a strip shown. A trip's last strip gets none."""
    cohort = Cohort(replace(scenario, strips=(strips.BEST_UNOPENED,)), 0, 0)
    shelves, (table,) = cohort.stores()
    store, everyone = with_strips(shelves[0], table), np.ones(len(cohort.members), bool)
    trust = min(click_rate, 1)
    for _ in range(_ROUNDS if trust else 0):
        behavior = FOLLOWING.trusting(trust)._replace(
            limit=np.full(len(cohort.rows), FOLLOWING.limit)
        )
        log = cohort.trips(store, behavior, everyone, cohort.seeds)
        trust = min(trust * click_rate * log.views.sum() / max(log.accepted.sum(), 1), 1)
    return replace(scenario, trust=float(trust))


def read_click_rate(path: Path) -> float:
    """Clicks for each strip shown. A person's impressions at one time are one strip."""
    from recpilot.reading.experiment_log import read_experiment_log

    log = read_experiment_log(path)
    metric = log.metrics.get(CLICK_RATE)
    if metric is None or metric.per is None or log.times is None or not log.of_events:
        raise InputError(
            f"To fit trust, {path.name} needs a row for each impression and each click on the "
            "strip, with its time."
        )
    shown = metric.per > 0
    showings = np.unique(np.column_stack([log.people[shown], log.times[shown]]), axis=0)
    return float(metric.amounts.sum() / max(len(showings), 1))


def plain_visits(cohort: Cohort, tuned: Tuned) -> Outcome:
    """Some of the trips through the store without a strip."""
    return _pages(cohort, tuned[0][0].store, tuned[0][0].behavior)


def compared(real: RealVisits, main: TripTimes) -> VisitComparison:
    simulated = _browsing(main.scenario, main.outcomes)
    seconds = main.scenario.settings.costs.visit
    return VisitComparison(
        **real._asdict(), simulated=simulated.model_copy(update={"page_seconds": seconds})
    )


def _pages(cohort: Cohort, store: Storefront, behavior: Behavior) -> Outcome:
    who = cohort.rows.repeat(_TRIPS, axis=1)
    pages = cohort.simulator.pages(store, who, cohort.seeds[..., :_TRIPS], behavior)
    return {"lengths": pages.lengths, "products": pages.columns}


def _browsing(scenario: Scenario, trips: Sequence[Outcome]) -> Browsing:
    lengths, products = (
        np.concatenate([t[name] for t in trips]) for name in ("lengths", "products")
    )
    pages = CSR(np.append(0, lengths.cumsum()), products, np.full(len(products), np.nan))
    ratings = scenario.core.ratings
    return Browsing.of(pages, ratings.item_ids, Menu.require_categories(ratings.catalog))
