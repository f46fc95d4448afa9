"""The task of predicting ratings. A prediction is calibration(Bias + Σ weight × term).

The last term is the model's prediction − Bias. The others refine Bias, and know no taste.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recpilot.arrays import Bools, Floats
from recpilot.data.ids import UNKNOWN
from recpilot.data.ratings import Ratings
from recpilot.evaluation.corrections import Calibration, drifts, weights_of
from recpilot.evaluation.evaluator import Metric
from recpilot.evaluation.metrics import rank_errors
from recpilot.evaluation.splits import Split
from recpilot.recommenders.bias import Bias, LogisticBias
from recpilot.recommenders.protocol import Recommender, Scorer

SLOPES = Bias(slopes=True)
_PRIOR = np.array([0.7, 0.7, 0, 0, 0, 0.7])  # logistic bias, slopes, three drifts, the model
_DRIFTS = _PRIOR == 0


@dataclass(frozen=True)
class Refined:
    """A model that adds its taste to refined bias. Any other is only calibrated."""

    model: Recommender

    def fit(self, ratings: Ratings) -> Scorer:
        return self.model.fit(ratings)


class PredictedRatings(NamedTuple):
    """An entry a test rating."""

    values: Floats
    undated: Floats  # without what the date tells
    silent: Bools  # the model had no opinion
    parts: Floats  # of its user's MAD


class RatingTask:
    def tune(
        self, recommender: Recommender, validation: Split
    ) -> tuple[Callable[[Scorer, Split], PredictedRatings], PredictedRatings]:
        actual = validation.test.values
        bias, terms, silent = _terms(recommender.fit(validation.train), validation)
        weights = np.eye(len(_PRIOR))[-1]
        if isinstance(recommender, Refined):
            # Refined bias has its slopes as a refinement, and must not count them twice.
            used = np.arange(len(_PRIOR) - (recommender.model == SLOPES))
            weights = np.zeros(len(_PRIOR))
            weights[used] = weights_of(terms[:, used], actual - bias, _PRIOR[used])
        calibration = Calibration.fit(bias + terms @ weights, actual, validation.train.scale)

        def combine(split: Split, bias: Floats, terms: Floats, silent: Bools) -> PredictedRatings:
            values, undated = (calibration(bias + terms @ w) for w in (weights, weights * ~_DRIFTS))
            parts = np.abs(values - split.test.values) / split.test.lengths[split.test.rows]
            return PredictedRatings(values, undated, silent, parts)

        validated = combine(validation, bias, terms, silent)
        return lambda scorer, split: combine(split, *_terms(scorer, split)), validated


def _terms(scorer: Scorer, split: Split) -> tuple[Floats, Floats, Bools]:
    train, who, items = split.train, split.test.rows, split.test.columns
    known = items != UNKNOWN

    def term(scorer: Scorer, bias: Floats) -> Floats:
        scores: Floats = np.full(len(items), np.nan)
        scores[known] = scorer.score(split.histories, who[known], items[known])
        scores = np.clip(scores, *train.scale) - bias
        return scores

    if "bias" not in split.shared:
        bias = Bias().fit(train).score(split.histories, who, items)
        curved = [term(model.fit(train), bias) for model in (LogisticBias(), SLOPES)]
        split.shared["bias"] = np.column_stack([bias, *curved, drifts(split)])
    bias, refinements = split.shared["bias"][:, 0], split.shared["bias"][:, 1:]
    own = term(scorer, bias)
    return bias, np.nan_to_num(np.column_stack([refinements, own])), np.isnan(own)


def rating_metrics(timed: bool) -> list[Metric[PredictedRatings]]:
    errors: dict[str, Callable[[PredictedRatings, Split], Floats]] = {
        "MAD": lambda made, s: s.test.sums(made.parts),
        "rank_error": lambda made, s: rank_errors(s.test.starts, s.test.values, made.values),
        "squared_error": lambda made, s: s.means((made.values - s.test.values) ** 2),
        "fallback_share": lambda made, s: s.means(made.silent * 1.0),
    }
    if timed:
        errors["error_without_dates"] = lambda made, s: s.means(abs(made.undated - s.test.values))
    return [Metric(name, of, higher_is_better=False) for name, of in errors.items()]
