"""From the verdicts to the decision."""

from collections.abc import Callable

from recpilot.decision.accuracy import AccuracyResult
from recpilot.decision.results import Advice, Result
from recpilot.stats.verdicts import helps


def _says(study: object, verdict: str) -> bool:
    return getattr(study, "verdict", None) == verdict


def _will_reach_target(result: Result) -> bool:
    forecast = result.accuracy.forecast if isinstance(result.accuracy, AccuracyResult) else None
    return bool(forecast and forecast.reaches_target_at)


def _only_lists_help(result: Result) -> bool:
    found = result.accuracy
    if not isinstance(found, AccuracyResult) or found.lists is None:
        return False
    return found.verdict == "no_gain" and helps(found.lists.gain, found.target)


# The first that fits. `report/advice.py` has the words for each.
RULES: list[tuple[str, Callable[[Result], bool]]] = [
    ("build", lambda result: _says(result.accuracy, "helps") and _says(result.shopping, "helps")),
    ("personal_lists", lambda result: _says(result.accuracy, "helps")),
    ("strip_only", lambda result: _says(result.shopping, "helps")),
    ("wait", _will_reach_target),
    ("assess_lists", _only_lists_help),
    ("do_not_build", lambda result: _says(result.accuracy, "no_gain")),
    ("collect", lambda result: True),
]


def advise(result: Result) -> Advice | None:
    """None where the study that the decision rests on was not asked for."""
    if result.accuracy is None:
        return None
    return Advice(decision=next(decision for decision, fits in RULES if fits(result)))
