"""Bias for ratings that press against the ends of their scale, as thumbs do."""

from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from recpilot.arrays import Floats, Ints
from recpilot.data.ratings import Ratings
from recpilot.data.rows import Rows
from recpilot.frozen import Frozen
from recpilot.recommenders.model import Model
from recpilot.recommenders.protocol import Histories

_SWEEPS = 6


class LogisticBias(Frozen):
    """place on the scale = logistic(level + (1 + item slope) × user offset + item offset).

    Plain offsets understate the items and users that meet the ceiling, and CF would win by
    mending that. The slopes are fitted last, so that a user's offset stays their generosity.
    """

    name: ClassVar[str] = "logistic bias"

    def fit(self, ratings: Ratings) -> "LogisticBiasModel":
        return ratings.derived(LogisticBiasModel)


class LogisticBiasModel(Model):
    """Newton steps on users and items in turn, with the shrinkage estimated as for Bias."""

    def __init__(self, ratings: Ratings) -> None:
        super().__init__(LogisticBias.name, ratings)
        self.low, self.span = ratings.scale[0], max(ratings.scale[1] - ratings.scale[0], 1e-9)
        rated = ratings.by_user
        shares, owners = self._shares(rated), rated.rows
        self.level = float(logit(np.clip(shares.mean(), 0.01, 0.99)))
        self.items: Floats = np.zeros(len(ratings.item_ids) + 1)  # the last is an unknown item
        users: Floats = np.zeros(rated.height)
        self.user_shrinkage = item_shrinkage = 0.5
        for _ in range(_SWEEPS):
            rest = self.level + users[owners]
            self.items, item_shrinkage = _step(
                self.items, rated.columns, rest, shares, item_shrinkage
            )
            rest = self.level + self.items[rated.columns]
            users, self.user_shrinkage = _step(users, owners, rest, shares, self.user_shrinkage)
            shift = float(users.sum() / np.count_nonzero(rated.lengths))
            self.level, users = self.level + shift, users - shift * (rated.lengths > 0)
        self.slopes: Floats = np.zeros(len(self.items))
        generosity, shrinkage = users[owners], 20.0
        rest = self.level + self.items[rated.columns] + generosity
        for _ in range(_SWEEPS // 2):
            self.slopes, shrinkage = _step(
                self.slopes, rated.columns, rest, shares, shrinkage, generosity
            )

    def _shares(self, rated: Rows) -> Floats:
        return np.clip((rated.values - self.low) / self.span, 0, 1)

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        rated = histories.rated
        rest, shares = self.level + self.items[rated.columns], self._shares(rated)
        users: Floats = np.zeros(rated.height)
        for _ in range(_SWEEPS - 2):
            users = _step(users, rated.rows, rest, shares, self.user_shrinkage)[0]
        odds = self.level + (1 + self.slopes[items]) * users[who] + self.items[items]
        scores: Floats = self.low + self.span * expit(odds)
        return scores


def _step(
    offsets: Floats,
    owners: Ints,
    rest: Floats,
    shares: Floats,
    shrinkage: float,
    x: Floats | float = 1,
) -> tuple[Floats, float]:
    """Better coefficients of `x` for one side, and the shrinkage that their spread calls for."""
    expected = expit(rest + offsets[owners] * x)
    errors, weights = shares - expected, expected * (1 - expected)
    slope, curvature = (
        np.bincount(owners, part, len(offsets)) for part in (errors * x, weights * x**2)
    )
    # A full step can overshoot where the curve is flat.
    offsets = offsets + np.clip((slope - shrinkage * offsets) / (curvature + shrinkage), -2, 2)
    noise = np.square(errors).sum() / (weights.sum() + 1e-12)
    variance = np.square(offsets).sum() / ((curvature / (curvature + shrinkage)).sum() + 1e-12)
    return offsets, float(np.clip(noise / (variance + 1e-12), 0.02, 500))
