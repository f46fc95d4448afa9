"""One arm against the control, with the person as the unit.

Ratios use the delta method, and a measure from before the test is regressed out (CUPED).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from recpilot.arrays import Bools, Floats, Ints
from recpilot.stats.intervals import Interval

# The sequential interval is narrowest, against the fixed one, at this many people. It widens
# quickly below that and slowly above, so a small number suits tests of every size.
_TIGHTEST_AT = 2000


class Outcomes(NamedTuple):
    """Each person's totals."""

    values: Floats
    per: Floats | None = None
    before: Floats | None = None

    def take(self, people: Ints | Bools) -> "Outcomes":
        values, per, before = self
        return Outcomes(
            values[people],
            None if per is None else per[people],
            None if before is None else before[people],
        )


class StandardError(NamedTuple):
    size: float
    degrees: float  # of freedom

    def margin(self, tail: float) -> float:
        return -float(special.stdtrit(self.degrees, tail)) * self.size


@dataclass(frozen=True)
class ArmContrast:
    """Two means. Each method takes the chance of missing on one side, from `tail`."""

    control: float
    arm: float
    error: StandardError  # of the difference
    log_error: StandardError | None  # of the log of the ratio, where both means are positive
    null_error: StandardError  # of the difference, were the arms dealt out again

    def difference(self, tail: float) -> Interval:
        return self._around(self.error.margin(tail))

    def pooled_difference(self, tail: float) -> Interval:
        """A small arm that missed the rare big spenders looks steady, but not by this spread."""
        return self._around(self.null_error.margin(tail))

    def lift(self, tail: float) -> Interval | None:
        if self.log_error is None:
            return None
        ratio, factor = self.arm / self.control, math.exp(min(self.log_error.margin(tail), 50))
        return Interval(estimate=ratio - 1, low=ratio / factor - 1, high=ratio * factor - 1)

    @property
    def p_value(self) -> float:
        """Two-sided, for one look and one comparison."""
        gap = abs(self.arm - self.control)
        if not self.error.size:
            return float(gap == 0)
        return 2 * float(special.stdtr(self.error.degrees, -gap / self.error.size))

    def _around(self, margin: float) -> Interval:
        gap = self.arm - self.control
        return Interval(estimate=gap, low=gap - margin, high=gap + margin)


def tail(alpha: float, people: int | None = None) -> float:
    """The one-sided level for one look or, given the `people` so far, for any number of looks.

    The second is the normal-mixture boundary of a confidence sequence.
    """
    if people is None:
        return alpha / 2
    cost = -2 * math.log(alpha)
    information = people * (cost + math.log1p(cost)) / _TIGHTEST_AT
    z = math.sqrt((1 + 1 / information) * (cost + math.log1p(information)))
    return max(float(special.ndtr(-z)), 1e-30)


def contrast(outcomes: Outcomes, treated: Bools) -> ArmContrast | None:
    """Welch's comparison of the `treated` with the rest. None if an arm has too little to go on."""
    sizes = [len(treated) - int(treated.sum()), int(treated.sum())]
    arms = [outcomes.take(~treated), outcomes.take(treated)]
    if min(sizes) < 2 or any(arm.per is not None and arm.per.sum() <= 0 for arm in arms):
        return None
    slope = level = 0.0
    if outcomes.before is not None and np.ptp(outcomes.before):
        level = float(outcomes.before.mean())
        centred = outcomes.before - level
        slope = float((_linearized(outcomes)[1] * centred).sum() / (centred**2).sum())
    (control, first), (arm, second), (_, pooled) = (
        _adjusted(group, slope, level) for group in (*arms, outcomes)
    )
    first, second = first / sizes[0], second / sizes[1]
    logs = _welch(first / control**2, second / arm**2, sizes) if min(control, arm) > 0 else None
    null = StandardError(math.sqrt(pooled / sizes[0] + pooled / sizes[1]), len(treated) - 1)
    return ArmContrast(control, arm, _welch(first, second, sizes), logs, null)


def paired_contrast(control: Floats, arm: Floats) -> ArmContrast | None:
    """For interleaved lists: what each person took from the items of either."""
    count = len(control)
    if count < 2:
        return None

    def error(values: Floats) -> StandardError:
        return StandardError(math.sqrt(values.var(ddof=1) / count), count - 1)

    means, gaps = (float(control.mean()), float(arm.mean())), arm - control
    logs = error(arm / means[1] - control / means[0]) if min(means) > 0 else None
    null = StandardError(math.sqrt((gaps**2).sum()) / count, count - 1)
    return ArmContrast(*means, error(gaps), logs, null)


def _linearized(group: Outcomes) -> tuple[float, Floats]:
    """The mean or the ratio of means, and each person's influence on it."""
    mean = float(group.values.mean())
    if group.per is None:
        return mean, group.values - mean
    per = float(group.per.mean())
    return mean / per, (group.values - mean / per * group.per) / per


def _adjusted(group: Outcomes, slope: float, level: float) -> tuple[float, float]:
    """The mean and a person's variance, less what the time before the test explains."""
    mean, influence = _linearized(group)
    if group.before is not None:
        mean -= slope * (float(group.before.mean()) - level)
        influence = influence - slope * group.before
    return mean, float(influence.var(ddof=1))


def _welch(first: float, second: float, sizes: list[int]) -> StandardError:
    """From the variances of two means."""
    share = first / (first + second) if first + second else 0.5
    degrees = 1 / (share**2 / (sizes[0] - 1) + (1 - share) ** 2 / (sizes[1] - 1))
    return StandardError(math.sqrt(first + second), degrees)
