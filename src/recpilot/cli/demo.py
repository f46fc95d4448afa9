"""`recpilot demo`."""

from functools import partial

import recpilot
from recpilot.cli.options import StudyFlags, with_study_flags
from recpilot.cli.running import run_study


@with_study_flags
def demo(flags: StudyFlags) -> None:
    """Assess a generated example shop."""
    shop = recpilot.generate(
        users=800,
        items=300,
        density=0.15,
        taste=0.35,
        selection=0.8,
        activity=0.5,
        modes=2,
        mode_effect=0.6,
    )
    run_study(partial(recpilot.assess, shop), flags)
