"""The best sellers, of all time or of late."""

from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from recpilot.arrays import Floats
from recpilot.data.csr import CSR
from recpilot.data.periods import Periods
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.recommenders.model import ItemScores, Model, VotingModel, most_popular
from recpilot.recommenders.protocol import Histories
from recpilot.recommenders.weighting import AgeWeighted

_DAY = 86_400
_PERIOD_COUNTS = 1, 2, 4, 8, 16, 32, 64
_CHECKED_ROWS = 2000


class Popularity(AgeWeighted):
    """An item's score is the number of its users: of all time, or of late.

    Parameters:
        days: count only the last so many days of the data.
        periods: cut the data into so many periods of equally many rows, and count those nearest
            to the time of the query.
        half_life: days in which a click's weight halves. By default age does not count.

    Example:
        rp.Popularity(days=30).fit(clicks).recommend([], n=5)
    """

    days: float | None = Field(None, gt=0)
    periods: int | None = Field(None, ge=1, le=4000)

    @model_validator(mode="after")
    def _one_window(self) -> Self:
        if sum(map(bool, (self.days, self.periods, self.half_life))) > 1:
            raise ValueError("give one of days, periods and half_life")
        return self

    @property
    def name(self) -> str:
        recent = self.days or self.periods or self.half_life
        return "recent popularity" if recent else "popularity"

    def fit(self, ratings: Ratings) -> Model:
        if self.half_life:
            weights, size = self.weighted(ratings).values, len(ratings.item_ids) + 1
            return ItemScores(self.name, ratings, 1.0 * np.bincount(ratings.items, weights, size))
        if self.periods:
            return RecentPopularity(ratings, Periods(ratings, self.periods))
        if self.days is None:
            return most_popular(ratings)
        if ratings.times is None:
            raise InputError("Recent popularity needs ratings with times.")
        recent = ratings.times >= np.fmax.reduce(ratings.times) - self.days * _DAY
        return RecentPopularity(ratings, Periods(ratings.take(recent), 1))


class RecentPopularity(VotingModel):
    """Counts by period, weighed by their nearness to the query. All-time counts break ties."""

    def __init__(self, ratings: Ratings, periods: Periods) -> None:
        super().__init__("recent popularity", ratings)
        self.periods = periods

    @classmethod
    def tuned(cls, ratings: Ratings) -> "RecentPopularity":
        """With the periods in which one half of the users best predicts the other."""
        train, test = (ratings.take(ratings.users % 2 == half) for half in (0, 1))
        assert test.times is not None
        rows = np.arange(len(test))[:: 1 + len(test) // _CHECKED_ROWS]
        times, items = test.times[rows], test.items[rows]

        def log_likelihood(count: int) -> float:
            shares = cls(train, Periods(train, count)).shares(times)
            return float(np.log(shares[np.arange(len(rows)), items]).sum())

        return cls(ratings, Periods(ratings, max(_PERIOD_COUNTS, key=log_likelihood)))

    def shares(self, times: Floats) -> Floats:
        """Times × items: each item's share of the rows then, eked out with all-time shares."""
        table, (near, weights) = self.periods.totals(), self.periods.around(times)
        overall = table.sum(axis=0) + 1
        counts = np.einsum("tk,tkp->tp", weights, table[near]) + overall / overall.mean()
        shares: Floats = counts / counts.sum(axis=1, keepdims=True)
        return shares

    @cached_property
    def _table(self) -> CSR:
        counts, items = self.periods.counts(), self.ratings.items
        overall = np.bincount(items)[counts.columns] / (len(items) + 1)
        return counts._replace(values=counts.values + overall)

    def ballots(self, histories: Histories) -> tuple[CSR, CSR]:
        times = histories.times or histories.at(np.full(len(histories.users), np.inf)).times
        assert times is not None
        return self.periods.weights(times), self._table
