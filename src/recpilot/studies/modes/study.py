"""The default modes study."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.ratings import Ratings
from recpilot.errors import UnsuitableDataError
from recpilot.running.runner import Runner
from recpilot.stats.intervals import Interval, band, relative_gains
from recpilot.stats.paired import paired_gains, variance_between_draws
from recpilot.stats.verdicts import helps
from recpilot.studies.context import Context
from recpilot.studies.controls import PositiveControl
from recpilot.studies.design import Design
from recpilot.studies.evidence import TOO_THIN, TOO_WIDE
from recpilot.studies.modes.inference import measure_inference
from recpilot.studies.modes.result import Arm, ModesResult, ModesVerdict
from recpilot.studies.modes.settings import ModesSettings
from recpilot.studies.modes.trials import modes_trial

MOST_MODES = 200
_SIZE_ALONE = "Shuffled mode labels gain about as much, so the gain may not come from the modes."


class _Scores(NamedTuple):
    users: Floats  # a row a user; pool, separate, blend
    gains: list[Interval]  # of separate and of blend
    pooling: float
    fallback_share: float


def run(ratings: Ratings, context: Context, settings: ModesSettings) -> ModesResult:
    if len(ratings.mode_ids) < 2:
        raise UnsuitableDataError(
            "No column says in what situation each row arose, such as browsing or searching. "
            "If one does, name it with --mode-column."
        )
    if len(ratings.mode_ids) > MOST_MODES:
        raise UnsuitableDataError(
            f"The mode column has {len(ratings.mode_ids):,} values, and the limit is {MOST_MODES}."
        )
    target, runner = context.target, context.runner
    design = Design.of(ratings, context, settings)
    real = _scores(design, runner, "Modes")
    shuffled = _scores(design, runner, "Modes: shuffled labels", shuffled=True)
    effects = _mode_effects(real.users, shuffled.users, design.contest.higher_is_better)
    separate, blend = (
        Arm(gain=gain, shuffled_gain=placebo, mode_effect=effect)
        for gain, placebo, effect in zip(real.gains, shuffled.gains, effects, strict=True)
    )

    def detect(planted: Ratings, stage: str) -> Interval:
        other = design.repeated(planted, replace(context, recommenders=()))
        return _larger(_scores(other, runner, stage).gains)

    check = PositiveControl(ratings, detect, "Modes", runner.seed, target, mode_effect=1)
    best = _larger(real.gains)
    control = None if helps(best, target) else check.run()
    verdict = decide(separate, blend, target, bool(control and control.passed))
    reason = needs = inference = None
    if verdict == "cannot_tell":
        reason = _SIZE_ALONE if not control else TOO_THIN if best.high < target else TOO_WIDE
        needs = check.needs(best, control) if control and settings.details else None
    if settings.details:
        inference = measure_inference(ratings, settings.last_ratings, runner)
    return ModesResult(
        verdict=verdict,
        reason=reason,
        target=target,
        measure=design.contest.measure,
        separate=separate,
        blend=blend,
        pooling={"pool": 1.0, "separate": 0.0}.get(verdict, real.pooling),
        learned_pooling=real.pooling,
        fallback_share=real.fallback_share,
        tested_users=len(design.users),
        control=control,
        needs=needs,
        inference=inference,
        user_scores=sorted(map(tuple, real.users.round(5).tolist())),
    )


def decide(separate: Arm, blend: Arm, target: float, control_passed: bool) -> ModesVerdict:
    """Separating is the simpler to build, so a blend must be worth the target more."""
    apart, blended = (
        helps(arm.gain, target) and arm.mode_effect.low > 0 for arm in (separate, blend)
    )
    if blended and not (apart and blend.gain.estimate - separate.gain.estimate < target):
        return "blend"
    if apart:
        return "separate"
    small = max(separate.gain.high, blend.gain.high) < target
    return "pool" if small and control_passed else "cannot_tell"


def _larger(gains: list[Interval]) -> Interval:
    return max(gains, key=lambda gain: gain.estimate)


def _scores(design: Design, runner: Runner, stage: str, shuffled: bool = False) -> _Scores:
    keys = [(int(shuffled), draw) for draw in range(design.draws)]
    outcomes = runner.run(stage, modes_trial, design, keys)
    scores, pooling, fallback = (
        np.mean([outcome[key] for outcome in outcomes], axis=0)
        for key in ("scores", "pooling", "fallback")
    )
    draws = np.array([outcome["scores"] for outcome in outcomes])
    luck = np.array([variance_between_draws(draws[:, 0] - draws[:, arm]) for arm in (1, 2)])
    gains = paired_gains(scores[[0, 0]].T, scores[1:].T, design.contest.higher_is_better, luck)
    return _Scores(scores.T, gains.intervals, float(pooling), float(fallback))


def _mode_effects(real: Floats, shuffled: Floats, higher_is_better: bool) -> list[Interval]:
    """Each arm's gain less its gain under shuffled labels, paired over users."""
    both = np.hstack([real, shuffled])
    gains, covariance = relative_gains(both[:, [0, 0, 3, 3]], both[:, [1, 2, 4, 5]])
    contrast = np.array([[1, 0, -1, 0], [0, 1, 0, -1]]) * (-1 if higher_is_better else 1)
    return band(contrast @ gains, contrast @ covariance @ contrast.T, len(real))
