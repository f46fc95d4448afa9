"""`recpilot modes`."""

from functools import partial
from typing import Any

import recpilot
from recpilot.cli.options import (
    Items,
    RatingsFile,
    StudyFlags,
    with_reader_flags,
    with_study_flags,
)
from recpilot.cli.running import run_study


@with_reader_flags
@with_study_flags
def modes(
    ratings: RatingsFile, flags: StudyFlags, reader: dict[str, Any], items: Items = None
) -> None:
    """Pool, separate or blend the search modes?"""
    data = recpilot.read_ratings(ratings, items, **reader)
    run_study(partial(recpilot.assess, data, studies=["modes"]), flags)
