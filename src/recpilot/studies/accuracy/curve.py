"""The learning curve: its trials, their gains with intervals, and who gains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.csr import CSR
from recpilot.data.periods import mostly_dated
from recpilot.evaluation.evaluator import Evaluation, Evaluator
from recpilot.evaluation.splits import LEAST_USERS, Split, TemporalSplitter, shuffled_places
from recpilot.frozen import Frozen
from recpilot.recommenders.protocol import Histories
from recpilot.running.runner import Batch, Key, Outcome, Runner
from recpilot.stats.intervals import Interval, paired_gains, variance_between_draws
from recpilot.studies.design import HoldoutDesign

_LENGTHS = np.array([1, 3, 5, 10, 20, 40, 80])
_GROUPS = "niche", "middle", "popular"
_MOST_SIZES = 10
_SMALL_POOL_DRAWS = 3


class Point(Frozen):
    """The gain at a number of users, of ratings in a history, or in a named group of items."""

    at: int | str
    gain: Interval


class ModelScore(Frozen):
    name: str
    baseline: bool
    score: float
    gain: Interval | None  # of a candidate, over the best baseline
    figures: dict[str, float]


class Comparison(Frozen):
    """The best CF against the best baseline, both chosen on validation data."""

    measure: str
    baseline: str
    model: str
    gain: Interval
    tested_users: int
    models: list[ModelScore]
    placement: str | None = None  # where it describes one of the placements study


@dataclass(frozen=True)
class LearningCurve:
    points: list[Point]
    covariance: Floats
    comparison: Comparison  # at the largest size
    outcomes: list[list[Outcome]]  # by size, then by draw

    @property
    def sizes(self) -> list[int]:
        return [int(point.at) for point in self.points]

    def pair(self, place: int) -> Floats:
        """Each user's score with the baseline, and with CF. Draws are averaged first."""
        scores: Floats = np.mean([outcome["pair"] for outcome in self.outcomes[place]], axis=0)
        return scores


def pool_sizes(users: int) -> list[int]:
    """Halvings of the data. Very large data then drops by quarters, to reach small pools."""
    sizes = [float(users)]
    while (smaller := sizes[-1] / (2 if len(sizes) < _MOST_SIZES - 3 else 4)) >= LEAST_USERS:
        sizes.append(smaller)
    return sorted(round(size) for size in sizes)


def pool_trials(design: HoldoutDesign, sizes: Sequence[int], details: bool = False) -> Batch:
    """The largest first. Small pools differ most from each other, and cost least to repeat."""
    keys = [
        (size, draw)
        for size in reversed(sizes)
        for draw in range(max(design.draws, _SMALL_POOL_DRAWS * (8 * size <= sizes[-1])))
    ]
    return Batch(pool_trial, (design, details), keys)


def pool_trial(shared: tuple[HoldoutDesign, bool], key: Key, rng: np.random.Generator) -> Outcome:
    """The key is (users in the pool, draw). Nothing fitted or tuned sees past the pool."""
    (design, details), (size, draw) = shared, key
    whole = size >= design.user_count
    splitter = design.splitter(draw, None if whole else size)
    found = design.evaluator.evaluate(design.ratings, splitter, rng, everyone=whole)
    assert found is not None
    outcome = _outcome(found)
    if whole and details:
        outcome |= by_history(found, rng) | by_popularity(found)
    return outcome


def time_trial(shared: tuple[HoldoutDesign, float], key: Key, rng: np.random.Generator) -> Outcome:
    design, share = shared
    if not mostly_dated(design.ratings, design.users):
        return {}
    splitter = TemporalSplitter(share, design.settings.test_users)
    found = design.evaluator.evaluate(design.ratings, splitter, rng)
    return _outcome(found) if found else {}


def _outcome(found: Evaluation[Any]) -> Outcome:
    (_, scores), *others = found.scores.items()
    split, actual = found.split, found.split.test.values
    return {
        "winners": np.array(found.winners),
        "pair": np.array([scores[place] for place in found.winners]),
        "scores": np.array(list(scores.values())),
        "variance": split.means((actual - split.means(actual).mean()) ** 2).mean(),
    } | {f"figure {name}": np.array([np.mean(s) for s in of.values()]) for name, of in others}


def curve_of(batch: Batch, outcomes: list[Outcome]) -> LearningCurve:
    """From trials whose keys start with a size."""
    by_size: dict[int, list[Outcome]] = {}
    for (size, *_), outcome in zip(batch.keys, outcomes, strict=True):
        by_size.setdefault(size, []).append(outcome)
    sizes = sorted(by_size)
    return _summarize(batch.shared[0].evaluator, sizes, [by_size[size] for size in sizes])


