"""Biased matrix factorisation."""

from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import Field

from recpilot.arrays import Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings
from recpilot.kernels.least_squares import solve_rows
from recpilot.kernels.threads import in_blocks
from recpilot.recommenders.algorithm import Algorithm
from recpilot.recommenders.bias import Bias
from recpilot.recommenders.lists import top_lists
from recpilot.recommenders.model import RelatesItems
from recpilot.recommenders.protocol import Histories
from recpilot.seeds import stream


class Factors(Algorithm):
    """rating = mean + user offset + item offset + user factors · item factors.

    Fitted by alternating least squares, on ratings in units of Bias's residual spread. A row of n
    ratings has the penalty `regularization`·√(n + 20), as the noise that it could fit grows so.

    Parameters:
        factors: the dimensions of taste.
        regularization: more keeps predictions nearer to those of `Bias`.
        iterations: passes over users and items.
        seed: of the random start.

    Example:
        rp.Factors(factors=20).fit(ratings).recommend({"260": 5, "1196": 4})
    """

    name: ClassVar[str] = "factor model"

    factors: int = Field(14, ge=1, le=256)
    regularization: float = Field(1.35, gt=0)
    iterations: int = Field(8, ge=1)
    seed: int = Field(0, ge=0)

    def fit(self, ratings: Ratings) -> "FactorsModel":
        return FactorsModel(self, ratings)


class FactorsModel(RelatesItems):
    def __init__(self, settings: Factors, ratings: Ratings) -> None:
        bias = Bias().fit(ratings)
        super().__init__(settings.name, ratings, bias)
        self.settings = settings
        self.offsets = bias.offsets
        self.unit = float(np.sqrt(self.offsets.noise))
        by_user, by_item = self._standard(ratings.by_user), self._standard(ratings.by_item)
        self.rated = by_item.lengths > 0
        shape = (by_item.height, settings.factors + 1)
        self.items: Floats = stream(settings.seed, "factors").normal(0, 0.1, shape).astype("f4")
        self.items[:, 0] = self.offsets.items[:-1] / self.unit
        for _ in range(settings.iterations):
            users = self._solve(by_user, self.items, self.offsets.user_shrinkage)
            self.items = self._solve(by_item, users, self.offsets.item_shrinkage)

    def _standard(self, rows: CSR) -> CSR:
        return rows._replace(values=(rows.values - self.offsets.mean) / self.unit)

    def _solve(self, rows: CSR, fixed: Floats, shrinkage: float) -> Floats:
        solved = np.zeros((rows.height, fixed.shape[1]), np.float32)
        penalties = self.settings.regularization * np.sqrt(rows.lengths + 20)
        block = rows.block(100_000)
        in_blocks(solve_rows, rows.height, block, *rows, fixed, shrinkage, penalties, solved)
        return solved

    def _people(self, rated: CSR) -> Floats:
        """The same step as in the fit, so that a newcomer is treated like a fitted user."""
        people = self._solve(self._standard(rated), self.items, self.offsets.user_shrinkage)
        people[rated.lengths == 0] = np.nan
        return people.astype(np.float64)

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        people, things = self._people(histories.rated)[who], self.items[items]
        standard = people[:, 0] + things[:, 0] + np.einsum("ij,ij->i", people[:, 1:], things[:, 1:])
        return self.clip(np.where(self.rated[items], self._rating(standard), np.nan))

    def score_all(self, histories: Histories) -> Floats:
        people = self._people(histories.rated)
        scores: Floats = np.hstack([people, np.ones((len(people), 1))]) @ self._weights
        return scores

    @cached_property
    def _weights(self) -> Floats:
        """A column an item, such that (offset, factors, 1) times it is the rating."""
        things = self.items.T.astype(np.float64)
        constant = np.where(self.rated, self._rating(things[0]), np.nan)
        things[0] = 1
        return np.ascontiguousarray(np.vstack([self.unit * things, constant]))

    def loadings(self) -> Floats:
        """A row an item, such that a product of two rows is the covariance that taste gives."""
        people = self._people(self.ratings.by_user)[:, 1:]
        people = people[~np.isnan(people[:, 0])]
        strengths, axes = np.linalg.eigh(people.T @ people / len(people))
        loadings: Floats = self.items[:, 1:] @ axes * np.sqrt(np.maximum(strengths, 0))
        return loadings * self.unit

    def item_neighbors(self, n: int) -> CSR:
        count = len(self.rated)
        correlations = _Correlations(self.loadings(), self.offsets.noise)
        return top_lists(correlations, Histories.of_each_item(count), count, n)

    def _rating(self, standard: Floats) -> Floats:
        return self.offsets.mean + self.unit * standard


class _Correlations:
    """Between two items' ratings, as the factors imply. The noise holds back rarely rated items."""

    def __init__(self, loadings: Floats, noise: float) -> None:
        self.units = loadings / np.sqrt(np.square(loadings).sum(axis=1, keepdims=True) + noise)

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        return self.score_all(histories)[who, items]

    def score_all(self, histories: Histories) -> Floats:
        correlations = self.units[histories.rated.columns] @ self.units.T
        return np.where(correlations > 0, correlations, np.nan)
