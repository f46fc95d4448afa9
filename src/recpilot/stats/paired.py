"""Gains of paired scores, whether they are errors or hits."""

from typing import NamedTuple

import numpy as np

from recpilot.arrays import Floats
from recpilot.stats.intervals import Interval, band, relative_gains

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
