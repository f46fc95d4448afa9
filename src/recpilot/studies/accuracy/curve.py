"""Run the trials of a curve, and turn their outcomes into gains with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recpilot.arrays import Floats
from recpilot.evaluation.contest import Contest
from recpilot.running.runner import Batch, Outcome, Runner
from recpilot.stats.paired import paired_gains, variance_between_draws
from recpilot.studies.accuracy.result import Comparison, ModelScore, Point
from recpilot.studies.accuracy.trials import Plan, pool_trial
from recpilot.studies.design import LEAST_USERS

_MOST_SIZES = 10
_SMALL_POOL_DRAWS = 3


@dataclass(frozen=True)
class Curve:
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


def pool_trials(plan: Plan, sizes: Sequence[int]) -> Batch:
    """The largest first. Small pools differ most from each other, and cost least to repeat."""
    keys = [
        (size, draw)
        for size in reversed(sizes)
        for draw in range(max(plan.design.draws, _SMALL_POOL_DRAWS * (8 * size <= sizes[-1])))
    ]
    return Batch(pool_trial, plan, keys)


def curve_of(batch: Batch, outcomes: list[Outcome]) -> Curve:
    """From trials whose keys start with a size."""
    by_size: dict[int, list[Outcome]] = {}
    for (size, *_), outcome in zip(batch.keys, outcomes, strict=True):
        by_size.setdefault(size, []).append(outcome)
    sizes = sorted(by_size)
    return _summarize(batch.shared.design.contest, sizes, [by_size[size] for size in sizes])


def run_curve(plan: Plan, sizes: Sequence[int], runner: Runner, stage: str) -> Curve:
    batch = pool_trials(plan, sizes)
    return curve_of(batch, runner.run(stage, *batch))


def _summarize(contest: Contest, sizes: Sequence[int], outcomes: list[list[Outcome]]) -> Curve:
    """The intervals hold at once for every size, and for every candidate at the largest."""
    baselines, candidates = contest.names
    names, whole = [*baselines, *candidates], outcomes[-1]
    pairs = [np.array([outcome["pair"] for outcome in draws]) for draws in outcomes]
    scores = np.mean([outcome["scores"] for outcome in whole], axis=0)
    baseline = [pair[:, 0].mean(axis=0) for pair in pairs]
    model = [pair[:, 1].mean(axis=0) for pair in pairs]
    luck = [variance_between_draws(pair[:, 0] - pair[:, 1]) for pair in pairs]
    rivals = np.array([outcome["scores"][len(baselines) :] for outcome in whole]).swapaxes(0, 1)
    luck += [variance_between_draws(pairs[-1][:, 0] - rival) for rival in rivals]
    gains, covariance = paired_gains(
        np.column_stack(baseline + baseline[-1:] * len(candidates)),
        np.column_stack([*model, *scores[len(baselines) :]]),
        contest.higher_is_better,
        np.array(luck),
    )
    count = len(sizes)
    figures = {
        key.removeprefix("figure "): np.mean([outcome[key] for outcome in whole], axis=0)
        for key in whole[0]
        if key.startswith("figure ")
    }
    winners = [np.bincount(side).argmax() for side in np.array([o["winners"] for o in whole]).T]
    comparison = Comparison(
        measure=contest.measure,
        baseline=names[winners[0]],
        model=names[winners[1]],
        gain=gains[count - 1],
        tested_users=scores.shape[1],
        models=[
            ModelScore(
                name=name,
                baseline=place < len(baselines),
                score=scores[place].mean(),
                gain=None if place < len(baselines) else gains[count + place - len(baselines)],
                figures={figure: values[place] for figure, values in figures.items()},
            )
            for place, name in enumerate(names)
        ],
    )
    points = [Point(at=size, gain=gain) for size, gain in zip(sizes, gains, strict=False)]
    return Curve(points, covariance[:count, :count], comparison, outcomes)
