"""How many people and weeks a live test needs, design by design."""

import math
from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field
from scipy import special

from recpilot.arrays import Array, Floats
from recpilot.data.events import Events, Kind
from recpilot.data.revenue import revenue_of
from recpilot.data.visits import Visits
from recpilot.experiments.estimates import tail
from recpilot.experiments.traffic import Traffic, traffic
from recpilot.frozen import Frozen
from recpilot.stats.intervals import CONFIDENCE

DEFAULT_LIFT, DEFAULT_CLICK_LIFT = 0.05, 0.10
# The variance of people's readiness to click, over its squared mean, in the Slantour test.
_CLICKERS_SPREAD = 3.0
_FEWEST = 100  # below this, the normal approximation flatters any test
_LIFTS = np.geomspace(0.0005, 3, 300)

Outcome: TypeAlias = Literal["revenue", "purchases", "activity", "conversion", "click_rate"]
# For a lift: the variance of the estimate over its square, times the number of people.
Noise: TypeAlias = Callable[[Traffic, float], Floats]


class PlanSettings(Frozen):
    lift: float | None = Field(None, gt=0, le=3)  # in revenue, or in what stands for it
    click_lift: float | None = Field(None, gt=0, le=3)
    click_rate: float = Field(0.2, gt=0, le=20)  # clicks on a list for each visit in the log
    power: float = Field(0.8, ge=0.5, lt=1)
    max_weeks: int = Field(8, ge=1, le=155)  # the longest test that the team would run


class Duration(Frozen):
    """What one design needs. `weeks` is None without times, or where no time is enough."""

    metric: Outcome
    lift: float
    users: int  # in both arms together
    weeks: int | None
    watched_users: int  # for someone who looks every day
    watched_weeks: int | None
    extrapolated: bool  # longer than the log
    fits: bool  # within `max_weeks` or, without times, within the log's people
    detectable: float | None  # the smallest lift that would fit


class PlanFigures(Duration):
    """The plain A/B test, and the other designs that the log allows."""

    cuped: Duration | None
    conversion: Duration | None
    clicks: Duration
    interleaving: Duration
    power: float
    click_rate: float
    max_weeks: int
    measured_weeks: float | None
    available_users: int  # within `max_weeks` or, without times, in the whole log
    all_visitors: bool  # the log also shows people who only looked


def plan_test(events: Events, settings: PlanSettings) -> PlanFigures:
    visits = Visits.of(events)
    metric, amounts = _outcome(visits.events)
    all_seen = bool((events.kinds == Kind.VIEW).any())
    outcomes: Array = np.bincount(visits.numbers, amounts, len(visits))
    seen, span = traffic(visits.people, visits.times, outcomes, all_seen)
    lift = settings.lift or DEFAULT_LIFT
    click_lift = settings.click_lift or max(lift, DEFAULT_CLICK_LIFT)
    limit = settings.max_weeks - 1 if span else 0

    def duration(noise: Noise, metric: Outcome, lift: float) -> Duration:
        def needed(lift: float, z: Floats | float) -> Floats:
            return np.asarray(
                np.maximum(noise(seen, lift) * (z + special.ndtri(settings.power)) ** 2, _FEWEST)
            )

        def first(need: Floats) -> tuple[int, int | None]:
            enough = np.flatnonzero(seen.people >= need)
            if not span or not len(enough):
                return math.ceil(need[limit]), None
            return math.ceil(need[enough[0]]), int(seen.weeks[enough[0]])

        def fits(lift: float) -> bool:
            return bool((seen.people >= needed(lift, once))[: limit + 1].any())

        users, weeks = first(needed(lift, once))
        watched_users, watched_weeks = first(needed(lift, _boundary(2 * users)))
        return Duration(
            metric=metric,
            lift=lift,
            users=users,
            weeks=weeks,
            watched_users=watched_users,
            watched_weeks=watched_weeks,
            extrapolated=weeks is not None and weeks > math.ceil(span),
            fits=fits(lift),
            detectable=next(filter(fits, _LIFTS.tolist()), None),
        )

    once, rate = _boundary(None), settings.click_rate
    converts = all_seen and metric != "activity" and 0 < seen.buyers[limit] < 1
    return PlanFigures(
        **dict(duration(_plain, metric, lift)),
        cuped=duration(_with_covariate, metric, lift) if seen.explained.any() else None,
        conversion=duration(_conversion, "conversion", lift) if converts else None,
        clicks=duration(lambda t, x: _clicks(t, x, rate), "click_rate", click_lift),
        interleaving=duration(lambda t, x: _interleaved(t, x, rate), "click_rate", click_lift),
        power=settings.power,
        click_rate=rate,
        max_weeks=settings.max_weeks,
        measured_weeks=span or None,
        available_users=round(seen.people[limit]),
        all_visitors=all_seen,
    )


def _outcome(events: Events) -> tuple[Outcome, Floats]:
    if (revenue := revenue_of(events)) is not None:
        return "revenue", revenue
    bought = events.kinds == Kind.PURCHASE
    return ("purchases", bought * 1.0) if bought.any() else ("activity", np.ones(len(events)))


def _boundary(people: int | None) -> float:
    return -float(special.ndtri(tail(1 - CONFIDENCE, people)))


def _spread(seen: Traffic) -> Floats:
    """Where the log is too thin to show any, that of counts with a mean of 1."""
    return np.where(seen.spread > 0, seen.spread, 1.0)


def _plain(seen: Traffic, lift: float) -> Floats:
    return np.asarray(2 * _spread(seen) * (1 + (1 + lift) ** 2) / lift**2)


def _with_covariate(seen: Traffic, lift: float) -> Floats:
    # Both arms share one slope, which suits the mean of their two levels.
    left = 2 * (1 + (1 + lift) ** 2) - seen.explained * (2 + lift) ** 2
    spread = np.maximum(_spread(seen), seen.late_spread)
    return np.asarray(np.minimum(spread * left / lift**2, _plain(seen, lift)))


def _conversion(seen: Traffic, lift: float) -> Floats:
    share = np.maximum(seen.buyers, 1e-9)
    lifted = np.minimum(share * (1 + lift), 1)
    return np.asarray(2 * (share * (1 - share) + lifted * (1 - lifted)) / (share * lift) ** 2)


def _clicks_each(seen: Traffic, rate: float) -> Floats:
    return np.asarray(np.maximum(rate * seen.visits / np.maximum(seen.people, 1), 1e-9))


def _clicks(seen: Traffic, lift: float, rate: float) -> Floats:
    """A person's clicks are Poisson, at a rate of their own for each visit."""
    between = _CLICKERS_SPREAD * seen.visits_square * (1 + (1 + lift) ** 2)
    return np.asarray(2 * ((2 + lift) / _clicks_each(seen, rate) + between) / lift**2)


def _interleaved(seen: Traffic, lift: float, rate: float) -> Floats:
    """Everyone sees half of either list, so how readily they click all but cancels out."""
    between = (1 + _CLICKERS_SPREAD) * seen.visits_square
    return np.asarray(2 * (2 + lift) / (_clicks_each(seen, rate) * lift**2) + between)
