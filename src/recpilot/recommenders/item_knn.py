"""Items that are rated alike."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.ratings import Ratings
from recpilot.data.rows import Rows
from recpilot.errors import InputError
from recpilot.recommenders.bias import Bias
from recpilot.recommenders.model import Model
from recpilot.recommenders.protocol import Histories
from recpilot.recommenders.similar_items import SimilarItems
from recpilot.recommenders.similarity import (
    Candidates,
    NeighborSettings,
    fitted_residuals,
    residuals,
    row_means,
)


class ItemKNN(NeighborSettings):
    """The neighbours are the most similar of the items that the person rated."""

    name: ClassVar[str] = "item kNN"

    def fit(self, ratings: Ratings) -> "ItemKNNModel":
        return ItemKNNModel(self, ratings)


class ItemKNNModel(Model):
    def __init__(self, settings: ItemKNN, ratings: Ratings) -> None:
        self.bias = Bias().fit(ratings)
        super().__init__(settings.name, ratings, self.bias)
        self.settings = settings
        if settings.similarity == "shrunk":
            by_user, self.by_item = ratings.derived(fitted_residuals)
        else:
            by_user, self.by_item = ratings.by_user, ratings.by_item
        self.candidates = Candidates(settings, by_user, len(ratings.item_ids))

    @cached_property
    def _means(self) -> Floats:
        return row_means(self.ratings.by_item)

    def nearest(self, n: int) -> Rows:
        """Each item's `n` most similar items, by number, best first."""
        return self.candidates.nearest(self.by_item, np.arange(self.by_item.height), n)

    def similar_items(self, n: int = 10) -> SimilarItems:
        """A mapping from every item to its `n` most similar others, as (item, similarity)."""
        if n < 1:
            raise InputError(f"n must be at least 1, not {n}.")
        return SimilarItems(self.ratings.item_ids, self.nearest(n))

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        rated = histories.rated
        if self.settings.center == "bias":
            centers = self.bias.unclipped(rated, who, items)
            deviations = residuals(self.bias.offsets, rated)
        else:
            centers = self._means[items]
            deviations = rated._replace(values=rated.values - self._means[rated.columns])
        targets, query = np.unique(items, return_inverse=True)
        queries = self.by_item.take(targets)
        taste = self.candidates.weighted_means(queries, targets, query, deviations, who)
        return self.clip(np.add(centers, taste))
