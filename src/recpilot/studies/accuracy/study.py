"""The accuracy study."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
from pydantic import Field

from recpilot.data.likes import like_threshold
from recpilot.data.periods import spans_time
from recpilot.data.ratings import Ratings
from recpilot.errors import UnsuitableDataError
from recpilot.recommenders.protocol import predicts_ratings
from recpilot.running.runner import Batch
from recpilot.stats.intervals import Interval
from recpilot.stats.paired import paired_gains
from recpilot.stats.verdicts import helps
from recpilot.studies.accuracy import outlook, who_gains
from recpilot.studies.accuracy.curve import (
    LearningCurve,
    curve_of,
    gain_with_all_users,
    pool_sizes,
    pool_trials,
    time_trial,
)
from recpilot.studies.accuracy.figures import AccuracyFigures
from recpilot.studies.controls import PositiveControl
from recpilot.studies.design import HoldoutDesign, HoldoutSettings
from recpilot.studies.study import Context


class AccuracySettings(HoldoutSettings):
    future_share: float = Field(
        0.2, gt=0, le=0.5, description="The latest share of the rows that the time split hides"
    )
    details: bool = Field(
        True, description="Also find who gains, what is needed, and top-n accuracy for ratings"
    )


def run(ratings: Ratings, context: Context, settings: AccuracySettings) -> AccuracyFigures:
    target, runner = context.target, context.runner
    design = HoldoutDesign.of(ratings, settings, runner.seed, context.recommenders)
    batches = {"curve": pool_trials(design, pool_sizes(design.user_count), settings.details)}
    if spans_time(ratings):
        batches["time split"] = Batch(time_trial, (design, settings.future_share), [(0,)])
    if not ratings.implicit:
        rankers = [own for own in context.recommenders if predicts_ratings(own) is False]
        with suppress(UnsuitableDataError):  # too few people like enough items
            lists = design.repeated(ratings.likes(like_threshold(ratings)), rankers)
            batches["lists"] = pool_trials(lists, [lists.user_count])

    def run_only(names: Collection[str]) -> dict[str, LearningCurve]:
        # A batch keeps its place, and so its random streams, whenever it runs.
        wanted = [b if name in names else b._replace(keys=[]) for name, b in batches.items()]
        done = zip(batches, wanted, runner.run_together("Accuracy", wanted), strict=True)
        return {name: curve_of(batch, found) for name, batch, found in done if any(found)}

    later = set() if settings.details else {"lists"} & batches.keys()
    curves = run_only(batches.keys() - later)
    if later and curves["curve"].comparison.gain.high < target:  # the advice then turns on them
        curves |= run_only(later)
    curve, others = curves["curve"], {name: other.comparison for name, other in curves.items()}
    gain, higher_is_better = curve.comparison.gain, design.evaluator.metric.higher_is_better

    def detect(planted: Ratings, stage: str) -> Interval:
        return gain_with_all_users(design.repeated(planted), runner, stage)

    positive = PositiveControl(ratings, detect, "Accuracy", runner.seed, target)
    control = None if helps(gain, target) else positive.run()
    unsettled = settings.details and control and (gain.high >= target or not control.passed)
    over_each = _gains_over_baselines(curve, higher_is_better)
    return AccuracyFigures(
        **dict(curve.comparison),
        **(who_gains.summarize(curve.outcomes[-1], higher_is_better) if settings.details else {}),
        target=target,
        critical_mass=outlook.critical_mass(curve, target),
        gain_over_bias=over_each.get("bias"),
        gains_over_baselines=over_each,
        eligible_users=design.eligible,
        twins=design.duplicates,
        hidden=design.hidden,
        draws=design.draws,
        curve=curve.points,
        growth=outlook.growth(curve),
        control=control,
        needs=positive.needs(gain, control) if control and unsettled else None,
        forecast=outlook.forecast(curve, target),
        heterogeneity=outlook.heterogeneity(curve),
        time_split=others.get("time split"),
        lists=others.get("lists"),
        user_scores=sorted(map(tuple, curve.pair(-1).T.round(5).tolist())),
    )


def _gains_over_baselines(curve: LearningCurve, higher_is_better: bool) -> dict[str, Interval]:
    scores = np.mean([outcome["scores"] for outcome in curve.outcomes[-1]], axis=0)
    best = curve.pair(-1)[1][:, None]
    return {
        model.name: paired_gains(scores[place][:, None], best, higher_is_better).intervals[0]
        for place, model in enumerate(curve.comparison.models)
        if model.baseline
    }