def gain_with_all_users(design: HoldoutDesign, runner: Runner, stage: str) -> Interval:
    batch = pool_trials(design, [design.user_count])
    return curve_of(batch, runner.run(stage, *batch)).comparison.gain


def _summarize(
    evaluator: Evaluator[Any], sizes: Sequence[int], outcomes: list[list[Outcome]]
) -> LearningCurve:
    """The intervals hold at once for every size, and for every candidate at the largest."""
    candidates, whole = evaluator.places("cf"), outcomes[-1]
    pairs = [np.array([outcome["pair"] for outcome in draws]) for draws in outcomes]
    scores = np.mean([outcome["scores"] for outcome in whole], axis=0)
    baseline = [pair[:, 0].mean(axis=0) for pair in pairs]
    model = [pair[:, 1].mean(axis=0) for pair in pairs]
    between = [variance_between_draws(pair[:, 0] - pair[:, 1]) for pair in pairs]
    rivals = np.array([outcome["scores"][candidates] for outcome in whole]).swapaxes(0, 1)
    between += [variance_between_draws(pairs[-1][:, 0] - rival) for rival in rivals]
    gains, covariance = paired_gains(
        np.column_stack(baseline + baseline[-1:] * len(candidates)),
        np.column_stack([*model, *scores[candidates]]),
        evaluator.metric.higher_is_better,
        np.array(between),
    )
    count = len(sizes)
    own_gains = dict(zip(candidates, gains[count:], strict=True))
    figures = {
        key.removeprefix("figure "): np.mean([outcome[key] for outcome in whole], axis=0)
        for key in whole[0]
        if key.startswith("figure ")
    }
    winners = [int(np.bincount(s).argmax()) for s in np.array([o["winners"] for o in whole]).T]
    comparison = Comparison(
        measure=evaluator.metric.name,
        baseline=evaluator.models[winners[0]].id,
        model=evaluator.models[winners[1]].id,
        gain=gains[count - 1],
        tested_users=scores.shape[1],
        models=[
            ModelScore(
                name=spec.id,
                baseline=spec.role == "baseline",
                score=scores[place].mean(),
                gain=own_gains.get(place),
                figures={figure: values[place] for figure, values in figures.items()},
            )
            for place, spec in enumerate(evaluator.models)
        ],
    )
    points = [Point(at=size, gain=gain) for size, gain in zip(sizes, gains, strict=False)]
    return LearningCurve(points, covariance[:count, :count], comparison, outcomes)


def by_history(found: Evaluation[Any], rng: np.random.Generator) -> Outcome:
    """Cut the same users' histories short. Comparing light with heavy users would confound."""
    split = found.split
    available = split.histories.rated.lengths
    lengths = _LENGTHS[np.median(available) >= _LENGTHS]
    people = np.flatnonzero(available >= lengths[-1])
    rated = split.histories.rated.take(people)
    places = np.tile(shuffled_places(rated, rng), len(lengths))
    # One call for all lengths, so that a model works out its similarities once.
    copies = np.tile(people, len(lengths))
    full = split.histories.rated.take(copies)
    kept = places < np.repeat(lengths, len(rated.columns))
    short = CSR.gather(full.rows[kept], full.columns[kept], full.values[kept], len(copies))
    test = split.test.take(copies)
    histories = Histories(short, split.histories.users[copies])
    times = split.test._replace(values=split.times).take(copies).values
    cut = Split(split.train, histories, test, np.zeros(len(times), np.int32), times)
    scores = [test.sums(found.fitted[place](cut).parts) for place in found.winners]
    return {"history lengths": lengths, "by history": np.reshape(scores, (2, len(lengths), -1))}


def by_popularity(found: Evaluation[Any]) -> Outcome:
    """Three groups of items that each hold a third of the test ratings."""
    split, pair = found.split, [found.predictions[place].parts for place in found.winners]
    counts = split.train.by_item.lengths[split.test.columns]
    groups = np.searchsorted(np.quantile(counts, [1 / 3, 2 / 3]), counts)
    scores = [[split.test.sums(parts * (groups == g)) for g in range(3)] for parts in pair]
    return {"by popularity": np.array(scores)}


def who_gains(outcomes: list[Outcome], higher_is_better: bool) -> dict[str, list[Point]]:
    def points(key: str, labels: Sequence[int | str]) -> list[Point]:
        baseline, model = np.mean([outcome[key] for outcome in outcomes], axis=0)
        gains = paired_gains(baseline.T, model.T, higher_is_better).intervals
        # A ratio to a baseline that scores next to nothing says nothing.
        return [
            Point(at=label, gain=gain)
            for label, gain, scores in zip(labels, gains, baseline, strict=True)
            if np.count_nonzero(scores) >= 10
        ]

    return {
        "by_history": points("by history", outcomes[0]["history lengths"].tolist()),
        "by_popularity": points("by popularity", _GROUPS),
    }
