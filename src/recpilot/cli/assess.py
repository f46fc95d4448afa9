"""`recpilot assess`."""

from functools import partial
from typing import Any

import recpilot
from recpilot.cli.options import (
    Items,
    RatingsFile,
    Strips,
    StudyFlags,
    with_reader_flags,
    with_study_flags,
)
from recpilot.cli.running import run_study


@with_reader_flags
@with_study_flags
def assess(
    ratings: RatingsFile,
    flags: StudyFlags,
    reader: dict[str, Any],
    items: Items = None,
    strips: Strips = None,
) -> None:
    """Run every study that the data allows, and give the decision."""
    data = recpilot.read_ratings(ratings, items, **reader)
    run_study(partial(recpilot.assess, data), flags, shopping={"strips": strips})
