"""A fitted model as users call it: outside ids in, labelled answers out."""

import math
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from recpilot.arrays import Array, Floats, Ints
from recpilot.data.ids import UNKNOWN, as_text
from recpilot.data.ratings import Ratings
from recpilot.data.rows import Rows
from recpilot.errors import InputError
from recpilot.recommenders.lists import top_lists
from recpilot.recommenders.protocol import Histories

# Ratings by item, the items that someone clicked, or the id of a fitted user.
History: TypeAlias = Mapping[Any, float] | Iterable[Any] | str | int


class FallbackWarning(UserWarning):
    """Some predictions came from a simpler model."""


class Recommendation(NamedTuple):
    item: str
    score: float
    source: str  # the model that gave the score


class Predictions(NamedTuple):
    values: Floats
    sources: Array  # the model's name, or that of a fallback, with the cause


class Model(ABC):
    """A subclass supplies `score`, and `fallback` if it can be without an opinion."""

    def __init__(self, name: str, ratings: Ratings, fallback: "Model | None" = None) -> None:
        self.name = name
        self.ratings = ratings
        self.fallback = fallback

    @abstractmethod
    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        """See `Scorer`. A model without a fallback also scores the item UNKNOWN."""

    def top(self, histories: Histories, n: int) -> Rows:
        """Each person's best unseen items, without the fallback's."""
        lists = top_lists(self, histories, len(self.ratings.item_ids), n)
        return lists._replace(values=self.clip(lists.values))

    def clip(self, scores: Floats) -> Floats:
        return scores if self.ratings.implicit else np.clip(scores, *self.ratings.scale)

    def predict(self, user_ids: Iterable[object], item_ids: Iterable[object]) -> Floats:
        """One rating a pair. A `FallbackWarning` counts those that a simpler model gave."""
        values, sources = self.predict_with_sources(user_ids, item_ids)
        if others := Counter(sources[sources != self.name].tolist()):
            counts = ", ".join(f"{count:,} to {source}" for source, count in others.items())
            message = f"Of {len(values):,} predictions, some fell back: {counts}."
            warnings.warn(message, FallbackWarning, stacklevel=2)
        return values

    def predict_with_sources(
        self, user_ids: Iterable[object], item_ids: Iterable[object]
    ) -> Predictions:
        """One rating a pair, each with the name of the model that gave it."""
        if isinstance(user_ids, str | int) or isinstance(item_ids, str | int):
            raise InputError("Give a list of users and a list of items, one of each a pair.")
        users, items = self.ratings.user_ids.find(user_ids), self.ratings.item_ids.find(item_ids)
        if len(users) != len(items):
            raise InputError(f"There are {len(users):,} users for {len(items):,} items.")
        people, who = np.unique(users, return_inverse=True)
        histories = Histories.of(self.ratings, people)
        values = np.full(len(items), np.nan)
        known = items != UNKNOWN
        values[known] = self.score(histories, who[known], items[known])
        fallback, open_ = self.fallback or self, np.isnan(values)
        values[open_] = fallback.score(histories, who[open_], items[open_])
        causes = ["no opinion", "unknown user", "unknown item", "unknown user and item"]
        names = np.array([self.name, *(f"{fallback.name} ({cause})" for cause in causes)], object)
        unknown = (histories.rated.lengths[who] == 0) + 2 * ~known
        return Predictions(self.clip(values), names[np.where(unknown, unknown + 1, open_)])

    def recommend(self, history: History, n: int = 10) -> list[Recommendation]:
        """The `n` best items outside `history`. The fallback fills what the model leaves open."""
        return self.listed_for(self.history_of(history), n)

    def listed_for(self, histories: Histories, n: int) -> list[Recommendation]:
        """`recommend` for one person's history in numbers."""
        if n < 1:
            raise InputError(f"n must be at least 1, not {n}.")
        found = self._listed(histories, n)
        if len(found) < n and self.fallback:
            listed = {entry.item for entry in found}
            found += [e for e in self.fallback._listed(histories, n) if e.item not in listed]
        return found[:n]

    def _listed(self, histories: Histories, n: int) -> list[Recommendation]:
        _, items, scores = self.top(histories, n)
        labels = self.ratings.item_ids.labels
        return [
            Recommendation(labels[item], score, self.name)
            for item, score in zip(items.tolist(), scores.tolist(), strict=True)
        ]

    def history_of(self, history: History) -> Histories:
        """One person's history in numbers. Items that the model never saw tell it nothing."""
        if not isinstance(history, Iterable) or isinstance(history, str):
            return Histories.of(self.ratings, self.ratings.user_ids.find([history]))
        if not hasattr(history, "items"):
            if not self.ratings.implicit:
                raise InputError("Give the history as {item: rating}.")
            history = dict.fromkeys(history, 1.0)
        numbers = self.ratings.item_ids.numbers
        rated = {}
        for item, value in history.items():
            if not math.isfinite(value):
                raise InputError(f"The rating of item {item} is not a finite number.")
            if (number := numbers.get(as_text(item))) is not None:
                rated[number] = 1.0 if self.ratings.implicit else value
        items = sorted(rated)
        rows = Rows(
            np.array([0, len(items)], np.int64),
            np.array(items, np.int32),
            np.array([rated[item] for item in items], np.float64),
        )
        return Histories(rows, np.array([UNKNOWN], np.int32))
