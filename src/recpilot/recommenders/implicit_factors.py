"""Matrix factorisation for clicks (implicit ALS)."""

from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import Field

from recpilot.arrays import Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings
from recpilot.kernels.conjugate_gradient import LANES, in_strips, multiply, refine_rows, workspace
from recpilot.kernels.least_squares import add_gram
from recpilot.kernels.threads import in_blocks
from recpilot.kernels.vectors import aligned_zeros
from recpilot.recommenders.pairs import dots, opinions
from recpilot.recommenders.protocol import Histories
from recpilot.recommenders.weighting import AgeWeighted, ClickModel
from recpilot.seeds import stream

_STEPS_IN_FIT, _STEPS_FROM_ZERO = 2, 10
_PRODUCTS_A_BLOCK = 50_000_000


class ImplicitFactors(AgeWeighted):
    """Minimises Σ c·(clicked − user · item)² over all cells, plus a penalty on the factors.

    c is `confidence` for a click and 1 elsewhere. The penalty is `regularization` times the
    strength of the chance patterns in such a table: confidence·(√clicks a user + √clicks an item).
    A click of weight w counts as w parts a click, and 1 − w parts none.

    Parameters:
        factors: the length of each user's and item's vector.
        confidence: how much more a click counts than its absence. Sparse data wants more.
        regularization: more gives smoother lists, nearer to what is popular.
        iterations: passes over the data.
        half_life: days in which a click's weight halves. By default age does not count.
        seed: of the starting vectors.

    Example:
        rp.ImplicitFactors(factors=128).fit(clicks).recommend(["tea", "milk"])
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
        # The kernel takes whole vectors. The spare factors start at zero and stay there.
        self.size = settings.factors + -settings.factors % LANES
        users, self.items = self._zeros(by_user.height), self._zeros(by_item.height)
        self.items[:, : settings.factors] = start * self.clicked[:, None]
        for _ in range(settings.iterations):
            self._refine(by_user, self.items, self._gram(self.items), _STEPS_IN_FIT, users)
            self._refine(by_item, users, self._gram(users), _STEPS_IN_FIT, self.items)
        self.gram = self._gram(self.items)

    def _zeros(self, count: int) -> Floats:
        return aligned_zeros(count * self.size, np.float32).reshape(count, self.size)

    def _gram(self, fixed: Floats) -> Floats:
        block = max(_PRODUCTS_A_BLOCK // self.size**2, -(-len(fixed) // 16), 128)
        parts = np.zeros((-(-len(fixed) // block), self.size, self.size))

        def add(first: int, last: int) -> None:
            add_gram(fixed[first:last], self._zeros(self.size), parts[first // block])

        in_blocks(add, len(fixed), block)
        gram = parts.sum(axis=0) + self.penalty * np.eye(self.size)
        return in_strips(gram + np.tril(gram, -1).T)

    def _refine(self, rows: CSR, fixed: Floats, gram: Floats, steps: int, solved: Floats) -> None:
        arguments = rows[:], fixed, gram, float(self.settings.confidence), steps, solved

        def refine(first: int, last: int) -> None:
            refine_rows(first, last, *arguments, workspace(self.size))

        in_blocks(refine, rows.height, rows.block(3_000_000 // self.size))

    def _people(self, histories: Histories) -> Floats:
        people = self._zeros(histories.rated.height)
        self._refine(self.weights(histories), self.items, self.gram, _STEPS_FROM_ZERO, people)
        return people

    @cached_property
    def _known_items(self) -> tuple[Ints | slice, int, Floats]:
        """The columns worth working out, their count, and their factors in strips."""
        columns = slice(None) if self.clicked.mean() > 0.5 else np.flatnonzero(self.clicked)
        factors = self.items[columns]
        return columns, len(factors), in_strips(factors)

    def _products(self, people: Floats) -> Floats:
        _, count, strips = self._known_items
        products = np.empty((len(people), len(strips) * LANES), np.float32)
        in_blocks(multiply, len(people), 128, people, strips, products)
        return products[:, :count]

    def add_scores(self, histories: Histories, scores: Floats) -> None:
        scores[:, self._known_items[0]] += self._products(self._people(histories))

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        return opinions(dots(self._people(histories), self.items, who, items))

    def score_all(self, histories: Histories) -> Floats:
        people, columns = self._people(histories), self._known_items[0]
        people[~people.any(axis=1)] = np.nan
        scores = products = self._products(people)
        if not isinstance(columns, slice):
            scores = np.empty((len(people), len(self.items)), np.float32)
            scores[:, columns] = products
        scores[:, np.flatnonzero(~self.clicked)] = np.nan
        return scores
