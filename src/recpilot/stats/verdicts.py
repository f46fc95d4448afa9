"""From an interval to a word, and to the round number of users that would settle it."""

from typing import Literal, TypeAlias

from recpilot.stats.intervals import Interval

Verdict: TypeAlias = Literal["helps", "no_gain", "cannot_tell"]


def helps(gain: Interval, target: float) -> bool:
    """The gain is surely above zero, and probably worth having."""
    return gain.low > 0 and gain.estimate >= target


def evidence_needed(gain: Interval, target: float) -> float:
    """How many times the users would narrow the interval to a verdict, if the gain holds."""
    distance = gain.estimate if gain.estimate >= target else target - gain.estimate
    return ((gain.high - gain.estimate) / max(distance, target / 4)) ** 2


def roughly(count: float) -> int:
    """To two significant figures."""
    return round(float(f"{count:.2g}"))
