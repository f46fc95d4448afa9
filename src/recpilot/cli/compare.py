"""`recpilot compare`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import recpilot
from recpilot.cli.options import StudyFlags, with_reader_flags, with_study_flags
from recpilot.cli.running import run_study


@with_reader_flags
@with_study_flags
def compare(
    ratings: Annotated[list[str], typer.Argument(help="Two files of ratings or more.")],
    flags: StudyFlags,
    reader: dict[str, Any],
) -> None:
    """Put domains side by side."""
    read = [recpilot.read_ratings(source, **reader) for source in ratings]
    # A database's URL may hold a password, so names come from what was read.
    names = [domain.account.source for domain in read]
    if len(set(names)) < len(names):
        names = [
            name if "://" in source else f"{Path(source).absolute().parent.name}/{name}"
            for source, name in zip(ratings, names, strict=True)
        ]
    if len(set(names)) < len(names):
        names = [f"{name} ({place})" for place, name in enumerate(names, 1)]
    domains = {
        name: replace(domain, account=domain.account.model_copy(update={"source": name}))
        for name, domain in zip(names, read, strict=True)
    }
    run_study(partial(recpilot.compare, domains), flags)
