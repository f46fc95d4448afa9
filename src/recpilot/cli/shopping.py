"""`recpilot shopping`."""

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
from recpilot.errors import InputError


@with_reader_flags
@with_study_flags
def shopping(
    ratings: RatingsFile,
    flags: StudyFlags,
    reader: dict[str, Any],
    items: Items = None,
    strips: Strips = None,
) -> None:
    """Do shoppers find things faster with a strip?

    Runs all the shopping experiments.
    """
    data = recpilot.read_ratings(ratings, items, **reader)
    if data.catalog is None:
        raise InputError("The simulated store needs a catalogue. Give one with --items.")
    run_study(
        partial(recpilot.assess, data, studies=["shopping"]),
        flags,
        shopping={"strips": strips, "full": True},
    )
