"""The gain against the number of users: where it crosses the target, and where it is heading."""

from collections.abc import Sequence

import numpy as np

from recpilot.arrays import Floats
from recpilot.stats.intervals import CONFIDENCE, Interval

# A real curve strays from any formula: by this share of the gain for each doubling of users
# away from the end of the data, and by this much outright.
_DRIFT, _FLOOR = 0.12, 0.001


def crossing(sizes: Sequence[int], gains: Sequence[float], target: float) -> int | None:
    """The size from which the gain stays at or above the target, interpolated on a log scale."""
    below = [place for place, gain in enumerate(gains) if gain < target]
    if not below:
        return sizes[0]
    last = below[-1]
    if last == len(sizes) - 1:
        return None
    share = (target - gains[last]) / (gains[last + 1] - gains[last])
    return int(np.ceil(sizes[last] * (sizes[last + 1] / sizes[last]) ** share - 1e-9))


def extrapolate(
    sizes: Sequence[int], gains: Floats, covariance: Floats, ahead: Sequence[int]
) -> list[Interval]:
    """The gain at the sizes `ahead`, from gain = ceiling / (1 + (half / size) ^ steepness).

    All curves on a grid are weighed by how well they fit, so that data which does not show the
    ceiling yet gives a wide interval.
    """
    # No such curve goes below zero, so a loss among few users would only drag the fit down.
    gains = np.maximum(gains, 0)
    ceiling, half, steepness = (
        axis.reshape(-1, 1)
        for axis in np.meshgrid(
            np.geomspace(0.0005, max(0.25, 10 * float(gains.max())), 80),
            np.geomspace(5, 30 * sizes[-1], 50),
            np.linspace(0.7, 2, 7),
        )
    )

    def curves(at: Sequence[int]) -> Floats:
        values: Floats = ceiling / (1 + (half / np.array(at)) ** steepness)
        return values

    def drift(at: Sequence[int]) -> Floats:
        shares: Floats = _DRIFT * np.abs(np.log2(np.array(at) / sizes[-1]))
        return shares

    misfit = np.hypot(drift(sizes) * np.abs(gains).max(), _FLOOR)
    misses = curves(sizes) - gains
    distance = (misses @ np.linalg.inv(covariance + np.diag(misfit**2)) * misses).sum(1)
    weights = np.exp((distance.min() - distance) / 2)
    rng = np.random.default_rng(0)  # numerical integration, and no part of the experiment
    futures = curves(ahead)[rng.choice(len(weights), 4000, p=weights / weights.sum())]
    luck = rng.standard_normal((2, len(futures), 1))
    futures = futures * np.exp(luck[0] * drift(ahead)) + luck[1] * _FLOOR
    quantiles = np.quantile(futures, [0.5, (1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0)
    return [Interval(estimate=mid, low=low, high=high) for mid, low, high in quantiles.T.tolist()]
