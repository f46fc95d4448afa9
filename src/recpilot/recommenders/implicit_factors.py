"""Matrix factorisation for clicks (implicit ALS)."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from recpilot.arrays import Floats
from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings
from recpilot.kernels.conjugate_gradient import refine_rows
from recpilot.kernels.least_squares import add_gram
from recpilot.kernels.threads import in_blocks
from recpilot.recommenders.protocol import Histories
from recpilot.recommenders.weighting import AgeWeighted, ClickModel
from recpilot.seeds import stream

_STEPS_IN_FIT, _STEPS_FROM_ZERO = 2, 10


class ImplicitFactors(AgeWeighted):
    """Minimises Σ c·(clicked − user · item)² over all cells, plus a penalty on the factors.

    c is `confidence` for a click and 1 elsewhere. The penalty is `regularization` times the
    strength of the chance patterns in such a table: confidence·(√clicks a user + √clicks an item).
    A click of weight w counts as w parts a click, and 1 − w parts none.
    """

    name: ClassVar[str] = "implicit ALS"

    factors: int = Field(64, ge=1, le=1024)
    confidence: float = Field(5, ge=1)
    regularization: float = Field(0.4, gt=0)
    iterations: int = Field(8, ge=1)
    seed: int = Field(0, ge=0)

    def fit(self, ratings: Ratings) -> "ImplicitFactorsModel":
        return ImplicitFactorsModel(self, ratings)


class ImplicitFactorsModel(ClickModel):
    def __init__(self, settings: ImplicitFactors, ratings: Ratings) -> None:
        super().__init__(settings.name, settings, ratings)
        self.settings = settings
        by_user, by_item = self.ratings.by_user, self.ratings.by_item
        self.clicked = by_item.lengths > 0
        sides = np.count_nonzero(by_user.lengths), self.clicked.sum()
        mass = np.square(by_user.values).sum()
        chance = settings.confidence * sum(np.sqrt(mass / side) for side in sides)
        self.penalty = float(settings.regularization * chance)
        start = stream(settings.seed, "factors").normal(0, 0.1, (by_item.height, settings.factors))
        # The kernel takes whole vectors of 8. The spare factors start at zero and stay there.
        start = np.pad(start * self.clicked[:, None], [(0, 0), (0, -settings.factors % 8)])
        self.items: Floats = start.astype(np.float32)
        users = np.zeros((by_user.height, self.items.shape[1]), np.float32)
        for _ in range(settings.iterations):
            self._refine(by_user, self.items, self._gram(self.items), _STEPS_IN_FIT, users)
            self._refine(by_item, users, self._gram(users), _STEPS_IN_FIT, self.items)
        self.gram = self._gram(self.items)

    def _gram(self, fixed: Floats) -> Floats:
        gram = self.penalty * np.eye(fixed.shape[1])
        add_gram(fixed, np.empty(gram.shape, np.float32), gram)
        return (gram + np.tril(gram, -1).T).astype(np.float32)

    def _refine(self, rows: CSR, fixed: Floats, gram: Floats, steps: int, solved: Floats) -> None:
        arguments = *rows, fixed, gram, float(self.settings.confidence)

        def refine(first: int, last: int) -> None:
            work = np.zeros((3, len(gram)), np.float32)
            refine_rows(first, last, *arguments, steps, solved, work)

        in_blocks(refine, rows.height, rows.block(100_000))

    def score_all(self, histories: Histories) -> Floats:
        people = np.zeros((histories.rated.height, self.items.shape[1]), np.float32)
        self._refine(self.weights(histories), self.items, self.gram, _STEPS_FROM_ZERO, people)
        people[~people.any(axis=1)] = np.nan
        scores = people @ self.items.T
        scores[:, ~self.clicked] = np.nan
        return scores
