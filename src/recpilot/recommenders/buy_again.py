"""What the person chose before."""

from typing import ClassVar

import numpy as np

from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings
from recpilot.recommenders.algorithm import Algorithm
from recpilot.recommenders.model import History, VotingModel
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


class BuyAgainModel(VotingModel):
    def __init__(self, name: str, ratings: Ratings) -> None:
        super().__init__(name, ratings)
        counts = np.bincount(ratings.items, minlength=len(ratings.item_ids))
        items = np.arange(len(counts) + 1)
        self.table = CSR(items, items[:-1].astype(np.int32), 1 + 1e-3 * counts / (counts.max() + 1))

    def ballots(self, histories: Histories) -> tuple[CSR, CSR]:
        return histories.rated, self.table

    def history_of(self, history: History) -> Histories:
        return super().history_of(history).allowing_repeats()

    def everyone(self) -> Histories:
        return super().everyone().allowing_repeats()
