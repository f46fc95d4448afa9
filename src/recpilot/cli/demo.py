"""`recpilot demo`."""

from functools import partial

import recpilot
from recpilot.cli.options import StudyFlags, with_study_flags
from recpilot.cli.running import run_study

# Taste decides both what people rate and how, and half of it differs between two modes.
_SHOP = {
    "users": 800,
    "density": 0.2,
    "taste": 0.55,
    "selection": 1.5,
    "modes": 2,
    "mode_effect": 0.5,
}


@with_study_flags
def demo(flags: StudyFlags) -> None:
    """Assess a generated example shop."""
    shop = recpilot.generate(**_SHOP)
    run_study(partial(recpilot.assess, shop), flags)
