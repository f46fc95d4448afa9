"""The verdict on the time that a strip saves."""

from typing import Literal

from recpilot.decision.checks import Check, Judged, claim, judge
from recpilot.papers.ahn import AhnFigures
from recpilot.stats.intervals import Interval
from recpilot.stats.verdicts import Verdict, evidence_needed, helps, roughly
from recpilot.studies.shopping.result import ShoppingFigures

_NOISE = 0.005  # a random strip may save this much
_SHARE_GAP = 0.1


class ShoppingResult(Judged, ShoppingFigures):
    verdict: Verdict
    rival: str = ""  # `report` names both from `choice`
    strip: str = ""


class AhnResult(ShoppingResult, AhnFigures):
    protocol: Literal["paper"] = "paper"  # type: ignore[assignment]


def _needed(found: ShoppingFigures, saving: Interval) -> int:
    return roughly(found.setup.shoppers * max(evidence_needed(saving, found.target), 1.5))


def placebo(found: ShoppingFigures, claimed: str) -> Check:
    """A strip of random products saves nothing."""
    return Check.of("placebo", not helps(found.placebo_saving, _NOISE), saving=found.placebo_saving)


def real_visits(found: ShoppingFigures, claimed: str) -> Check | None:
    """Simulated visits are like the log's later ones, in length and in keeping to a category."""
    if found.visits is None:
        return None
    both = found.visits.simulated, found.visits.later
    views, shares = [one.median_views for one in both], [one.within_category for one in both]
    alike = abs(views[0] - views[1]) <= max(1, views[1] / 4)
    if shares[1] is not None:
        alike = alike and shares[0] is not None and abs(shares[0] - shares[1]) <= _SHARE_GAP
    return Check.of("real_visits", alike, median_views=views, within_category=shares)


def precision(found: ShoppingFigures, claimed: str) -> Check:
    """The interval is narrow enough to claim something."""
    needed = _needed(found, found.saving) if claimed == "cannot_tell" else None
    return Check.of("precision", needed is None, shoppers=found.setup.shoppers, needed=needed)


def control(found: ShoppingFigures, claimed: str) -> Check | None:
    """To rule a saving out, the study must find a planted one."""
    if claimed != "no_gain":
        return None
    saving = found.control_saving
    return Check.of(
        "control", saving and helps(saving, found.target), saving=saving, depth=found.depth_needed
    )


def filled_in(found: ShoppingFigures, claimed: str) -> Check | None:
    """The claim holds when a model fills in the products that shoppers never rated."""
    saving, target = found.filled_saving, found.target
    if saving is None or claimed == "cannot_tell":
        return None
    agrees = saving.estimate >= target if claimed == "helps" else not helps(saving, target)
    # More shoppers help only while its interval still allows the claim.
    needed = _needed(found, saving) if not agrees and saving.low < target <= saving.high else None
    return Check.of("filled_in", agrees, saving=saving, claimed=claimed, needed=needed)


def no_control(found: ShoppingFigures, claimed: str) -> Check | None:
    return Check.of("no_control", False) if claimed == "no_gain" else None


CHECKS = (real_visits, placebo, precision, control, filled_in)
AHN_CHECKS = (placebo, precision, no_control)


def decide(found: ShoppingFigures) -> ShoppingResult:
    claimed = claim(found.saving, found.target)
    if isinstance(found, AhnFigures):
        return judge(AhnResult, found, claimed, AHN_CHECKS)
    return judge(ShoppingResult, found, claimed, CHECKS)
