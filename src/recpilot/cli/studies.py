"""The commands that run studies."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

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


@with_reader_flags
@with_study_flags
def accuracy(
    ratings: RatingsFile, flags: StudyFlags, reader: dict[str, Any], items: Items = None
) -> None:
    """Does collaborative filtering help, and from how many users?"""
    data = recpilot.read_ratings(ratings, items, **reader)
    run_study(partial(recpilot.assess, data, studies=["accuracy"]), flags)


@with_reader_flags
@with_study_flags
def modes(
    ratings: RatingsFile, flags: StudyFlags, reader: dict[str, Any], items: Items = None
) -> None:
    """Pool, separate or blend the search modes?"""
    data = recpilot.read_ratings(ratings, items, **reader)
    run_study(partial(recpilot.assess, data, studies=["modes"]), flags)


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
