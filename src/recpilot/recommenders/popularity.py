"""The best sellers."""

from typing import ClassVar

import numpy as np

from recpilot.data.ratings import Ratings
from recpilot.frozen import Frozen
from recpilot.recommenders.item_average import ItemScores


class Popularity(Frozen):
    """An item's score is the number of its users."""

    name: ClassVar[str] = "popularity"

    def fit(self, ratings: Ratings) -> ItemScores:
        counts = np.bincount(ratings.by_user.columns, minlength=len(ratings.item_ids) + 1)
        return ItemScores(self.name, ratings, counts.astype(np.float64))
