"""Intervals for gains. The user, or the shopper, is the unit of evidence."""

from typing import NamedTuple

import numpy as np
from scipy import special

from recpilot.arrays import Floats
from recpilot.frozen import Frozen

CONFIDENCE = 0.95
_RESAMPLES = 4000


class Interval(Frozen):
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float

    def mirrored(self) -> "Interval":
        return Interval(estimate=-self.estimate, low=-self.high, high=-self.low)


def relative_gains(baseline: Floats, candidate: Floats) -> tuple[Floats, Floats]:
    """The fractions of the baseline's loss that the candidates save, and their covariance.

    Both tables have a row a user and a column a comparison. Losses are errors or costs.
    """
    level = np.maximum(baseline.mean(axis=0), 1e-12)
    gains = (baseline - candidate).mean(axis=0) / level
    # The delta method for a ratio of two means.
    influence = (baseline - candidate - gains * baseline) / level
    users = len(baseline)
    return gains, np.einsum("ui,uj->ij", influence, influence) / (users * max(users - 1, 1))


def band(estimates: Floats, covariance: Floats, units: int) -> list[Interval]:
    """Intervals that all hold at once, from the largest deviation of correlated t variables."""
    errors = np.sqrt(np.diag(covariance))
    varying = errors > 1e-12
    width = float(special.stdtrit(max(units - 1, 1), (1 + CONFIDENCE) / 2))
    if varying.sum() > 1:
        correlation = covariance[np.ix_(varying, varying)] / np.outer(*[errors[varying]] * 2)
        # A fixed stream: this is numerical integration, and no part of the experiment.
        rng = np.random.default_rng(0)
        root = np.linalg.cholesky(correlation + 1e-9 * np.eye(len(correlation)))
        largest = np.abs(rng.standard_normal((_RESAMPLES, len(root))) @ root.T).max(axis=1)
        largest /= np.sqrt(rng.chisquare(max(units - 1, 1), _RESAMPLES) / max(units - 1, 1))
        width = max(width, round(float(np.quantile(largest, CONFIDENCE)), 4))
    return [
        Interval(estimate=estimate, low=estimate - width * error, high=estimate + width * error)
        for estimate, error in zip(estimates.tolist(), errors.tolist(), strict=True)
    ]


def gain_intervals(baseline: Floats, candidate: Floats) -> list[Interval]:
    """Paired, simultaneous intervals for the gain in each column, where lower is better.

    For scores where higher is better, use `Interval.mirrored` on the result.
    """
    baseline, candidate = np.broadcast_arrays(
        baseline.reshape(len(baseline), -1), candidate.reshape(len(candidate), -1)
    )
    return band(*relative_gains(baseline, candidate), len(baseline))


def mean_interval(values: Floats) -> Interval:
    """The t interval for the mean of independent values."""
    variance = values.var(ddof=min(1, len(values) - 1)) / len(values)
    return band(np.array([values.mean()]), np.array([[variance]]), len(values))[0]


# Other validation ratings would move a gain by about this much. Without it, a model that tuning
# happened to switch off would get an interval of no width.
_TUNING_NOISE = 0.0004
_LIFT = 0.1  # under the log, or a model with next to no error would get an endless interval


class Gains(NamedTuple):
    intervals: list[Interval]  # simultaneous
    covariance: Floats


def paired_gains(
    baseline: Floats, candidate: Floats, higher_is_better: bool, extra: Floats | float = 0
) -> Gains:
    """Both tables have a row a user and a column a comparison.

    `extra` is variance, in units of the scores' difference, that resampling users cannot show.
    """
    users = len(baseline)
    # Hits can be so rare that a column has none: one made-up tie keeps the ratio finite.
    tie = np.full((1, baseline.shape[1]), 0.25 if higher_is_better else 1e-9)
    baseline, candidate = np.vstack([baseline, tie]), np.vstack([candidate, tie])
    saved, covariance = relative_gains(baseline, candidate)
    covariance = covariance + np.diag(extra / baseline.mean(axis=0) ** 2 + _TUNING_NOISE**2)
    # The log of a ratio is nearer to normal than the ratio.
    ratios = 1 - saved + _LIFT
    logs = band(np.log(ratios), covariance / np.outer(ratios, ratios), users)
    lifted = np.exp(np.minimum([(log.estimate, log.low, log.high) for log in logs], 50))
    ends = (np.maximum(lifted - _LIFT, 0) - 1).tolist()
    changes = [Interval(estimate=mid, low=low, high=high) for mid, low, high in ends]
    return Gains(changes if higher_is_better else [c.mirrored() for c in changes], covariance)


def variance_between_draws(differences: Floats) -> float:
    """What the luck of the pool adds to the variance of the mean. A row a draw, a column a user."""
    draws, users = differences.shape
    if draws < 2:
        return 0.0
    by_draw = differences.mean(axis=1)
    within = differences - by_draw[:, None] - differences.mean(axis=0) + differences.mean()
    sampling = np.square(within).sum() / ((draws - 1) * (users - 1)) / users
    return float(max(by_draw.var(ddof=1) - sampling, 0) / draws)
