"""Who predicts hidden ratings best?"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from recpilot.arrays import Bools, Floats
from recpilot.data.ids import UNKNOWN
from recpilot.data.ratings import Ratings
from recpilot.evaluation.calibration import Calibration, weights_of
from recpilot.evaluation.contest import Lineup, Measured
from recpilot.evaluation.fashion import drifts
from recpilot.evaluation.holdout import Holdout
from recpilot.evaluation.rank_error import rank_errors
from recpilot.recommenders.bias import Bias
from recpilot.recommenders.factors import Factors
from recpilot.recommenders.item_average import ItemAverage
from recpilot.recommenders.item_knn import ItemKNN
from recpilot.recommenders.logistic_bias import LogisticBias
from recpilot.recommenders.protocol import Recommender, Scorer, name_of
from recpilot.recommenders.user_knn import UserKNN

_SIMPLE = ItemAverage(), Bias()
_REFINED = LogisticBias(), Bias(slopes=True)
_CANDIDATES: tuple[Recommender, ...] = UserKNN(), ItemKNN(), Factors()


@dataclass(frozen=True)
class RatingEntrant:
    """prediction = calibration(Bias + Σ weight × (a model's prediction − Bias) + drifts).

    A model that is not weighed stands alone: its weight is 1, and the drifts' are 0.
    """

    recommenders: tuple[Recommender, ...]  # the last is the one on trial
    ratings: Ratings
    scorers: tuple[Scorer, ...]
    weights: Floats
    calibration: Calibration
    validated: Floats  # the predictions of the validation ratings
    merits: Floats

    @classmethod
    def tune(cls, recommenders: tuple[Recommender, ...], validation: Holdout, weigh: bool) -> Self:
        ratings, actual = validation.known, validation.hidden.values
        scorers = tuple(recommender.fit(ratings) for recommender in recommenders)
        bias, terms, _ = _terms(ratings, scorers, validation)
        weights = 1.0 * (np.arange(terms.shape[1]) < len(scorers))
        if weigh:
            weights = weights_of(terms, actual - bias, 0.7 * weights)
        calibration = Calibration.fit(bias + terms @ weights, actual, ratings.scale)
        predicted = calibration(bias + terms @ weights)
        errors = validation.means(np.abs(predicted - actual))
        return cls(recommenders, ratings, scorers, weights, calibration, predicted, -errors)

    def refit(self, ratings: Ratings) -> Self:
        scorers = tuple(recommender.fit(ratings) for recommender in self.recommenders)
        return replace(self, ratings=ratings, scorers=scorers)

    def predict(self, holdout: Holdout) -> tuple[Floats, Bools]:
        """The predictions, and where the model on trial had no opinion."""
        bias, terms, silent = _terms(self.ratings, self.scorers, holdout)
        return self.calibration(bias + terms @ self.weights), silent

    def measure(self, holdout: Holdout) -> Measured:
        predicted, silent = self.predict(holdout)
        starts, _, actual = holdout.hidden
        figures = {
            "rank_error": float(rank_errors(starts, actual, predicted).mean()),
            "squared_error": float(holdout.means((predicted - actual) ** 2).mean()),
            "fallback_share": float(holdout.means(silent * 1.0).mean()),
        }
        counts = holdout.hidden.lengths[holdout.hidden.rows]
        return Measured(np.abs(predicted - actual) / counts, figures)


def _terms(
    ratings: Ratings, scorers: tuple[Scorer, ...], holdout: Holdout
) -> tuple[Floats, Floats, Bools]:
    who, items = holdout.hidden.rows, holdout.hidden.columns
    known = items != UNKNOWN
    bias = Bias().fit(ratings).score(holdout.histories, who, items)
    terms = np.full((len(items), len(scorers)), np.nan)
    for place, scorer in enumerate(scorers):
        scores = scorer.score(holdout.histories, who[known], items[known])
        terms[known, place] = np.clip(scores, *ratings.scale) - bias[known]
    return bias, np.hstack([np.nan_to_num(terms), drifts(ratings, holdout)]), np.isnan(terms[:, -1])


@dataclass(frozen=True)
class RatingContest:
    """Built-in CF adds taste to the strongest baseline. The team's own models stand as they are."""

    own: tuple[Recommender, ...] = ()
    measure: ClassVar[str] = "MAD"
    higher_is_better: ClassVar[bool] = False

    @property
    def names(self) -> tuple[list[str], list[str]]:
        return [*map(name_of, _SIMPLE), "refined bias"], [
            name_of(r) for r in (*_CANDIDATES, *self.own)
        ]

    def tune(self, validation: Holdout) -> Lineup[RatingEntrant]:
        tune = RatingEntrant.tune
        entrants = [tune((model,), validation, weigh=False) for model in _SIMPLE]
        entrants += [tune(_REFINED, validation, weigh=True)]
        entrants += [tune((*_REFINED, model), validation, weigh=True) for model in _CANDIDATES]
        entrants += [tune((model,), validation, weigh=False) for model in self.own]
        return Lineup(entrants, len(_SIMPLE) + 1, margin=2)
