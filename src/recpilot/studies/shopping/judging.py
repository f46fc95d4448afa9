"""From savings to a verdict, and to the reason when there is none."""

from recpilot.shop.options import Sort
from recpilot.stats.intervals import Interval
from recpilot.stats.rounding import roughly
from recpilot.stats.verdicts import Verdict, evidence_needed, helps, judge

_NOISE = 0.005  # a random strip may save this much
_SETTLE = "Ratings of products picked at random, or a live test, would settle it."
_SHELVES = {
    "likes": "shelves sorted by number of likes",
    "rating": "shelves sorted by average rating",
    "popularity": "shelves sorted by popularity",
    "unsorted": "unsorted shelves",
}


def store_name(sort: Sort, strip: str) -> str:
    return f"{_SHELVES[sort]} with {strip}"


def decide(
    saving: Interval,
    placebo: Interval,
    target: float,
    *,
    filled: Interval | None,
    detected: bool | None,
    shoppers: int,
) -> tuple[Verdict, str | None]:
    """`filled` is the saving with unrated products filled in, and `detected` is whether planted
    taste was found. Each is None where that check is not part of the protocol.
    """
    if helps(placebo, _NOISE):
        return "cannot_tell", (
            "A strip of random products saves time too, so a saving need not come from the "
            "recommendations."
        )
    verdict = judge(saving, target, lambda: bool(detected))
    if verdict == "cannot_tell":
        return verdict, _why_not(saving, target, detected, shoppers)
    if filled and verdict == "helps" and filled.estimate < target:
        return "cannot_tell", (
            "The saving falls short of the target when a model fills in the products that "
            "shoppers never rated. " + _SETTLE
        )
    if filled and verdict == "no_gain" and helps(filled, target):
        return "cannot_tell", (
            "A saving appears when a model fills in the products that shoppers never rated. "
            + _SETTLE
        )
    return verdict, None


def _why_not(saving: Interval, target: float, detected: bool | None, shoppers: int) -> str:
    if saving.high >= target:
        needed = roughly(shoppers * max(evidence_needed(saving, target), 1.5))
        return (
            f"The interval allows both a useful saving and none. About {needed:,.0f} shoppers "
            f"as active as these {shoppers:,} would narrow it enough."
        )
    if detected is None:
        return "The paper protocol has no positive control, so it cannot rule a saving out."
    return (
        "But the data is too thin to show even a strong effect, so a real saving could have been "
        "missed. It needs users with more items each, or a live test."
    )
