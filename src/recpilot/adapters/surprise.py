"""The Surprise library's algorithms."""

import copy
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from recpilot.adapters.people import Numbering, as_fitted
from recpilot.adapters.surprise_newcomers import by_row, folding_of, with_newcomers
from recpilot.arrays import Floats, Ints
from recpilot.data.ids import UNKNOWN
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.recommenders.bias import Bias
from recpilot.recommenders.model import Model
from recpilot.recommenders.protocol import Histories


@dataclass(frozen=True)
class Surprise:
    """SVD, SVDpp, NMF, SlopeOne, BaselineOnly or one of the kNN algorithms. For ratings only."""

    algorithm: Any
    name: str = ""
    seed: int = 0  # where the algorithm has no `random_state`
    predicts_ratings: ClassVar[bool] = True
    thread_safe: ClassVar[bool] = True

    def __post_init__(self) -> None:
        folding_of(self.algorithm)
        object.__setattr__(self, "name", self.name or f"Surprise {type(self.algorithm).__name__}")

    def fit(self, ratings: Ratings) -> "SurpriseModel":
        if ratings.implicit:
            raise InputError(
                "Surprise predicts ratings, and these are clicks, whose values are all the same. "
                "Use a model for clicks, such as implicit's."
            )
        return SurpriseModel(self, ratings)


class SurpriseModel(Model):
    def __init__(self, settings: Surprise, ratings: Ratings) -> None:
        from surprise import Trainset

        super().__init__(settings.name, ratings, Bias().fit(ratings))
        self.numbering = Numbering(ratings.by_user, len(ratings.item_ids))
        rows, items = self.numbering.fitted, len(self.numbering.rated)
        trainset = Trainset(
            by_row(rows),
            by_row(rows.transposed(items)),
            rows.height,
            items,
            len(rows.values),
            ratings.scale,
            {user: user for user in range(rows.height)},
            {item: item for item in range(items)},
        )
        self.algorithm = copy.deepcopy(settings.algorithm)
        self.algorithm.verbose = False
        if getattr(self.algorithm, "random_state", 0) is None:
            self.algorithm.random_state = settings.seed
        self.algorithm.fit(trainset)

    def _knowing(self, algorithm: Any, histories: Histories) -> tuple[Any, Ints]:
        """The algorithm with these people in it, and its number for each who has a history."""
        people = self.numbering.histories(histories)
        users = as_fitted(people, self.numbering.fitted)
        new = np.flatnonzero((users == UNKNOWN) & (people.rated.lengths > 0))
        if not len(new):
            return algorithm, users
        users[new] = self.numbering.fitted.height + np.arange(len(new))
        return with_newcomers(algorithm, people.take(new)), users

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        return self._estimates(self.algorithm, histories, who, items)

    def score_all(self, histories: Histories) -> Floats:
        """For lists. A random start would drown the one rating that a strip is made from."""
        algorithm, shape = (
            copy.copy(self.algorithm),
            (histories.rated.height, len(self.numbering.items)),
        )
        algorithm.init_std_dev = 0
        who, items = np.indices(shape).reshape(2, -1)
        return self._estimates(algorithm, histories, who, items).reshape(shape)

    def _estimates(self, algorithm: Any, histories: Histories, who: Ints, items: Ints) -> Floats:
        from surprise import PredictionImpossible

        algorithm, users = self._knowing(algorithm, histories)
        scores = np.full(len(who), np.nan)
        pairs = zip(users[who].tolist(), self.numbering.items[items].tolist(), strict=True)
        for place, (user, item) in enumerate(pairs):
            if user == UNKNOWN or item == UNKNOWN:
                continue
            # Surprise's own `predict` would put the overall mean here, uncounted.
            try:
                estimate = algorithm.estimate(user, item)
            except PredictionImpossible:
                continue
            scores[place] = estimate[0] if isinstance(estimate, tuple) else estimate
        return scores
