"""The verdict on the time that a strip saves."""

from typing import Literal

from recpilot.decision.checks import Check, Judged, claim, judge
from recpilot.papers.ahn import AhnFigures
from recpilot.stats.verdicts import Verdict, evidence_needed, helps, roughly
from recpilot.studies.shopping.result import ShoppingFigures

_NOISE = 0.005  # a random strip may save this much


class ShoppingResult(Judged, ShoppingFigures):
    verdict: Verdict
    rival: str = ""  # `report` names both from `choice`
    strip: str = ""


class AhnResult(ShoppingResult, AhnFigures):
    protocol: Literal["paper"] = "paper"  # type: ignore[assignment]


def placebo(found: ShoppingFigures, claimed: str) -> Check:
    """A strip of random products saves nothing."""
    return Check.of("placebo", not helps(found.placebo_saving, _NOISE), saving=found.placebo_saving)


def precision(found: ShoppingFigures, claimed: str) -> Check:
    """The interval is narrow enough to claim something."""
    shoppers = found.setup.shoppers
    needed = roughly(shoppers * max(evidence_needed(found.saving, found.target), 1.5))
    evidence = {"shoppers": shoppers} | ({"needed": needed} if claimed == "cannot_tell" else {})
    return Check.of("precision", claimed != "cannot_tell", **evidence)


def control(found: ShoppingFigures, claimed: str) -> Check | None:
    """To rule a saving out, the study must find a planted one."""
    if claimed != "no_gain":
        return None
    saving = found.control_saving
    return Check.of("control", saving and helps(saving, found.target), saving=saving)


def filled_in(found: ShoppingFigures, claimed: str) -> Check | None:
    """The claim holds when a model fills in the products that shoppers never rated."""
    saving, target = found.filled_saving, found.target
    if saving is None or claimed == "cannot_tell":
        return None
    agrees = saving.estimate >= target if claimed == "helps" else not helps(saving, target)
    return Check.of("filled_in", agrees, saving=saving, claimed=claimed)


def no_control(found: ShoppingFigures, claimed: str) -> Check | None:
    return Check.of("no_control", False) if claimed == "no_gain" else None


CHECKS = (placebo, precision, control, filled_in)
AHN_CHECKS = (placebo, precision, no_control)


def decide(found: ShoppingFigures) -> ShoppingResult:
    claimed = claim(found.saving, found.target)
    if isinstance(found, AhnFigures):
        return judge(AhnResult, found, claimed, AHN_CHECKS)
    return judge(ShoppingResult, found, claimed, CHECKS)
