"""What CF could be worth in money. No offline hit is revenue, so each figure says what it is."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from recpilot.data.events import Events
from recpilot.data.ratings import Ratings
from recpilot.data.revenue import revenue_of
from recpilot.data.visits import DAY
from recpilot.decision.placements import PlacementResult, PlacementsResult
from recpilot.errors import UnsuitableDataError
from recpilot.frozen import Frozen
from recpilot.stats.intervals import Interval
from recpilot.stats.verdicts import Verdict
from recpilot.studies.study import Context, StudyResult

_YEAR, _FEWEST_DAYS = 365, 14


class WorthSettings(Frozen):
    revenue: float | None = Field(None, gt=0, lt=1e18)  # a year; by default from the log's prices
    cost: float | None = Field(None, ge=0, lt=1e18)  # a year
    margin: float | None = None
    assumed_lift: tuple[float, float] = (0.01, 0.05)  # in revenue, from a good recommender

    @field_validator("margin")
    @classmethod
    def _a_fraction(cls, margin: float | None) -> float | None:
        if margin is not None and not 1e-6 <= margin <= 1:
            raise ValueError("give a fraction between 0 and 1, such as 0.3 for 30%")
        return margin

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.cost is not None and self.margin is None:
            raise ValueError("a cost needs a margin, the share of added revenue that you keep")
        if not 0 < self.assumed_lift[0] <= self.assumed_lift[1] < 1:
            raise ValueError("assumed_lift takes two fractions, the lower first, such as 0.01 0.05")
        return self


class PlacementWorth(Frozen):
    verdict: Verdict
    # Measured: the share of all revenue on lines that only the list with CF held, less the reverse.
    revenue_share: Interval | None
    cf_share: float  # of the list's quality: 1 − without / with
    # Assumed, as shares of revenue. The range is given only where CF helps.
    assumed_lift: tuple[float, float] | None
    most_lift: float  # with the top of the gain's interval and of the assumed range


class Worth(StudyResult):
    revenue_per_year: float
    measured_days: float | None  # of the log; None where the revenue was given
    cost: float | None
    margin: float | None
    break_even_lift: float | None
    recommender_lift: tuple[float, float]  # the setting
    placements: dict[str, PlacementWorth]
    # The rest is of the best placement. The setting is for a whole shop, so they do not add up.
    placement: str | None = None
    assumed_lift: tuple[float, float] | None = None
    assumed_revenue: tuple[float, float] | None = None
    most_lift: float | None = None
    most_revenue: float | None = None
    break_even: Literal["clears", "may_clear", "falls_short"] | None = None


def appraise(
    ratings: Ratings,
    context: Context,
    settings: WorthSettings,
    placements: PlacementsResult | None = None,
) -> Worth:
    revenue, days = (settings.revenue, None) if settings.revenue else _yearly(ratings.events)
    needed = None
    if settings.cost is not None and settings.margin:
        needed = settings.cost / (settings.margin * revenue)
    tested = placements.tested() if placements else {}
    each: dict[str, PlacementWorth] = {
        name: _of_placement(found, settings) for name, found in tested.items()
    }
    best: dict[str, Any] = {}
    if each:
        name = max(each, key=lambda name: (each[name].assumed_lift or (0, 0), each[name].most_lift))
        lift, most = each[name].assumed_lift, each[name].most_lift
        low, high = lift or (0, most)
        best = {
            "placement": name,
            "assumed_lift": lift,
            "assumed_revenue": lift and (lift[0] * revenue, lift[1] * revenue),
            "most_lift": most,
            "most_revenue": most * revenue,
            "break_even": None if needed is None else against(low, high, needed),
        }
    return Worth(
        revenue_per_year=revenue,
        measured_days=days,
        cost=settings.cost,
        margin=settings.margin,
        break_even_lift=needed,
        recommender_lift=settings.assumed_lift,
        placements=each,
        **best,
    )


def against(
    low: float, high: float, needed: float
) -> Literal["clears", "may_clear", "falls_short"]:
    """A range of lifts against the one that repays the cost."""
    return "clears" if low > needed else "may_clear" if high > needed else "falls_short"


def _of_placement(found: PlacementResult, settings: WorthSettings) -> PlacementWorth:
    low, high = settings.assumed_lift
    share = 1 - found.without_cf / found.with_cf if found.with_cf else 0.0
    most = max(found.gain.high, 0) / (1 + max(found.gain.high, 0))
    lines, covered = found.revenue_share, found.revenue_covered or 0
    return PlacementWorth(
        verdict=found.verdict,
        revenue_share=lines and Interval(**{end: part * covered for end, part in lines}),
        cf_share=share,
        assumed_lift=(low * share, high * share) if found.verdict == "helps" else None,
        most_lift=high * max(most, share),
    )


def _yearly(events: Events) -> tuple[float, float]:
    """The last year's revenue, scaled up from a shorter log, and the days that it rests on."""
    if (paid := revenue_of(events)) is None:
        raise UnsuitableDataError("no_revenue")
    if events.times is None or np.isfinite(events.times).mean() < 0.5:
        raise UnsuitableDataError("no_period")
    ages = (np.nanmax(events.times) - events.times) / DAY
    days = min(float(np.nanmax(ages)) + 1, _YEAR)
    if days < _FEWEST_DAYS or not (total := float(paid[ages < days].sum())) > 0:
        raise UnsuitableDataError("short_period", days=_FEWEST_DAYS)
    return total * _YEAR / days, days
