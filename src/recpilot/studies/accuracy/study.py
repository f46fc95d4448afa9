"""The default accuracy study."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from recpilot.data.periods import spans_time
from recpilot.data.ratings import Ratings
from recpilot.errors import UnsuitableDataError
from recpilot.recommenders.protocol import predicts_ratings
from recpilot.running.runner import Batch
from recpilot.shop.matches import like_threshold
from recpilot.stats.intervals import Interval
from recpilot.stats.paired import paired_gains
from recpilot.stats.verdicts import Verdict, helps, judge
from recpilot.studies.accuracy import outlook, who_gains
from recpilot.studies.accuracy.curve import Curve, curve_of, pool_sizes, pool_trials, run_curve
from recpilot.studies.accuracy.result import AccuracyResult, Comparison
from recpilot.studies.accuracy.settings import AccuracySettings
from recpilot.studies.accuracy.trials import Plan, time_trial
from recpilot.studies.context import Context
from recpilot.studies.controls import PositiveControl
from recpilot.studies.design import Design
from recpilot.studies.evidence import CONTRADICTED, DRIFT, FASHION, TIME_BOUND, TOO_THIN, TOO_WIDE

_RIVAL = "CF beats the baseline that validation chose, but not surely every other one."
_PASSED_OVER = (
    "One model ({}) did gain, though it was not the one picked beforehand. Try it in a live test."
)


def run(ratings: Ratings, context: Context, settings: AccuracySettings) -> AccuracyResult:
    target, runner = context.target, context.runner
    design = Design.of(ratings, context, settings)
    plan = Plan(design, settings.details, settings.future_share)
    batches = {"curve": pool_trials(plan, pool_sizes(design.user_count))}
    if spans_time(ratings):
        batches["time split"] = Batch(time_trial, plan, [(0,)])
    if settings.details and not ratings.implicit:
        rankers = tuple(own for own in context.recommenders if predicts_ratings(own) is False)
        with suppress(UnsuitableDataError):  # too few people like enough items
            likes = ratings.likes(like_threshold(ratings))
            lists = design.repeated(likes, replace(context, recommenders=rankers))
            batches["lists"] = pool_trials(Plan(lists), [lists.user_count])
    outcomes = runner.run_together("Accuracy", list(batches.values()))
    curves = {
        name: curve_of(batch, found)
        for (name, batch), found in zip(batches.items(), outcomes, strict=True)
        if found[0]
    }
    curve = curves["curve"]
    others = {name: other.comparison for name, other in curves.items()}
    gain, time_split = curve.comparison.gain, others.get("time split")

    def detect(planted: Ratings, stage: str) -> Interval:
        same = design.repeated(planted, replace(context, recommenders=()))
        return run_curve(Plan(same), [same.user_count], runner, stage).comparison.gain

    check = PositiveControl(ratings, detect, "Accuracy", runner.seed, target)
    control = None if helps(gain, target) else check.run()
    verdict = judge(gain, target, lambda: bool(control and control.passed))
    over_each = _gains_over_each_baseline(curve, design.contest.higher_is_better)
    extras: dict[str, Any] = {}
    if time_split and contradicts(verdict, gain, time_split.gain, target):
        verdict, extras["reason"] = "cannot_tell", CONTRADICTED
    elif verdict == "helps" and not all(over.low > 0 for over in over_each.values()):
        verdict, extras["reason"] = "cannot_tell", _RIVAL
    elif verdict == "helps" and _mostly_drift(curve.comparison, time_split, target):
        verdict, extras["reason"] = "cannot_tell", DRIFT
    elif control and _only_fashion(over_each, target):
        verdict, extras["reason"] = "cannot_tell", FASHION
    elif control and (better := _passed_over(curve.comparison, target)):
        verdict, extras["reason"] = "cannot_tell", _PASSED_OVER.format(better)
    elif verdict == "cannot_tell" and control:
        extras["reason"] = TOO_THIN if gain.high < target else TOO_WIDE
        extras["needs"] = check.needs(gain, control) if settings.details else None
    if settings.details:
        extras |= who_gains.summarize(curve.outcomes[-1], design.contest.higher_is_better)
    return AccuracyResult(
        **dict(curve.comparison),
        **extras,
        verdict=verdict,
        target=target,
        critical_mass=outlook.critical_mass(curve, target) if verdict == "helps" else None,
        gain_over_bias=over_each.get("bias"),
        eligible_users=design.eligible,
        twins=design.twins,
        hidden=design.hidden,
        draws=design.draws,
        curve=curve.points,
        growth=outlook.growth(curve),
        control=control,
        forecast=None if extras.get("reason") in TIME_BOUND else outlook.forecast(curve, target),
        heterogeneity=outlook.heterogeneity(curve),
        time_split=time_split,
        lists=others.get("lists"),
        user_scores=sorted(map(tuple, curve.pair(-1).T.round(5).tolist())),
    )


def contradicts(verdict: Verdict, gain: Interval, later: Interval, target: float) -> bool:
    """Whether the time split is sure of something else. A wide interval contradicts nothing."""
    if verdict == "helps":
        # New items, on which no model has an opinion, dilute any later gain somewhat.
        return later.estimate < target and later.high < max(target, gain.low / 2)
    return verdict == "no_gain" and helps(later, target)


def _mostly_drift(now: Comparison, later: Comparison | None, target: float) -> bool:
    """No baseline follows a strong drift exactly, and CF would be credited with the rest."""
    refined = [model for model in now.models if model.baseline][-1]
    undated = refined.figures.get("error_without_dates")
    if not undated or (later and helps(later.gain, target)):
        return False
    return 1 - refined.score / undated > now.gain.estimate


def _only_fashion(over_each: dict[str, Interval], target: float) -> bool:
    """The baseline knows the date and CF does not, so fashion may be hiding real taste."""
    recent = over_each.get("recent popularity")
    return recent is not None and recent.estimate < 0 and helps(over_each["popularity"], target)


def _passed_over(comparison: Comparison, target: float) -> str | None:
    """A poor choice of model must not pass for the failure of all of them."""
    gains = {m.name: m.gain.low for m in comparison.models if m.gain and helps(m.gain, target)}
    return max(gains, key=gains.__getitem__, default=None)


def _gains_over_each_baseline(curve: Curve, higher_is_better: bool) -> dict[str, Interval]:
    """An unlucky choice of baseline must not pass for a gain."""
    scores = np.mean([outcome["scores"] for outcome in curve.outcomes[-1]], axis=0)
    best = curve.pair(-1)[1][:, None]
    return {
        model.name: paired_gains(scores[place][:, None], best, higher_is_better).intervals[0]
        for place, model in enumerate(curve.comparison.models)
        if model.baseline
    }
