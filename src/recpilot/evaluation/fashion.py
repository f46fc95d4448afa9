"""What the date alone predicts.

People who visit at the same time choose and rate alike. In a random holdout CF would learn that,
and it would pass for taste.
"""

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.ids import UNKNOWN
from recpilot.data.periods import Periods, spans_time
from recpilot.data.ratings import Ratings
from recpilot.evaluation.holdout import Holdout
from recpilot.recommenders.bias import Offsets

_DRIFT_PERIODS = 3, 12, 48  # each divides the last
_DAMPING = 5


def drifts(ratings: Ratings, holdout: Holdout) -> Floats:
    """How far each hidden rating's item stood from Bias then. A column a length of period."""
    items = holdout.hidden.columns[:, None]
    found = np.zeros((len(items), len(_DRIFT_PERIODS)))
    for place, (periods, *tables) in enumerate(ratings.derived(_residuals_by_period)):
        near, weights = periods.around(holdout.times)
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
