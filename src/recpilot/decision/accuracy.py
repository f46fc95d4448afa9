"""The verdict on whether collaborative filtering beats the simple alternatives."""

from collections.abc import Callable

from recpilot.decision.checks import Check, Judged, claim, judge
from recpilot.decision.modes import ModesResult
from recpilot.stats.verdicts import Verdict, helps
from recpilot.studies.accuracy.study import AccuracyFigures


class AccuracyResult(Judged, AccuracyFigures):
    verdict: Verdict


def time_split(found: AccuracyFigures, claimed: str) -> Check | None:
    """The latest data is not sure of something else. A wide interval contradicts nothing."""
    if found.time_split is None or claimed == "cannot_tell":
        return None
    later, target = found.time_split.gain, found.target
    if claimed == "helps":
        # New items, on which no model has an opinion, dilute any later gain somewhat.
        agrees = later.estimate >= target or later.high >= max(target, found.gain.low / 2)
    else:
        agrees = not helps(later, target)
    return Check.of("time_split", agrees, gain=later)


def every_baseline(found: AccuracyFigures, claimed: str) -> Check | None:
    """An unlucky choice of baseline must not pass for a gain."""
    unbeaten = [name for name, gain in found.gains_over_baselines.items() if gain.low <= 0]
    return (
        Check.of("every_baseline", not unbeaten, unbeaten=unbeaten) if claimed == "helps" else None
    )


def drift(found: AccuracyFigures, claimed: str) -> Check | None:
    """No baseline follows a strong drift exactly, and CF would be credited with the rest."""
    refined = [model for model in found.models if model.baseline][-1]
    undated = refined.figures.get("error_without_dates")
    if claimed != "helps" or not undated:
        return None
    of_dates = 1 - refined.score / undated
    confirmed = found.time_split and helps(found.time_split.gain, found.target)
    return Check.of("drift", confirmed or of_dates <= found.gain.estimate, gain_of_dates=of_dates)


def trend(found: AccuracyFigures, claimed: str) -> Check | None:
    """The baseline knows the date and CF does not, so a trend may be hiding real taste."""
    recent = found.gains_over_baselines.get("recent popularity")
    if claimed == "helps" or recent is None:
        return None
    overall = found.gains_over_baselines["popularity"]
    hidden = recent.estimate < 0 and helps(overall, found.target)
    return Check.of("trend", not hidden, over_recent=recent, over_all_time=overall)


def pooled_modes(found: AccuracyFigures, claimed: str) -> Check | None:
    """The study pools the modes, so tastes that differ between them can cancel out."""
    return None if found.modes_apart is None else Check.of("pooled_modes", not found.modes_apart)


def every_model(found: AccuracyFigures, claimed: str) -> Check | None:
    """A poor choice of model must not pass for the failure of all of them."""
    gains = {m.name: m.gain.low for m in found.models if m.gain and helps(m.gain, found.target)}
    best = max(gains, key=gains.__getitem__, default=None)
    return None if claimed == "helps" else Check.of("every_model", not gains, model=best)


def control(found: AccuracyFigures, claimed: str) -> Check | None:
    """To rule a gain out, the study must find a planted one."""
    passed = found.control and found.control.passed
    return Check.of("control", passed) if claimed == "no_gain" else None


CHECKS = [
    time_split,
    every_baseline,
    drift,
    trend,
    pooled_modes,
    every_model,
    control,
]


def decide(found: AccuracyFigures, modes: Callable[[], object]) -> AccuracyResult:
    claimed = claim(found.gain, found.target)
    if claimed != "helps" and isinstance(of_modes := modes(), ModesResult):
        found = found.model_copy(update={"modes_apart": of_modes.apart})
    result = judge(AccuracyResult, found, claimed, CHECKS)
    code = result.failed and result.failed.code
    # A figure that presumes what the checks did not grant would mislead.
    granted = {
        "critical_mass": result.verdict == "helps",
        "needs": code in ("control", "conclusive"),
        "forecast": code not in ("time_split", "drift", "trend", "pooled_modes"),
    }
    return result.model_copy(update={name: None for name in granted if not granted[name]})
