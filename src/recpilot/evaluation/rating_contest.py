"""Who predicts hidden ratings best?"""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from recpilot.arrays import Bools, Floats
from recpilot.data.ids import UNKNOWN
from recpilot.data.periods import spans_time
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
_SLOPES = Bias(slopes=True)
_PRIOR = np.array([0.7, 0.7, 0, 0, 0, 0.7])  # logistic bias, slopes, three drifts, the model
_DRIFTS = _PRIOR == 0
_CANDIDATES: tuple[Recommender, ...] = UserKNN(), ItemKNN(), Factors()


@dataclass(frozen=True)
class RatingEntrant:
    """prediction = calibration(Bias + Σ weight × term).

    The last term is the model's prediction − Bias. The others refine Bias, and know no taste.
    """

    recommender: Recommender
    weights: Floats
    calibration: Calibration
    validated: Floats  # the predictions of the validation ratings
    merits: Floats

    @classmethod
    def tune(cls, recommender: Recommender, validation: Holdout, refine: bool) -> Self:
        ratings, actual = validation.known, validation.hidden.values
        bias, terms, _ = _terms(ratings, recommender.fit(ratings), validation)
        weights = np.eye(len(_PRIOR))[-1]
        if refine:
            # Refined bias has its slopes as a refinement, and must not count them twice.
            used = np.arange(len(_PRIOR) - (recommender is _SLOPES))
            weights = np.zeros(len(_PRIOR))
            weights[used] = weights_of(terms[:, used], actual - bias, _PRIOR[used])
        calibration = Calibration.fit(bias + terms @ weights, actual, ratings.scale)
        predicted = calibration(bias + terms @ weights)
        errors = validation.means(np.abs(predicted - actual))
        return cls(recommender, weights, calibration, predicted, -errors)

    def combine(self, bias: Floats, terms: Floats) -> Floats:
        return self.calibration(bias + terms @ self.weights)

    def refit(self, ratings: Ratings) -> "FittedEntrant":
        return FittedEntrant(self, ratings, self.recommender.fit(ratings))


@dataclass(frozen=True)
class FittedEntrant:
    tuning: RatingEntrant
    ratings: Ratings
    scorer: Scorer

    def predict(self, holdout: Holdout) -> tuple[Floats, Bools]:
        """The predictions, and where the model on trial had no opinion."""
        bias, terms, silent = _terms(self.ratings, self.scorer, holdout)
        return self.tuning.combine(bias, terms), silent

    def measure(self, holdout: Holdout) -> Measured:
        bias, terms, silent = _terms(self.ratings, self.scorer, holdout)
        predicted = self.tuning.combine(bias, terms)
        starts, _, actual = holdout.hidden
        figures = {
            "rank_error": float(rank_errors(starts, actual, predicted).mean()),
            "squared_error": float(holdout.means((predicted - actual) ** 2).mean()),
            "fallback_share": float(holdout.means(silent * 1.0).mean()),
        }
        if self.ratings.derived(spans_time):
            errors = np.abs(self.tuning.combine(bias, terms * ~_DRIFTS) - actual)
            figures["error_without_dates"] = float(holdout.means(errors).mean())
        counts = holdout.hidden.lengths[holdout.hidden.rows]
        return Measured(np.abs(predicted - actual) / counts, figures)


def _terms(ratings: Ratings, scorer: Scorer, holdout: Holdout) -> tuple[Floats, Floats, Bools]:
    who, items = holdout.hidden.rows, holdout.hidden.columns
    known = items != UNKNOWN

    def term(scorer: Scorer, bias: Floats) -> Floats:
        scores: Floats = np.full(len(items), np.nan)
        scores[known] = scorer.score(holdout.histories, who[known], items[known])
        scores = np.clip(scores, *ratings.scale) - bias
        return scores

    if ratings not in holdout.shared:
        bias = Bias().fit(ratings).score(holdout.histories, who, items)
        curved = [term(model.fit(ratings), bias) for model in (LogisticBias(), _SLOPES)]
        holdout.shared[ratings] = np.column_stack([bias, *curved, drifts(ratings, holdout)])
    bias, refinements = holdout.shared[ratings][:, 0], holdout.shared[ratings][:, 1:]
    own = term(scorer, bias)
    return bias, np.nan_to_num(np.column_stack([refinements, own])), np.isnan(own)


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
        entrants = [tune(model, validation, refine=False) for model in _SIMPLE]
        entrants += [tune(model, validation, refine=True) for model in (_SLOPES, *_CANDIDATES)]
        entrants += [tune(model, validation, refine=False) for model in self.own]
        return Lineup(entrants, len(_SIMPLE) + 1, margin=2)
