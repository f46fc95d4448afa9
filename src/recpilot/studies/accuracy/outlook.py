"""What the curve says beyond its points: critical mass, growth, the forecast and heterogeneity."""

import numpy as np

from recpilot.stats.curves import crossing, extrapolate
from recpilot.stats.intervals import Interval, band
from recpilot.stats.verdicts import roughly
from recpilot.studies.accuracy.curve import LearningCurve
from recpilot.studies.accuracy.figures import CriticalMass, Forecast, Heterogeneity, Point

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
