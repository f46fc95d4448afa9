"""From the verdicts to the decision."""

from typing import Literal

from recpilot.frozen import Frozen
from recpilot.stats.rounding import roughly
from recpilot.stats.verdicts import helps
from recpilot.studies.accuracy.result import AccuracyResult
from recpilot.studies.evidence import TIME_BOUND, Needs
from recpilot.studies.modes.result import ModesResult
from recpilot.studies.shopping.result import ShoppingResult
from recpilot.studies.study_result import Skipped


class Advice(Frozen):
    decision: Literal[
        "build", "personal_lists", "strip_only", "wait", "assess_lists", "do_not_build", "collect"
    ]
    headline: str
    next_step: str


def _apart(modes: object) -> bool:
    return isinstance(modes, ModesResult) and modes.verdict in ("separate", "blend")


def in_light_of(accuracy: AccuracyResult | Skipped, modes: object) -> AccuracyResult | Skipped:
    """The accuracy study pools the modes, so tastes that differ between them can cancel out."""
    if not _apart(modes) or isinstance(accuracy, Skipped):
        return accuracy
    if accuracy.verdict != "helps" and accuracy.reason not in TIME_BOUND:
        update = {"verdict": "cannot_tell", "reason": _POOLED, "needs": None, "forecast": None}
        return accuracy.model_copy(update=update)
    return accuracy


def advise(
    accuracy: AccuracyResult | Skipped,
    shopping: ShoppingResult | Skipped | None,
    modes: ModesResult | Skipped | None = None,
) -> Advice:
    """The first rule that fits."""
    store = shopping if isinstance(shopping, ShoppingResult) else None
    if isinstance(accuracy, AccuracyResult) and accuracy.verdict == "helps":
        return _when_accurate(accuracy, store, _apart(modes))
    if store and store.verdict == "helps":
        return Advice(
            decision="strip_only",
            headline="Build the similar-products strip only.",
            next_step=f"Use {store.strip}, and confirm it with a live test.",
        )
    if isinstance(accuracy, Skipped):
        return Advice(decision="collect", headline="Collect more data.", next_step=accuracy.skipped)
    baseline = f"go by {IN_PLAIN_WORDS[accuracy.baseline]}"
    if users := accuracy.forecast and accuracy.forecast.reaches_target_at:
        return Advice(
            decision="wait",
            headline=f"Wait until about {roughly(users):,} users.",
            next_step=f"Until then, {baseline}.",
        )
    lists_help = accuracy.lists and helps(accuracy.lists.gain, accuracy.target)
    if accuracy.verdict == "no_gain" and lists_help:
        return Advice(
            decision="assess_lists",
            headline="Don't build it to predict ratings, but test it for lists.",
            next_step="Taste shows in what people choose, more than in how they rate it. Assess "
            f"the data again with --feedback implicit. To predict ratings, {baseline}.",
        )
    if accuracy.verdict == "no_gain":
        return Advice(
            decision="do_not_build", headline="Don't build it.", next_step=f"Instead, {baseline}."
        )
    wanted = describe_needs(accuracy.needs) if accuracy.needs else _UNSETTLED
    if accuracy.reason == _POOLED:
        wanted = "First assess the rows of each mode alone: that may settle it."
    return Advice(
        decision="collect",
        headline="Collect more data.",
        next_step=f"{wanted} Meanwhile, {baseline}.",
    )


_POOLED = "This test pools the modes, and they differ, so it may understate the gain."
_UNSETTLED = "A live test against the baseline, or a longer stretch of data, would settle it."
_ADJUSTED = "each item's average rating, adjusted for how the user rates"
IN_PLAIN_WORDS = {
    "item average": "each item's average rating",
    "bias": _ADJUSTED,
    "refined bias": _ADJUSTED,
    "popularity": "the most popular items",
    "recent popularity": "what has been popular lately",
}


def _when_accurate(accuracy: AccuracyResult, store: ShoppingResult | None, apart: bool) -> Advice:
    start = f"Start with the method that did best here ({accuracy.model})"
    start += ", and keep the search modes apart." if apart else "."
    if store and store.verdict == "helps":
        return Advice(
            decision="build",
            headline="Build it, and confirm with a live test.",
            next_step=f"{start} On product pages, use {store.strip}.",
        )
    if store and store.verdict == "no_gain":
        pages = f"On product pages, use the winning simple store: {store.rival}."
    else:
        pages = "The effect on browsing is unknown."
    return Advice(
        decision="personal_lists",
        headline="Worth it for personal lists.",
        next_step=f"{start} Confirm it with a live test. {pages}",
    )


def describe_needs(needs: Needs) -> str:
    ways = []
    if needs.users:
        ways.append(f"about {needs.users:,} users like these in all")
    if needs.ratings_per_user:
        ways.append(f"about {needs.ratings_per_user:,} items from each present user")
    if ways:
        return f"It would probably take {', or '.join(ways)}."
    amount = f"More than {needs.tried} times the data" if (needs.tried or 0) > 1 else "More data"
    return f"{amount} is needed: more items from each user, or more items to choose from."
