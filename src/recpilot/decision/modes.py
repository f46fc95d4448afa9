"""The verdict on pooling, separating or blending the search modes."""

from typing import Literal

from recpilot.decision.checks import Check, Judged, judge
from recpilot.stats.verdicts import helps
from recpilot.studies.modes import ModesFigures


class ModesResult(Judged, ModesFigures):
    verdict: Literal["pool", "separate", "blend", "cannot_tell"]
    pooling: float = 1  # the setting for `ModeAware` that follows from the verdict

    @property
    def apart(self) -> bool:
        return self.verdict in ("separate", "blend")


def mode_effect(found: ModesFigures, claimed: str) -> Check | None:
    """The gain is surely larger than with shuffled labels."""
    if claimed not in ("separate", "blend"):
        return None
    effect = getattr(found, claimed).mode_effect
    return Check.of("mode_effect", effect.low > 0, effect=effect)


def control(found: ModesFigures, claimed: str) -> Check | None:
    """To advise pooling, the study must find a planted taste for each mode."""
    passed = found.control and found.control.passed
    return Check.of("control", passed) if claimed == "pool" else None


CHECKS = [mode_effect, control]


def _claim(found: ModesFigures) -> str:
    arms, target = {"separate": found.separate, "blend": found.blend}, found.target
    gaining = [name for name, arm in arms.items() if helps(arm.gain, target)]
    best = [name for name in gaining if arms[name].mode_effect.low > 0] or gaining
    if not best:
        return "pool" if all(arm.gain.high < target for arm in arms.values()) else "cannot_tell"
    # Separating is the simpler to build, so a blend must be worth the target more.
    return best[-1 if found.blend.gain.estimate - found.separate.gain.estimate >= target else 0]


def decide(found: ModesFigures) -> ModesResult:
    result = judge(ModesResult, found, _claim(found), CHECKS)
    pooling = {"pool": 1.0, "separate": 0.0}.get(result.verdict, found.learned_pooling)
    unsettled = result.failed and result.failed.code in ("control", "conclusive")
    needs = found.needs if unsettled else None
    return result.model_copy(update={"pooling": pooling, "needs": needs})
