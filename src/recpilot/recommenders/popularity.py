"""The best sellers, of all time or of late."""

import numpy as np
from pydantic import Field

from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.frozen import Frozen
from recpilot.recommenders.item_average import ItemScores

_DAY = 86_400


class Popularity(Frozen):
    """An item's score is the number of its users, within the last `days` of the data if given."""

    days: float | None = Field(None, gt=0)

    @property
    def name(self) -> str:
        return "popularity" if self.days is None else "recent popularity"

    def fit(self, ratings: Ratings) -> ItemScores:
        size = len(ratings.item_ids) + 1
        counts = np.bincount(ratings.by_user.columns, minlength=size).astype(np.float64)
        if self.days is not None:
            if ratings.times is None:
                raise InputError("Recent popularity needs ratings with times.")
            recent = ratings.times >= np.fmax.reduce(ratings.times) - self.days * _DAY
            # All-time counts only break ties.
            counts = np.bincount(ratings.items[recent], minlength=size) + counts / (
                counts.max() + 1
            )
        return ItemScores(self.name, ratings, counts)
