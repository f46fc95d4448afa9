"""What people opened next."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.recommenders.model import RelatesItems, VotingModel
from recpilot.recommenders.protocol import Histories
from recpilot.recommenders.weighting import AgeWeighted

_BACKWARD = 0.3  # an item that came before says less than one that came after


class CoVisitation(AgeWeighted):
    """Item i votes for j with the share of its close successors, by time, that were j.

    A pair that is d steps apart counts 1/d.

    Parameters:
        window: the most steps between two items of a pair.
        half_life: days in which a pair's weight halves. By default age does not count.

    Example:
        rp.CoVisitation(window=3).fit(views).recommend(["tea"])
    """

    name: ClassVar[str] = "co-visitation"
    predicts_ratings: ClassVar[bool] = False

    window: int = Field(4, ge=1, le=50)

    def fit(self, ratings: Ratings) -> "CoVisitationModel":
        return CoVisitationModel(self, self.weighted(ratings))


class CoVisitationModel(RelatesItems, VotingModel):
    def __init__(self, settings: CoVisitation, clicks: Ratings) -> None:
        from scipy.sparse import csr_array

        if clicks.times is None:
            raise InputError("Co-visitation needs times, and this data has none.")
        super().__init__(settings.name, clicks)
        order, width = np.lexsort((clicks.times, clicks.users)), len(clicks.item_ids)
        users, items, weights = clicks.users[order], clicks.items[order], clicks.values[order]
        pairs = csr_array((width, width))
        for gap in range(1, settings.window + 1):
            rows = np.flatnonzero((users[:-gap] == users[gap:]) & (items[:-gap] != items[gap:]))
            cells = items[rows], items[rows + gap]
            pairs += csr_array((weights[rows + gap] / gap, cells), (width, width))
        table = CSR.of(pairs + _BACKWARD * pairs.T)
        self.table = table._replace(values=table.values / table.sums(table.values)[table.rows])

    def ballots(self, histories: Histories) -> tuple[CSR, CSR]:
        return histories.rated, self.table
