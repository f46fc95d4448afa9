"""How much each click counts: less with age, and not at all past an outsize row's limit."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.recommenders.algorithm import Algorithm
from recpilot.recommenders.model import ListModel, RelatesItems
from recpilot.recommenders.protocol import Histories

_DAY = 86_400
_LEAST_WEIGHT = 1e-6  # products of weights must stay within float32
_ALWAYS_WHOLE = 1_000


class AgeWeighted(Algorithm):
    """The settings of a model that takes the values of clicks as their weights."""

    half_life: float | None = Field(None, gt=0, description="days in which a weight halves")

    def weighted(self, ratings: Ratings) -> Ratings:
        """The rows as clicks, weighed by age at the last time. Undated rows count as oldest."""
        if not ratings.implicit:
            ratings = ratings.likes(-np.inf)
        if self.half_life is None or not len(ratings):
            return ratings
        if ratings.times is None or np.isnan(ratings.times).all():
            raise InputError("half_life needs times, and this data has none.")
        days = (np.nanmax(ratings.times) - ratings.times) / _DAY
        decay = 0.5 ** (np.nan_to_num(days, nan=np.nanmax(days)) / self.half_life)
        return replace(ratings, values=ratings.values * np.maximum(decay, _LEAST_WEIGHT))


class ClickModel(RelatesItems, ListModel):
    """The base of models that read every row as a click, also where it has stars."""

    def __init__(self, name: str, settings: AgeWeighted, ratings: Ratings) -> None:
        super().__init__(name, settings.weighted(ratings))
        self._stars = not ratings.implicit

    def weights(self, histories: Histories) -> CSR:
        rated = histories.rated
        return rated._replace(values=np.ones(len(rated.values))) if self._stars else rated


def trimmed(ratings: Ratings) -> Ratings:
    """The ratings for models whose cost grows with the square of a user's items.

    A user keeps 1,000 items, or four times the 99th percentile of users if that is more. A crawler
    thus shrinks to its weightiest clicks, and among equals to the items that others chose most.
    """
    return ratings.derived(_shortened) or ratings


def _shortened(ratings: Ratings) -> Ratings | None:
    rows = ratings.by_user
    lengths = rows.lengths
    if lengths.max(initial=0) <= _ALWAYS_WHOLE:
        return None
    limit = max(_ALWAYS_WHOLE, 4 * int(np.quantile(lengths[lengths > 0], 0.99, method="lower")))
    if lengths.max() <= limit:
        return None
    counts, keep = np.bincount(rows.columns), np.ones(len(rows.columns), bool)
    for row in np.flatnonzero(lengths > limit):
        cells = slice(rows.starts[row], rows.starts[row + 1])
        rising = np.lexsort((counts[rows.columns[cells]], rows.values[cells] * ratings.implicit))
        keep[cells][rising[:-limit]] = False
    return ratings.take(keep[ratings.pairs])
