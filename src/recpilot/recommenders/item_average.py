"""Im's "average evaluations of everybody"."""

from typing import ClassVar

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.ratings import Ratings
from recpilot.frozen import Frozen
from recpilot.recommenders.model import Model
from recpilot.recommenders.protocol import Histories


class ItemAverage(Frozen):
    """The item's mean rating, or the overall mean for an item that nobody rated."""

    name: ClassVar[str] = "item average"

    def fit(self, ratings: Ratings) -> "ItemScores":
        _, items, values = ratings.by_user
        size = len(ratings.item_ids) + 1
        counts, totals = np.bincount(items, minlength=size), np.bincount(items, values, size)
        averages = np.where(counts > 0, totals / np.maximum(counts, 1), values.mean())
        return ItemScores(self.name, ratings, averages)


class ItemScores(Model):
    """The same score of an item for everybody. The last score is that of an unknown item."""

    def __init__(self, name: str, ratings: Ratings, scores: Floats) -> None:
        super().__init__(name, ratings)
        self.scores = scores

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        return self.scores[items]

    def score_all(self, histories: Histories) -> Floats:
        return np.tile(self.scores[:-1], (histories.rated.height, 1))
