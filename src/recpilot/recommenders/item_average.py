"""Im's "average evaluations of everybody"."""

from typing import ClassVar

import numpy as np

from recpilot.data.ratings import Ratings
from recpilot.recommenders.algorithm import Algorithm
from recpilot.recommenders.model import ItemScores


class ItemAverage(Algorithm):
    """The item's mean rating, or the overall mean for an item that nobody rated.

    Example:
        rp.ItemAverage().fit(ratings).recommend({}, n=5)
    """

    name: ClassVar[str] = "item average"

    def fit(self, ratings: Ratings) -> ItemScores:
        _, items, values = ratings.by_user
        size = len(ratings.item_ids) + 1
        counts, totals = np.bincount(items, minlength=size), np.bincount(items, values, size)
        averages = np.where(counts > 0, totals / np.maximum(counts, 1), values.mean())
        return ItemScores(self.name, ratings, averages)
