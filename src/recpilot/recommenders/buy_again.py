"""What the person chose before."""

from typing import ClassVar

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings
from recpilot.frozen import Frozen
from recpilot.recommenders.lists import tie_breaks, top_of_rows
from recpilot.recommenders.model import ListModel
from recpilot.recommenders.protocol import Histories


class BuyAgain(Frozen):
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

    def top(self, histories: Histories, n: int) -> CSR:
        rated, nothing = (
            histories.rated,
            CSR.gather(*[np.zeros(0, np.int32)] * 2, np.zeros(0), histories.rated.height),
        )
        each = CSR(
            np.arange(len(self.nudges) + 1),
            np.arange(len(self.nudges), dtype=np.int32),
            self.nudges,
        )
        return top_of_rows(rated, each, nothing, tie_breaks(each.height), n)
