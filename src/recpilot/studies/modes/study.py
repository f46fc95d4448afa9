"""The modes study."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from recpilot.arrays import Floats
from recpilot.data.ratings import Ratings
from recpilot.errors import UnsuitableDataError
from recpilot.running.runner import Runner
from recpilot.stats.intervals import Interval, band, relative_gains
from recpilot.stats.paired import paired_gains, variance_between_draws
from recpilot.stats.verdicts import helps
from recpilot.studies.controls import PositiveControl
from recpilot.studies.design import HoldoutDesign, HoldoutSettings
from recpilot.studies.modes.figures import ModesArm, ModesFigures
from recpilot.studies.modes.inference import measure_inference
from recpilot.studies.modes.trials import modes_trial
from recpilot.studies.study import Context

MOST_MODES = 200


class ModesSettings(HoldoutSettings):
    last_ratings: int = Field(
        5, ge=1, le=50, description="Ratings of a visitor from which their mode is inferred"
    )
    details: bool = Field(True, description="Also test mode inference, and find what is needed")


class _Scores(NamedTuple):
    users: Floats  # a row a user; pool, separate, blend
    gains: list[Interval]  # of separate and of blend
    pooling: float
    fallback_share: float


def run(ratings: Ratings, context: Context, settings: ModesSettings) -> ModesFigures:
    if len(ratings.mode_ids) < 2:
        raise UnsuitableDataError("one_mode")
    if len(ratings.mode_ids) > MOST_MODES:
        raise UnsuitableDataError("many_modes", found=len(ratings.mode_ids), limit=MOST_MODES)
    target, runner = context.target, context.runner
    design = HoldoutDesign.of(ratings, settings, runner.seed, context.recommenders)
    real = _scores(design, runner, "Modes")
    shuffled = _scores(design, runner, "Modes: shuffled labels", shuffled=True)
    effects = _mode_effects(real.users, shuffled.users, design.evaluator.metric.higher_is_better)
    separate, blend = (
        ModesArm(gain=gain, shuffled_gain=placebo, mode_effect=effect)
        for gain, placebo, effect in zip(real.gains, shuffled.gains, effects, strict=True)
    )

    def detect(planted: Ratings, stage: str) -> Interval:
        return _larger(_scores(design.repeated(planted), runner, stage).gains)

    positive = PositiveControl(ratings, detect, "Modes", runner.seed, target, mode_effect=1)
    best = _larger(real.gains)
    control = None if helps(best, target) else positive.run()
    unsettled = control and (max(gain.high for gain in real.gains) >= target or not control.passed)
    needs = inference = None
    if settings.details:
        needs = positive.needs(best, control) if control and unsettled else None
        inference = measure_inference(ratings, settings.last_ratings, runner)
    return ModesFigures(
        target=target,
        measure=design.evaluator.metric.name,
        separate=separate,
        blend=blend,
        learned_pooling=real.pooling,
        fallback_share=real.fallback_share,
        tested_users=len(design.users),
        control=control,
        needs=needs,
        inference=inference,
        user_scores=sorted(map(tuple, real.users.round(5).tolist())),
    )


def _larger(gains: list[Interval]) -> Interval:
    return max(gains, key=lambda gain: gain.estimate)


def _scores(design: HoldoutDesign, runner: Runner, stage: str, shuffled: bool = False) -> _Scores:
    keys = [(int(shuffled), draw) for draw in range(design.draws)]
    outcomes = runner.run(stage, modes_trial, design, keys)
    scores, pooling, fallback = (
        np.mean([outcome[key] for outcome in outcomes], axis=0)
        for key in ("scores", "pooling", "fallback")
    )
    draws = np.array([outcome["scores"] for outcome in outcomes])
    between = np.array([variance_between_draws(draws[:, 0] - draws[:, arm]) for arm in (1, 2)])
    gains = paired_gains(
        scores[[0, 0]].T, scores[1:].T, design.evaluator.metric.higher_is_better, between
    )
    return _Scores(scores.T, gains.intervals, float(pooling), float(fallback))


def _mode_effects(real: Floats, shuffled: Floats, higher_is_better: bool) -> list[Interval]:
    """Each arm's gain less its gain under shuffled labels, paired over users."""
    both = np.hstack([real, shuffled])
    gains, covariance = relative_gains(both[:, [0, 0, 3, 3]], both[:, [1, 2, 4, 5]])
    contrast = np.array([[1, 0, -1, 0], [0, 1, 0, -1]]) * (-1 if higher_is_better else 1)
    return band(contrast @ gains, contrast @ covariance @ contrast.T, len(real))
