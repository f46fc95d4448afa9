"""What the person chose before."""

from typing import ClassVar

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.ratings import Ratings
from recpilot.recommenders.algorithm import Algorithm
from recpilot.recommenders.model import History, ListModel
from recpilot.recommenders.protocol import Histories


class BuyAgain(Algorithm):
    """An item's score is its weight in the history. On a history of views, it is recently viewed.

    Unlike other models it lists the history's own items. Popularity breaks ties.

    Example:
        rp.BuyAgain().fit(orders).recommend(["tea", "milk"])
    """

    name: ClassVar[str] = "buy again"
    predicts_ratings: ClassVar[bool] = False

    def fit(self, ratings: Ratings) -> "BuyAgainModel":
        return BuyAgainModel(self.name, ratings)


class BuyAgainModel(ListModel):
    def __init__(self, name: str, ratings: Ratings) -> None:
        super().__init__(name, ratings)
        counts = np.bincount(ratings.items, minlength=len(ratings.item_ids))
        self.nudges = 1 + 1e-3 * counts / (counts.max() + 1)

    def score_all(self, histories: Histories) -> Floats:
        rated = histories.rated
        scores = np.full((rated.height, len(self.nudges)), np.nan, np.float32)
        scores[rated.rows, rated.columns] = rated.values * self.nudges[rated.columns]
        return scores

    def history_of(self, history: History) -> Histories:
        return super().history_of(history).allowing_repeats()

    def everyone(self) -> Histories:
        return super().everyone().allowing_repeats()
