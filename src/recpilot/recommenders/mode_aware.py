"""Recommendations for the mode that the visitor is in."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.ids import UNKNOWN, as_text
from recpilot.data.modes import in_mode, leveled, mode_shifts
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.recommenders.bias import Bias
from recpilot.recommenders.factors import Factors
from recpilot.recommenders.implicit_factors import ImplicitFactors
from recpilot.recommenders.lists import score_all
from recpilot.recommenders.mode_inference import MOST_RATINGS, ModeInference
from recpilot.recommenders.model import History, Model, Recommendation
from recpilot.recommenders.popularity import Popularity
from recpilot.recommenders.protocol import Histories, Recommender, Scorer, name_of


@dataclass(frozen=True)
class ModeAware:
    """score = pooling × a model of all modes + (1 − pooling) × a model of this mode alone.

    So 1 pools the modes and 0 separates them. The modes study finds the best value. The default
    `recommender` is the factor model for ratings, and implicit ALS for clicks.
    """

    recommender: Recommender | None = None
    pooling: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.pooling <= 1:
            raise InputError(f"pooling must be from 0 to 1, not {self.pooling}.")

    def fit(self, ratings: Ratings) -> "ModeAwareModel":
        return ModeAwareModel(self, ratings)


def blend(pooled: Floats, own: Floats, pooling: float) -> Floats:
    """The weighted mean, or whichever of the two has an opinion."""
    mixed = pooling * pooled + (1 - pooling) * own
    return np.where(np.isnan(mixed), np.fmax(pooled, own), mixed)


def comparable(scores: Floats) -> Floats:
    """Scores of clicks have no unit, so each person's are divided by their largest."""
    largest: Floats = np.fmax.reduce(np.abs(scores), axis=1, keepdims=True)
    return scores / np.maximum(largest, 1e-30)


class ModeAwareModel(Model):
    """With no mode, as in `predict`, it is the model of all modes."""

    def __init__(self, settings: ModeAware, ratings: Ratings) -> None:
        default = ImplicitFactors() if ratings.implicit else Factors()
        recommender = settings.recommender or default
        self.shifts = mode_shifts(ratings)
        level = leveled(ratings, self.shifts)
        fallback = (Popularity() if ratings.implicit else Bias()).fit(level)
        super().__init__(name_of(recommender), ratings, fallback)
        self.pooling = settings.pooling
        self.pooled = recommender.fit(level)
        self.own: dict[int, tuple[Ratings, Scorer]] = {}
        if self.pooling < 1 and len(ratings.mode_ids) > 1:
            for mode in np.unique(ratings.modes).tolist():
                self.own[mode] = (part := in_mode(ratings, mode)), recommender.fit(part)
        self._level = level

    @cached_property
    def inference(self) -> ModeInference:
        return ModeInference(self.ratings)

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        return self.clip(self.pooled.score(histories, who, items))

    def score_all(self, histories: Histories) -> Floats:
        return score_all(self.pooled, histories, len(self.ratings.item_ids))

    def everyone(self) -> Histories:
        return super().everyone()._replace(rated=self._level.by_user)

    def infer_mode(self, history: History) -> dict[str, float]:
        """The probability of each mode, from the visitor's last few ratings."""
        if isinstance(history, Mapping):
            history = dict(list(history.items())[-MOST_RATINGS:])
        _, items, values = self.history_of(history).rated
        probabilities = self.inference.probabilities(items, values).tolist()
        return dict(zip(self.ratings.mode_ids, probabilities, strict=True))

    def recommend(
        self, history: History | Mapping[str, Any], n: int = 10, mode: str | None = None
    ) -> list[Recommendation]:
        """`history` is {item: rating} in this mode, {mode: {item: rating}}, or a user's id.

        With no `mode`, {item: rating} is taken to be in its likeliest one; the others get the
        list for all modes.
        """
        values = history.values() if isinstance(history, Mapping) else ()
        by_mode = any(isinstance(value, Mapping) for value in values)
        fitted_user = isinstance(history, str | int | np.integer)
        if mode is None and not by_mode and not fitted_user and len(self.ratings.mode_ids) > 1:
            likelihood = self.infer_mode(history)
            mode = max(likelihood, key=likelihood.__getitem__)
        number = UNKNOWN if mode is None else self._number(mode)
        if fitted_user:
            user = self.ratings.user_ids.find([history])
            pooled = Histories.of(self._level, user)
            own = Histories.of(self.own[number][0], user) if number in self.own else pooled
        elif by_mode and isinstance(history, Mapping):
            parts: dict[int, Any] = {self._number(name): rated for name, rated in history.items()}
            pooled, own = self._pool(parts), self.history_of(parts.get(number, {}))
        else:
            own = self.history_of(history)
            shift = 0.0 if mode is None else self.shifts[number]
            pooled = own._replace(rated=own.rated._replace(values=own.rated.values - shift))
        view = self if mode is None else _InMode(self, number, own)
        return view.listed_for(pooled, n)

    def _number(self, mode: object) -> int:
        number = self.ratings.mode_ids.numbers.get(as_text(mode))
        if number is None:
            raise InputError(f"There is no mode {mode!r}, only {list(self.ratings.mode_ids)}.")
        return number

    def _pool(self, parts: Mapping[int, Mapping[Any, float]]) -> Histories:
        leveled_ratings: dict[str, list[float]] = {}
        for mode, rated in parts.items():
            shift = float(self.shifts[mode])
            for item, value in rated.items():
                leveled_ratings.setdefault(as_text(item), []).append(value - shift)
        return self.history_of({item: sum(v) / len(v) for item, v in leveled_ratings.items()})


class _InMode(Model):
    """The model for one mode, and for the people whose ratings in that mode are `own`."""

    def __init__(self, model: ModeAwareModel, mode: int, own: Histories) -> None:
        super().__init__(model.name, model.ratings, model.fallback)
        self.model, self.mode, self.own = model, mode, own

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        return self.clip(self.score_all(histories)[who, items])

    def score_all(self, histories: Histories) -> Floats:
        pooled = self.model.score_all(histories) + float(self.model.shifts[self.mode])
        if self.mode not in self.model.own:
            return pooled
        own = score_all(self.model.own[self.mode][1], self.own, pooled.shape[1])
        if self.ratings.implicit:
            pooled, own = comparable(pooled), comparable(own)
        return blend(pooled, own, self.model.pooling)
