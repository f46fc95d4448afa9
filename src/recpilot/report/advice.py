"""The decision in words: a headline and a next step for each rule of `decision/advice.py`."""

from collections.abc import Callable
from typing import Any

from recpilot.decision.accuracy import AccuracyResult
from recpilot.decision.modes import ModesResult
from recpilot.decision.results import Advice, Result
from recpilot.report.accuracy import about, describe_needs, plainly
from recpilot.studies.study import Skipped


def _start(result: Any) -> str:
    apart = isinstance(result.modes, ModesResult) and result.modes.apart
    start = f"Start with the method that did best here ({result.accuracy.model})"
    return start + (", and keep the search modes apart." if apart else ".")


def _baseline(result: Any) -> str:
    return f"go by {plainly(result.accuracy.baseline)}"


def _personal_lists(result: Any) -> tuple[str, str]:
    if getattr(result.shopping, "verdict", None) == "no_gain":
        pages = f"On product pages, use the winning simple store: {result.shopping.rival}."
    else:
        pages = "The effect on browsing is unknown."
    return "Worth it for personal lists.", f"{_start(result)} Confirm it with a live test. {pages}"


def _collect(result: Any) -> tuple[str, str]:
    found: AccuracyResult | Skipped = result.accuracy
    if isinstance(found, Skipped):
        return "Collect more data.", found.skipped
    if found.failed and found.failed.code == "pooled_modes":
        wanted = "First assess the rows of each mode alone: that may settle it."
    elif found.needs:
        wanted = describe_needs(found.needs)
    else:
        wanted = "A live test against the baseline, or a longer stretch of data, would settle it."
    return "Collect more data.", f"{wanted} Meanwhile, {_baseline(result)}."


# Each takes a `Result` of which its rule holds, so the studies that the rule names have run.
_WORDS: dict[str, Callable[[Any], tuple[str, str]]] = {
    "build": lambda result: (
        "Build it, and confirm with a live test.",
        f"{_start(result)} On product pages, use {result.shopping.strip}.",
    ),
    "personal_lists": _personal_lists,
    "strip_only": lambda result: (
        "Build the similar-products strip only.",
        f"Use {result.shopping.strip}, and confirm it with a live test.",
    ),
    "wait": lambda result: (
        f"Wait until about {about(result.accuracy.forecast.reaches_target_at)} users.",
        f"Until then, {_baseline(result)}.",
    ),
    "assess_lists": lambda result: (
        "Don't build it to predict ratings, but test it for lists.",
        "Taste shows in what people choose, more than in how they rate it. Assess the data again "
        f"with --feedback implicit. To predict ratings, {_baseline(result)}.",
    ),
    "do_not_build": lambda result: ("Don't build it.", f"Instead, {_baseline(result)}."),
    "collect": _collect,
}


def worded_advice(advice: Advice, result: Result) -> Advice:
    headline, next_step = _WORDS[advice.decision](result)
    return advice.model_copy(update={"headline": headline, "next_step": next_step})
