"""A fitted model as users call it: outside ids in, labelled answers out."""

import math
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from recpilot.arrays import Array, Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ids import UNKNOWN, Ids, as_text
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.recommenders.lists import blocks, top_lists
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

    def top(self, histories: Histories, n: int) -> CSR:
        """Each person's best unseen items, without the fallback's."""
        lists = top_lists(self, histories, len(self.ratings.item_ids), n)
        return lists._replace(values=self.clip(lists.values))

    def clip(self, scores: Floats) -> Floats:
        return scores if self.ratings.implicit else scores.clip(*self.ratings.scale)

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

    def recommend_all(self, n: int = 10) -> "Recommendations":
        """A mapping from every fitted user to the list that `recommend` gives them."""
        return Recommendations(self, n)

    def everyone(self) -> Histories:
        """The histories of all fitted users."""
        rated = self.ratings.by_user
        return Histories(rated, np.arange(rated.height, dtype=np.int32))

    def listed_for(self, histories: Histories, n: int) -> list[Recommendation]:
        """`recommend` for one person's history in numbers."""
        _check_length(n)
        found = self._labeled(*self.top(histories, n)[1:])
        if len(found) < n and self.fallback:
            return _completed(
                found, self.fallback._labeled(*self.fallback.top(histories, n)[1:]), n
            )
        return found

    def _labeled(self, items: Ints, scores: Floats) -> list[Recommendation]:
        labels = map(self.ratings.item_ids.labels.__getitem__, items.tolist())
        return list(map(Recommendation._make, zip(labels, scores.tolist(), repeat(self.name))))

    def history_of(self, history: History) -> Histories:
        """One person's history in numbers. Items that the model never saw tell it nothing."""
        if not isinstance(history, dict):
            if not isinstance(history, Iterable) or isinstance(history, str):
                return Histories.of(self.ratings, self.ratings.user_ids.find([history]))
            if hasattr(history, "items"):
                history = dict(history.items())
            elif self.ratings.implicit:
                history = dict.fromkeys(history, 1.0)
            else:
                raise InputError("Give the history as {item: rating}.")
        if not all(map(math.isfinite, history.values())):
            item = next(item for item, value in history.items() if not math.isfinite(value))
            raise InputError(f"The rating of item {item} is not a finite number.")
        numbers = self.ratings.item_ids.numbers
        try:
            items = np.fromiter(map(numbers.__getitem__, history), np.int32, len(history))
        except KeyError:  # an id is unknown, or is not text
            pairs = zip(map(as_text, history), history.values(), strict=True)
            return self.history_of({item: value for item, value in pairs if item in numbers})
        ratings = repeat(1.0) if self.ratings.implicit else history.values()
        values, order = np.fromiter(ratings, np.float64, len(items)), items.argsort()
        rows = CSR(np.array([0, len(items)], np.int64), items[order], values[order])
        return Histories(rows, np.array([UNKNOWN], np.int32))


class ItemScores(Model):
    """The same score of an item for everybody. The last score is that of an unknown item."""

    def __init__(self, name: str, ratings: Ratings, scores: Floats) -> None:
        super().__init__(name, ratings)
        self.scores = scores

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        return self.scores[items]

    def score_all(self, histories: Histories) -> Floats:
        return np.tile(self.scores[:-1], (histories.rated.height, 1))


def most_popular(ratings: Ratings) -> ItemScores:
    """Each item's number of users."""
    counts = np.bincount(ratings.by_user.columns, minlength=len(ratings.item_ids) + 1)
    return ItemScores("popularity", ratings, counts.astype(np.float64))


class ListModel(Model):
    """The base of models that rank the whole catalogue at once, as those for clicks do."""

    def __init__(self, name: str, ratings: Ratings) -> None:
        super().__init__(name, ratings, most_popular(ratings))

    @abstractmethod
    def score_all(self, histories: Histories) -> Floats:
        """A row a person and a column an item, with NaN for no opinion."""

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        scores = np.empty(len(who))
        for block, part in blocks(histories, len(self.ratings.item_ids)):
            asked = (who >= block.start) & (who < block.stop)
            scores[asked] = self.score_all(part)[who[asked] - block.start, items[asked]]
        return scores


class Recommendations(Mapping[str, list[Recommendation]]):
    """user -> their list, best first. `rows` holds the model's own part of each, by number."""

    def __init__(self, model: Model, n: int) -> None:
        _check_length(n)
        self._model, self._n = model, n
        everyone = model.everyone()
        self.rows = model.top(everyone, n)
        short = self.rows.lengths < n
        self._places = np.cumsum(short) - 1
        if model.fallback and short.any():
            self._fillers = model.fallback.top(everyone.take(np.flatnonzero(short)), n)

    def __getitem__(self, user: object) -> list[Recommendation]:
        model = self._model
        number = model.ratings.user_ids.numbers[as_text(user)]
        found = model._labeled(*_row(self.rows, number))
        if len(found) < self._n and model.fallback:
            fillers = model.fallback._labeled(*_row(self._fillers, self._places[number]))
            return _completed(found, fillers, self._n)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self._model.ratings.user_ids)

    def __len__(self) -> int:
        return self.rows.height


def _check_length(n: int) -> None:
    if n < 1:
        raise InputError(f"n must be at least 1, not {n}.")


def _row(rows: CSR, number: int) -> tuple[Ints, Floats]:
    cells = slice(rows.starts[number], rows.starts[number + 1])
    return rows.columns[cells], rows.values[cells]


def _completed(
    found: list[Recommendation], fillers: list[Recommendation], n: int
) -> list[Recommendation]:
    listed = {entry.item for entry in found}
    return (found + [entry for entry in fillers if entry.item not in listed])[:n]


class SimilarItems(Mapping[str, list[tuple[str, float]]]):
    """item -> [(similar item, similarity), ...], best first. `rows` holds the same by number."""

    def __init__(self, ids: Ids, rows: CSR) -> None:
        self.ids = ids
        self.rows = rows

    def __getitem__(self, item: object) -> list[tuple[str, float]]:
        number = self.ids.numbers[as_text(item)]
        cells = slice(self.rows.starts[number], self.rows.starts[number + 1])
        others = (self.ids[other] for other in self.rows.columns[cells].tolist())
        return list(zip(others, self.rows.values[cells].tolist(), strict=True))

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __len__(self) -> int:
        return len(self.ids)
