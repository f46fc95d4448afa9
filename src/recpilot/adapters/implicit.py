"""The `implicit` library's models."""

import copy
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from recpilot.adapters.people import Numbering, as_fitted, only
from recpilot.arrays import Floats
from recpilot.data.csr import CSR
from recpilot.data.likes import like_threshold
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.recommenders.algorithm import reads_frames
from recpilot.recommenders.model import ListModel, RelatesItems
from recpilot.recommenders.protocol import Histories


@dataclass(frozen=True)
class Implicit:
    """ALS, BPR, LMF or a nearest-neighbour model. Of ratings, it is given the likes as clicks."""

    model: Any
    name: str = ""
    seed: int = 0  # where the model has no `random_state`
    predicts_ratings: ClassVar[bool] = False
    thread_safe: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not hasattr(self.model, "item_factors") and not hasattr(self.model, "similarity"):
            raise InputError(f"Implicit takes a model of that library, not {self.model!r}.")
        if type(self.model).__module__.startswith("implicit.gpu"):
            raise InputError("Implicit takes CPU models: pass use_gpu=False.")
        object.__setattr__(self, "name", self.name or f"implicit {type(self.model).__name__}")

    @reads_frames
    def fit(self, ratings: Ratings) -> "ImplicitModel":
        return ImplicitModel(self, ratings)

    def untrained(self) -> Any:
        model = copy.deepcopy(self.model)
        # The runner shares out the cores, and BPR and LMF repeat only on one thread.
        model.num_threads = 1
        if hasattr(model, "item_factors"):
            # implicit would go on from earlier factors, which may have seen the hidden ratings.
            model.user_factors = model.item_factors = None
            model.random_state = self.seed if model.random_state is None else model.random_state
        return model


class ImplicitModel(RelatesItems, ListModel):
    def __init__(self, settings: Implicit, ratings: Ratings) -> None:
        super().__init__(settings.name, ratings)
        self.like = like_threshold(ratings)
        self.numbering = Numbering(self._likes(ratings.by_user), len(ratings.item_ids))
        self.model = settings.untrained()
        # BM25 warns of a matrix that it made itself, in other words at every fit.
        warnings.filterwarnings("ignore", "Method expects CSR input", module="implicit")
        if self.numbering.fitted.height:
            self.model.fit(self._matrix(self.numbering.fitted), show_progress=False)

    def clip(self, scores: Floats) -> Floats:
        return scores

    def _likes(self, rated: CSR) -> CSR:
        likes = only(rated, rated.values >= self.like)
        return likes._replace(values=np.ones(len(likes.values)))

    def _matrix(self, rows: CSR) -> Any:
        from scipy.sparse import csr_matrix

        shape = rows.height, len(self.numbering.rated)
        return csr_matrix((rows.values, rows.columns, rows.starts), shape, copy=True)

    def score_all(self, histories: Histories) -> Floats:
        people = self.numbering.histories(histories._replace(rated=self._likes(histories.rated)))
        if not len(people.rated.columns):
            return np.full((people.rated.height, len(self.ratings.item_ids)), np.nan)
        if hasattr(self.model, "item_factors"):
            scores = self._factors(people) @ self.model.item_factors.T
        else:
            scores = (self._matrix(people.rated) @ self.model.similarity).toarray()
            scores[scores == 0] = np.nan
        scores[people.rated.lengths == 0] = np.nan
        return self.numbering.widened(scores)

    def _factors(self, people: Histories) -> Any:
        members = as_fitted(people, self.numbering.fitted)
        factors, others = self.model.user_factors[members], np.flatnonzero(members < 0)
        if len(others):
            clicks = self._matrix(people.rated.take(others))
            try:
                factors[others] = self.model.recalculate_user(others, clicks)
            except NotImplementedError:
                factors[others] = self._traits(clicks) @ self._traits_to_factors
        return factors

    def _traits(self, clicks: Any) -> Floats:
        counts = np.maximum(np.diff(clicks.indptr), 1)[:, None]
        return np.hstack([clicks @ self.model.item_factors / counts, np.ones(counts.shape)])

    @cached_property
    def _traits_to_factors(self) -> Floats:
        """For BPR and LMF: how the fitted users' factors follow from those of their items."""
        traits = self._traits(self._matrix(self.numbering.fitted))
        gram = traits.T @ traits
        ridge = np.diag(np.diag(gram)) / len(traits) + 1e-12 * np.eye(len(gram))
        return np.linalg.solve(gram + ridge, traits.T @ self.model.user_factors)
