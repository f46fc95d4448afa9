"""What the date alone predicts.

People who visit at the same time choose and rate alike. In a random holdout CF would learn that,
and it would pass for taste.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.ids import UNKNOWN
from recpilot.data.periods import Periods, spans_time
from recpilot.data.ratings import Ratings
from recpilot.data.rows import Rows
from recpilot.evaluation.holdout import Holdout
from recpilot.recommenders.bias import Offsets
from recpilot.recommenders.lists import tie_breaks, top_of_rows

_DRIFT_PERIODS = 3, 12, 48
_DAMPING = 5


@dataclass(frozen=True)
class RecentPopularity:
    """The most clicked items around the time of each hidden click, or lately for later ones."""

    periods: int
    name: ClassVar[str] = "recent popularity"

    def fit(self, ratings: Ratings) -> "Fashions":
        periods = Periods(ratings, self.periods)
        return Fashions(periods, periods.popularity())


@dataclass(frozen=True)
class Fashions:
    periods: Periods
    table: Rows

    def lists(self, holdout: Holdout, length: int, seed: int) -> Rows:
        visits = self.periods.visits(holdout.hidden._replace(values=holdout.times))
        ties = tie_breaks(len(self.periods.ratings.item_ids), seed)
        return top_of_rows(visits, self.table, holdout.histories.rated, ties, length)


def drifts(ratings: Ratings, holdout: Holdout) -> Floats:
    """How far each hidden rating's item stood from Bias then. A column a length of period."""
    known = holdout.hidden.columns != UNKNOWN
    found = np.zeros((len(known), len(_DRIFT_PERIODS)))
    if not known.any():
        return found
    items = holdout.hidden.columns[known].repeat(2)
    for place, (periods, tables) in enumerate(ratings.derived(_residuals_by_period)):
        near, weights = periods.around(holdout.times[known])
        total, count = ((weights * t[near.ravel(), items].reshape(-1, 2)).sum(1) for t in tables)
        found[known, place] = total / (count + _DAMPING)
    return found


def _residuals_by_period(ratings: Ratings) -> list[tuple[Periods, list[Floats]]]:
    if not spans_time(ratings):
        return []
    residuals = ratings.derived(Offsets).split(ratings.by_user)[1][ratings.pairs]
    cuts = [Periods(ratings, count) for count in _DRIFT_PERIODS]
    return [(cut, [cut.totals(residuals), cut.totals(np.ones(len(ratings)))]) for cut in cuts]
