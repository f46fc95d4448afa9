"""Bias for ratings that press against the ends of their scale, as thumbs do."""

from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from recpilot.arrays import Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings
from recpilot.frozen import Frozen
from recpilot.kernels.offsets import logistic_sums
from recpilot.recommenders.model import Model
from recpilot.recommenders.protocol import Histories

_SWEEPS = 5


class LogisticBias(Frozen):
    """place on the scale = logistic(level + (1 + item slope) × user offset + item offset).

    Plain offsets understate the items and users that meet the ceiling, and CF would win by
    mending that. The slopes are fitted last, so that a user's offset stays their generosity.
    """

    name: ClassVar[str] = "logistic bias"

    def fit(self, ratings: Ratings) -> "LogisticBiasModel":
        return LogisticBiasModel(ratings)


class _Fit:
    """Newton steps on items and users in turn, with the shrinkage estimated as for Bias."""

    def __init__(self, ratings: Ratings) -> None:
        self.low, self.span = ratings.scale[0], max(ratings.scale[1] - ratings.scale[0], 1e-9)
        rated = ratings.by_user
        self.level = float(logit(np.clip((rated.values.mean() - self.low) / self.span, 0.01, 0.99)))
        self.items: Floats = np.zeros(len(ratings.item_ids) + 1)  # the last is an unknown item
        self.slopes: Floats = np.zeros(len(self.items))
        users: Floats = np.zeros(rated.height)
        self.user_shrinkage, item_shrinkage, slope_shrinkage = 0.5, 0.5, 20.0
        for _ in range(_SWEEPS):
            _, by_item, noise = self.sums(rated, users)
            self.items, item_shrinkage = _step(self.items, by_item[:, :2], item_shrinkage, noise)
            by_user, _, noise = self.sums(rated, users)
            users, self.user_shrinkage = _step(users, by_user, self.user_shrinkage, noise)
            shift = float(users.sum() / np.count_nonzero(rated.lengths))
            self.level, users = self.level + shift, users - shift * (rated.lengths > 0)
        for _ in range(_SWEEPS // 2):
            _, by_item, noise = self.sums(rated, users)
            self.slopes, slope_shrinkage = _step(
                self.slopes, by_item[:, 2:], slope_shrinkage, noise
            )

    def sums(self, rated: CSR, users: Floats) -> tuple[Floats, Floats, float]:
        tables = np.zeros((rated.height, 2)), np.zeros((len(self.items), 4))
        scale = float(self.low), float(self.span), self.level
        return *tables, logistic_sums(rated[:], *scale, users, self.items, self.slopes, *tables)


class LogisticBiasModel(Model):
    def __init__(self, ratings: Ratings) -> None:
        super().__init__(LogisticBias.name, ratings)
        self.fit = ratings.derived(_Fit)

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        fit, rated = self.fit, histories.rated
        users: Floats = np.zeros(rated.height)
        for _ in range(_SWEEPS - 1):
            by_user, _, noise = fit.sums(rated, users)
            users = _step(users, by_user, fit.user_shrinkage, noise)[0]
        odds = fit.level + (1 + fit.slopes[items]) * users[who] + fit.items[items]
        scores: Floats = fit.low + fit.span * expit(odds)
        return scores


def _step(values: Floats, sums: Floats, shrinkage: float, noise: float) -> tuple[Floats, float]:
    """Better values, and the shrinkage that their spread calls for."""
    pull, curvature = sums.T
    # A full step can overshoot where the curve is flat.
    values = values + np.clip((pull - shrinkage * values) / (curvature + shrinkage), -2, 2)
    variance = np.square(values).sum() / ((curvature / (curvature + shrinkage)).sum() + 1e-12)
    return values, float(np.clip(noise / (variance + 1e-12), 0.02, 500))
