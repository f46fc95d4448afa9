"""The base of models that rank the whole catalogue at once, as those for clicks do."""

from abc import abstractmethod

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.ratings import Ratings
from recpilot.recommenders.lists import blocks
from recpilot.recommenders.model import Model
from recpilot.recommenders.popularity import Popularity
from recpilot.recommenders.protocol import Histories


class ListModel(Model):
    def __init__(self, name: str, ratings: Ratings) -> None:
        super().__init__(name, ratings, Popularity().fit(ratings))

    @abstractmethod
    def score_all(self, histories: Histories) -> Floats:
        """A row a person and a column an item, with NaN for no opinion."""

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        scores = np.empty(len(who))
        for block, part in blocks(histories, len(self.ratings.item_ids)):
            asked = (who >= block.start) & (who < block.stop)
            scores[asked] = self.score_all(part)[who[asked] - block.start, items[asked]]
        return scores
