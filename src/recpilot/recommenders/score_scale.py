"""Predicted ratings from a model whose scores only rank items."""

from typing import NamedTuple

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.ratings import Ratings
from recpilot.recommenders.bias import Bias
from recpilot.recommenders.lists import blocks, score_all
from recpilot.recommenders.protocol import Histories, Scorer
from recpilot.seeds import stream

_PROBE_USERS, _PROBE_SHARE = 1000, 0.1
_TOO_FAR = 2  # standard deviations; guessing ratings at random errs by about 1.1


class Probe(NamedTuple):
    """A few of the fitted ratings, set aside."""

    known: Ratings
    histories: Histories
    who: Ints
    items: Ints
    actual: Floats

    @classmethod
    def of(cls, ratings: Ratings, seed: int, most_users: int = _PROBE_USERS) -> "Probe":
        rng, rated = stream(seed, "probe"), ratings.by_user
        users = rng.permutation(np.flatnonzero(rated.lengths > 1))[:most_users]
        aside = np.isin(rated.rows, users) & (rng.random(len(rated.columns)) < _PROBE_SHARE)
        aside[:1] = False  # something must be left to fit
        people, who = np.unique(rated.rows[aside], return_inverse=True)
        known = ratings.take(~aside[ratings.pairs])
        histories = Histories.of(known, people)
        return cls(known, histories, who, rated.columns[aside], rated.values[aside])

    def resembles(self, scores: Floats) -> bool:
        """Whether `scores` could be predictions of the ratings, however poor."""
        errors = np.abs(scores - self.actual)[~np.isnan(scores)]
        return not len(errors) or bool(errors.mean() <= _TOO_FAR * self.known.values.std())


class ScoreScale(NamedTuple):
    """rating = Bias + level + slope × how far the score stands out among the person's scores."""

    level: float
    slope: float

    @classmethod
    def learn(cls, scorer: Scorer, probe: Probe) -> "ScoreScale":
        """`scorer` was fitted on `probe.known`, so it has not seen the ratings that it meets."""
        bias, standing = _terms(scorer, probe.known, probe.histories, probe.who, probe.items)
        given = ~np.isnan(standing)
        design = np.column_stack([np.ones(given.sum()), standing[given]])
        # As if 50 more ratings had shown no effect, so that a tiny probe changes little.
        gram = design.T @ design + 50 * np.eye(2)
        level, slope = np.linalg.solve(gram, design.T @ (probe.actual - bias)[given]).tolist()
        return cls(level, slope) if slope > 0 else cls(0, 0)

    def predict(
        self, scorer: Scorer, ratings: Ratings, histories: Histories, who: Ints, items: Ints
    ) -> Floats:
        bias, standing = _terms(scorer, ratings, histories, who, items)
        return np.clip(bias + self.level + self.slope * standing, *ratings.scale)


def _terms(
    scorer: Scorer, ratings: Ratings, histories: Histories, who: Ints, items: Ints
) -> tuple[Floats, Floats]:
    width, standing = len(ratings.item_ids), np.empty(len(who))
    for block, part in blocks(histories, width):
        scores = score_all(scorer, part, width)
        count = np.maximum(np.count_nonzero(~np.isnan(scores), axis=1), 1)
        scores -= (np.nansum(scores, axis=1) / count)[:, None]
        spread = np.maximum(np.sqrt(np.nansum(scores**2, axis=1) / count), 1e-300)
        asked = (who >= block.start) & (who < block.stop)
        rows = who[asked] - block.start
        # Such scores have long tails.
        standing[asked] = np.arcsinh(scores[rows, items[asked]] / spread[rows])
    return Bias().fit(ratings).score(histories, who, items), standing
