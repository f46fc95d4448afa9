"""The accuracy study, and what its curve says: critical mass, growth and the forecast."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
from pydantic import Field

from recpilot.data.likes import like_threshold
from recpilot.data.periods import spans_time
from recpilot.data.ratings import Ratings
from recpilot.errors import UnsuitableDataError
from recpilot.recommenders.protocol import predicts_ratings
from recpilot.running.runner import Batch
from recpilot.stats.curves import crossing, extrapolate
from recpilot.stats.intervals import Interval, band, paired_gains
from recpilot.stats.verdicts import helps, roughly
from recpilot.studies.accuracy.curve import (
    LearningCurve,
    curve_of,
    gain_with_all_users,
    pool_sizes,
    pool_trials,
    time_trial,
    who_gains,
)
from recpilot.studies.accuracy.figures import (
    AccuracyFigures,
    CriticalMass,
    Forecast,
    Heterogeneity,
    Point,
)
from recpilot.studies.controls import PositiveControl
from recpilot.studies.design import HoldoutDesign, HoldoutSettings
from recpilot.studies.study import Context


class AccuracySettings(HoldoutSettings):
    future_share: float = Field(
        0.2, gt=0, le=0.5, description="The latest share of the rows that the time split hides"
    )
    details: bool = Field(
        True, description="Also find who gains, what is needed, and top-n accuracy for ratings"
    )


def run(ratings: Ratings, context: Context, settings: AccuracySettings) -> AccuracyFigures:
    target, runner = context.target, context.runner
    design = HoldoutDesign.of(ratings, settings, runner.seed, context.recommenders)
    batches = {"curve": pool_trials(design, pool_sizes(design.user_count), settings.details)}
    if spans_time(ratings):
        batches["time split"] = Batch(time_trial, (design, settings.future_share), [(0,)])
    if not ratings.implicit:
        rankers = [own for own in context.recommenders if predicts_ratings(own) is False]
        with suppress(UnsuitableDataError):  # too few people like enough items
            lists = design.repeated(ratings.likes(like_threshold(ratings)), rankers)
            batches["lists"] = pool_trials(lists, [lists.user_count])

    def run_only(names: Collection[str]) -> dict[str, LearningCurve]:
        # A batch keeps its place, and so its random streams, whenever it runs.
        wanted = [b if name in names else b._replace(keys=[]) for name, b in batches.items()]
        done = zip(batches, wanted, runner.run_together("Accuracy", wanted), strict=True)
        return {name: curve_of(batch, found) for name, batch, found in done if any(found)}

    later = set() if settings.details else {"lists"} & batches.keys()
    curves = run_only(batches.keys() - later)
    if later and curves["curve"].comparison.gain.high < target:  # the advice then turns on them
        curves |= run_only(later)
    curve, others = curves["curve"], {name: other.comparison for name, other in curves.items()}
    gain, higher_is_better = curve.comparison.gain, design.evaluator.metric.higher_is_better

    def detect(planted: Ratings, stage: str) -> Interval:
        return gain_with_all_users(design.repeated(planted), runner, stage)

    positive = PositiveControl(ratings, detect, "Accuracy", runner.seed, target)
    control = None if helps(gain, target) else positive.run()
    unsettled = settings.details and control and (gain.high >= target or not control.passed)
    over_each = _gains_over_baselines(curve, higher_is_better)
    return AccuracyFigures(
        **dict(curve.comparison),
        **(who_gains(curve.outcomes[-1], higher_is_better) if settings.details else {}),
        target=target,
        critical_mass=critical_mass(curve, target),
        gain_over_bias=over_each.get("bias"),
        gains_over_baselines=over_each,
        eligible_users=design.eligible,
        twins=design.duplicates,
        hidden=design.hidden,
        draws=design.draws,
        curve=curve.points,
        growth=growth(curve),
        control=control,
        needs=positive.needs(gain, control) if control and unsettled else None,
        forecast=forecast(curve, target),
        heterogeneity=heterogeneity(curve),
        time_split=others.get("time split"),
        lists=others.get("lists"),
        user_scores=sorted(map(tuple, curve.pair(-1).T.round(5).tolist())),
    )


def _gains_over_baselines(curve: LearningCurve, higher_is_better: bool) -> dict[str, Interval]:
    scores = np.mean([outcome["scores"] for outcome in curve.outcomes[-1]], axis=0)
    best = curve.pair(-1)[1][:, None]
    return {
        model.name: paired_gains(scores[place][:, None], best, higher_is_better).intervals[0]
        for place, model in enumerate(curve.comparison.models)
        if model.baseline
    }


_AHEAD = 1.5, 2, 3, 5, 7, 10


def critical_mass(curve: LearningCurve, target: float) -> CriticalMass | None:
    """Where the estimates cross the target. The band's edges give the interval."""
    estimate, low, high = (
        crossing(curve.sizes, [getattr(point.gain, end) for point in curve.points], target)
        for end in ("estimate", "high", "low")
    )
    if estimate is None or low is None:
        return None
    at_most = all(point.gain.estimate >= target for point in curve.points)
    # A band that starts above the target leaves the lower end open.
    open_end = all(point.gain.high >= target for point in curve.points)
    return CriticalMass(estimate=estimate, low=1 if open_end else low, high=high, at_most=at_most)


