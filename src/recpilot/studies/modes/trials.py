"""One trial: score the same test items with the modes pooled, separated and blended."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.modes import in_mode, leveled, mode_shifts, with_shuffled_modes
from recpilot.data.ratings import Ratings
from recpilot.evaluation.corrections import Calibration, weights_of
from recpilot.evaluation.evaluator import Evaluator
from recpilot.evaluation.ranking import RankedLists, RankingTask
from recpilot.evaluation.rating import PredictedRatings
from recpilot.evaluation.splits import Split, validation
from recpilot.recommenders.bias import Offsets
from recpilot.recommenders.lists import score_all
from recpilot.recommenders.mode_aware import blend, comparable
from recpilot.recommenders.model import ListModel
from recpilot.recommenders.protocol import Histories, Recommender, Scorer
from recpilot.running.runner import Key, Outcome
from recpilot.seeds import stream
from recpilot.studies.design import HoldoutDesign

_LEAST_ROWS = 30  # for a mode to get a model of its own
_MOOD_DAMPING = 3
_POOLINGS = 1.0, 0.75, 0.5, 0.25, 0.0


def modes_trial(design: HoldoutDesign, key: Key, rng: np.random.Generator) -> Outcome:
    """The key is (labels are shuffled, draw). Both kinds of label hold out the same items."""
    shuffled, draw = key
    if shuffled:
        design = replace(design, ratings=with_shuffled_modes(design.ratings, rng))
    split = design.splitter(draw).split(design.ratings, rng)
    tuning = validation(split.train, stream(design.seed, "modes validation", draw))
    sizes = np.bincount(tuning.train.modes, minlength=len(split.train.mode_ids))
    modes = np.flatnonzero(sizes >= _LEAST_ROWS).tolist()
    if design.ratings.implicit:
        scores, pooling = _list_arms(design.evaluator, tuning, split, modes)
    else:
        predicted, pooling = predict_arms(design.evaluator, tuning, split, modes)
        scores = np.array([split.means(np.abs(arm - split.test.values)) for arm in predicted])
    fallback = 1 - np.isin(split.modes, modes).mean()
    return {"scores": scores, "pooling": np.array(pooling), "fallback": np.array(fallback)}


def predict_arms(
    evaluator: Evaluator[PredictedRatings], tuning: Split, split: Split, modes: list[int]
) -> tuple[Floats, float]:
    """The three arms' predictions, and the blend's pooling."""
    tuned, tested = _pooled(evaluator, tuning, split)
    actual = tuning.test.values
    tuned_apart, tested_apart = tuned.copy(), tested.copy()
    for mode in modes:
        here, there = tuning.modes == mode, split.modes == mode
        # A mode with a higher mean meets the ceiling sooner. That is no reason to separate.
        calibration = Calibration.fit(tuned[here], actual[here], split.train.scale)
        tuned[here], tested[there] = calibration(tuned[here]), calibration(tested[there])
        tuned_apart[here], tested_apart[there] = _best(
            evaluator,
            tuning.only(here, in_mode(tuning.train, mode)),
            split.only(there, in_mode(split.train, mode)),
        )
    step = tuned_apart - tuned
    pooling = 1 - float(np.clip(step @ (actual - tuned) / (step @ step + 1e-12), 0, 1))
    return np.array([tested, tested_apart, blend(tested, tested_apart, pooling)]), pooling


def _pooled(
    evaluator: Evaluator[PredictedRatings], tuning: Split, split: Split
) -> tuple[Floats, Floats]:
    """One model of all modes, which knows each mode's level and each user's mood in it."""
    shifts = mode_shifts(tuning.train)
    level = _level(tuning, shifts), _level(split, shifts)
    tuned, tested = _best(evaluator, *level)
    tuned, (moods, test_moods) = tuned + shifts[tuning.modes], map(_moods, level)
    [weight] = weights_of(moods[:, None], tuning.test.values - tuned, np.zeros(1))
    tested += shifts[split.modes] + weight * test_moods
    return tuned + weight * moods, tested.clip(*split.train.scale)


def _moods(split: Split) -> Floats:
    """How much more generous each user is in the test rating's mode. That reorders no list."""
    train, count = split.train, len(split.train.mode_ids)
    explained = train.by_user.values - train.derived(Offsets).split(train.by_user)[1]
    cells, size = train.users.astype(np.int64) * count + train.modes, len(train.user_ids) * count
    totals = np.bincount(cells, train.values - explained[train.pairs], size)
    asked = split.histories.users[split.test.rows].astype(np.int64) * count + split.modes
    moods: Floats = totals[asked] / (np.bincount(cells, minlength=size)[asked] + _MOOD_DAMPING)
    return moods


def _level(split: Split, shifts: Floats) -> Split:
    train = leveled(split.train, shifts)
    test = split.test._replace(values=split.test.values - shifts[split.modes])
    histories = Histories.of(train, split.histories.users)
    return replace(split, train=train, histories=histories, test=test)


def _best(
    evaluator: Evaluator[PredictedRatings], tuning: Split, split: Split
) -> tuple[Floats, Floats]:
    best = evaluator.select(tuning).best_cf
    return best.validated.values, best.fit(split.train)(split).values


class _BlendedLists(ListModel):
    def __init__(self, pooled: Scorer, own: Scorer, ratings: Ratings, pooling: float) -> None:
        super().__init__("blend", ratings)
        self.pooled, self.own, self.pooling = pooled, own, pooling

    def score_all(self, histories: Histories) -> Floats:
        width = len(self.ratings.item_ids)
        own = score_all(self.own, Histories.of(self.ratings, histories.users), width)
        pooled = score_all(self.pooled, histories, width)
        return blend(comparable(pooled), comparable(own), self.pooling)


@dataclass(frozen=True)
class _ListScores:
    task: RankingTask
    recommender: Recommender
    modes: list[int]

    def __call__(self, split: Split, poolings: tuple[float, ...]) -> Floats:
        """For each pooling, each user's mean nDCG over the modes in which they hid something."""
        train = split.train
        pooled = self.recommender.fit(train)
        totals, counts = np.zeros((len(poolings), split.size)), np.zeros(split.size)
        for mode in np.unique(split.modes).tolist():
            cells = split.modes == mode
            part, people = split.only(cells, train), np.unique(split.test.rows[cells])
            ratings = in_mode(train, mode) if mode in self.modes else train
            own = self.recommender.fit(ratings) if mode in self.modes else pooled
            for place, pooling in enumerate(poolings):
                scorer = _BlendedLists(pooled, own, ratings, pooling) if pooling < 1 else pooled
                parts = self.task.predict(scorer, part).parts
                totals[place, people] += part.test.sums(parts)
            counts[people] += 1
        return totals / np.maximum(counts, 1)


def _list_arms(
    evaluator: Evaluator[RankedLists], tuning: Split, split: Split, modes: list[int]
) -> tuple[Floats, float]:
    best = evaluator.select(tuning).best_cf.recommender
    scores = _ListScores(cast(RankingTask, evaluator.task), best, modes)
    pooling = _POOLINGS[int(np.argmax(scores(tuning, _POOLINGS).sum(axis=1)))]
    return scores(split, (1.0, 0.0, pooling)), pooling
