"""LensKit's scorers (2025.6 or later)."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from recpilot.adapters.people import Numbering, each_row, only
from recpilot.arrays import Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ids import UNKNOWN
from recpilot.data.likes import like_threshold
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.recommenders.algorithm import reads_frames
from recpilot.recommenders.bias import Bias
from recpilot.recommenders.model import Model
from recpilot.recommenders.popularity import Popularity
from recpilot.recommenders.protocol import Histories

_FOR_RATINGS = {"BiasScorer", "BiasedMFScorer", "BiasedSVDScorer"}
_FOR_CLICKS = {"ImplicitMFScorer", "EASEScorer", "SLIMScorer", "PopScorer"}


@dataclass(frozen=True)
class LensKit:
    """A scorer that reads the history in its query. One for clicks gets the likes of ratings."""

    scorer: Any
    name: str = ""
    seed: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.scorer, type) or not callable(self.scorer):
            raise InputError(
                f"LensKit takes a scorer, such as ItemKNNScorer(), not {self.scorer!r}."
            )
        object.__setattr__(self, "name", self.name or f"LensKit {type(self.scorer).__name__}")

    @property
    def predicts_ratings(self) -> bool | None:
        kinds = {kind.__name__ for kind in type(self.scorer).__mro__}
        if kinds & (_FOR_RATINGS | _FOR_CLICKS):
            return bool(kinds & _FOR_RATINGS)
        return getattr(self.scorer.config, "explicit", None)

    @reads_frames
    def fit(self, ratings: Ratings) -> "LensKitModel":
        if ratings.implicit and self.predicts_ratings:
            raise InputError(
                "This scorer predicts ratings, and these are clicks. Use one for implicit feedback."
            )
        return LensKitModel(self, ratings)


class LensKitModel(Model):
    def __init__(self, settings: LensKit, ratings: Ratings) -> None:
        import pandas as pd  # type: ignore[import-untyped, unused-ignore]
        from lenskit.data import from_interactions_df
        from lenskit.training import TrainingOptions

        self.ranks = ratings.implicit or settings.predicts_ratings is False
        fallback = (Popularity() if self.ranks else Bias()).fit(ratings)
        super().__init__(settings.name, ratings, fallback)
        self.like = like_threshold(ratings) if self.ranks else -np.inf
        self.numbering = Numbering(self._given(ratings.by_user), len(ratings.item_ids))
        rows = self.numbering.fitted
        frame = pd.DataFrame({"user_id": rows.rows, "item_id": rows.columns, "rating": rows.values})
        self.scorer = copy.deepcopy(settings.scorer)
        self.scorer.train(from_interactions_df(frame), TrainingOptions(rng=settings.seed))
        self._require_folding_in()

    def clip(self, scores: Floats) -> Floats:
        return scores if self.ranks else super().clip(scores)

    def _given(self, rated: CSR) -> CSR:
        return only(rated, rated.values >= self.like)

    def _require_folding_in(self) -> None:
        user = int(self.numbering.fitted.lengths.argmax())
        _, items, values = self.numbering.fitted.take(np.array([user]))
        every = np.arange(len(self.numbering.rated))
        known, new = (self._scores(number, items, values, every) for number in (user, UNKNOWN))
        if np.isnan(new).all() and not np.isnan(known).all():
            raise InputError(
                "This scorer knows only the users that it was trained on, and the studies score "
                "others from their history. The kNN and ALS scorers can."
            )

    def _scores(self, user: int, rated: Ints, values: Floats, items: Ints) -> Floats:
        from lenskit.data import ItemList, RecQuery

        history = ItemList(item_ids=rated, rating=values.astype(np.float32))
        query = RecQuery(user_id=None if user == UNKNOWN else user, history_items=history)
        return np.asarray(self.scorer(query=query, items=ItemList(item_ids=items)).scores())

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        people = self.numbering.histories(histories._replace(rated=self._given(histories.rated)))
        items, scores = self.numbering.items[items], np.full(len(who), np.nan)
        places = np.flatnonzero(items != UNKNOWN)
        questions = CSR.gather(who[places], places, scores[places], people.rated.height)
        rows = zip(people.users.tolist(), each_row(people.rated), each_row(questions), strict=True)
        for user, (rated, values), (asked, _) in rows:
            if len(rated) and len(asked):
                distinct, back = np.unique(items[asked], return_inverse=True)
                scores[asked] = self._scores(user, rated, values, distinct)[back]
        return scores