def growth(curve: LearningCurve) -> Interval | None:
    if len(curve.points) < 2:
        return None
    step = np.array([[-1.0, 1.0]])
    rise = step @ [point.gain.estimate for point in curve.points[-2:]]
    return band(rise, step @ curve.covariance[-2:, -2:] @ step.T, curve.comparison.tested_users)[0]


def forecast(curve: LearningCurve, target: float) -> Forecast | None:
    """None where a quarter of the data has too few sizes for a back-test."""
    sizes, gains = curve.sizes, np.array([point.gain.estimate for point in curve.points])

    def ahead_of(count: int, ahead: list[int]) -> list[Point]:
        covariance = curve.covariance[:count, :count]
        intervals = extrapolate(sizes[:count], gains[:count], covariance, ahead)
        return [Point(at=size, gain=gain) for size, gain in zip(ahead, intervals, strict=True)]

    quarter = len(sizes) - 2
    if quarter < 2:
        return None
    back_test = ahead_of(quarter, sizes[quarter:])
    checks = zip(back_test, gains[quarter:], strict=True)
    passed = all(point.gain.low <= gain <= point.gain.high for point, gain in checks)
    ahead = [roughly(sizes[-1] * factor) for factor in _AHEAD[:-1]]
    ahead.append(sizes[-1] * int(_AHEAD[-1]))
    points = ahead_of(len(sizes), ahead) if passed else []
    reached = None
    # Without a sure gain now, a rise would be the formula's and not the data's.
    if points and gains[-1] < target and curve.comparison.gain.low > 0:
        estimates = [gains[-1], *(point.gain.estimate for point in points)]
        reached = crossing([sizes[-1], *ahead], estimates, target)
    return Forecast(
        back_test=back_test, back_test_passed=passed, points=points, reaches_target_at=reached
    )


def heterogeneity(curve: LearningCurve) -> Heterogeneity | None:
    """How the squared error falls from knowing nothing, to items, to users, to taste."""
    comparison = curve.comparison
    errors = {model.name: model.figures.get("squared_error") for model in comparison.models}
    total = float(np.mean([outcome["variance"] for outcome in curve.outcomes[-1]]))
    steps = [
        errors[name] for name in (comparison.models[0].name, comparison.baseline, comparison.model)
    ]
    if not total or None in steps:
        return None
    left = np.minimum.accumulate(np.array([total, *steps], float)) / total
    shared, generosity, taste = (-np.diff(left) + 0.0).tolist()
    return Heterogeneity(shared=shared, generosity=generosity, taste=taste, noise=left[-1])
