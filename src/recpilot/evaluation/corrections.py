"""Corrections that are learned on validation ratings, for baselines and CF alike.

Without them CF can win with no taste at all, merely by learning that ratings pile up at the top,
or that people who visit at the same time rate alike.
"""

from typing import NamedTuple

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.ids import UNKNOWN
from recpilot.data.periods import Periods, spans_time
from recpilot.data.ratings import Ratings
from recpilot.evaluation.splits import Split
from recpilot.recommenders.bias import Offsets

_KNOTS = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
_DRIFT_PERIODS = 3, 12, 48  # each divides the last
_DAMPING = 5


def _regress(design: Floats, targets: Floats, prior: Floats, doubt: Floats) -> Floats:
    """Non-negative least squares, pulled to `prior` unless the data outweighs `doubt`."""
    from scipy.optimize import nnls

    noise = max(float(np.square(targets - design @ prior).sum()) / max(len(targets), 1), 1e-12)
    precision = design.T @ design / noise + np.diag(doubt**-2.0)
    root = np.linalg.cholesky(precision)
    pull = design.T @ targets / noise + prior / doubt**2
    solution: Floats = nnls(root.T, np.linalg.solve(root, pull))[0]
    return solution


def weights_of(terms: Floats, residuals: Floats, prior: Floats) -> Floats:
    """How far to believe each column of `terms` as a correction. Zero means not at all."""
    return _regress(terms, residuals, prior, np.full(len(prior), 0.5))


class Calibration(NamedTuple):
    """A monotone, piecewise linear map from predictions to the mean rating that they meet."""

    knots: Floats
    levels: Floats

    @classmethod
    def fit(cls, predicted: Floats, actual: Floats, scale: tuple[float, float]) -> "Calibration":
        low, span = scale[0], max(scale[1] - scale[0], 1e-9)
        places = np.clip((predicted - low) / span, 0, 1)
        inner = np.quantile(places, _KNOTS[1:-1]) if len(places) else _KNOTS[1:-1]
        knots = np.unique(np.round(np.concatenate([[0, 1], inner]), 6))
        middle = knots[len(knots) // 2]

        # Ramps are measured from the middle, so that the level and the slopes are independent.
        def design(at: Floats) -> Floats:
            ramps = np.clip(at[:, None], knots[:-1], knots[1:]) - np.clip(
                middle, knots[:-1], knots[1:]
            )
            return np.column_stack([np.ones(len(at)), ramps])

        prior = np.append(middle, np.ones(len(knots) - 1))
        doubt = np.append(0.02, np.full(len(knots) - 1, 0.25))
        fitted = _regress(design(places), (actual - low) / span, prior, doubt)
        return cls(low + span * knots, np.clip(low + span * (design(knots) @ fitted), *scale))

    def __call__(self, predicted: Floats) -> Floats:
        calibrated: Floats = np.interp(predicted, self.knots, self.levels)
        return calibrated


def drifts(split: Split) -> Floats:
    """How far each test rating's item stood from Bias then. A column a length of period."""
    items = split.test.columns[:, None]
    found = np.zeros((len(items), len(_DRIFT_PERIODS)))
    for place, (periods, *tables) in enumerate(split.train.derived(_residuals_by_period)):
        near, weights = periods.around(split.times)
        total, count = ((weights * table[near, items]).sum(axis=1) for table in tables)
        found[:, place] = total / (count + _DAMPING)
    return np.where(items == UNKNOWN, 0, found)


def _residuals_by_period(ratings: Ratings) -> list[tuple[Periods, Floats, Floats]]:
    if not spans_time(ratings):
        return []
    residuals = ratings.derived(Offsets).split(ratings.by_user)[1]
    if len(residuals) < len(ratings):
        residuals = residuals[ratings.pairs]
    finest = Periods(ratings, _DRIFT_PERIODS[-1])
    sums, counts = finest.totals(residuals), finest.totals()
    return [
        (Periods(ratings, count), sums.reshape(shape).sum(1), counts.reshape(shape).sum(1))
        for count in _DRIFT_PERIODS
        for shape in [(count, -1, finest.width)]
    ]
