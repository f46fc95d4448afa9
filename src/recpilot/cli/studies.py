"""The commands that run studies, and draw their report again."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import recpilot
from recpilot.cli.options import (
    Command,
    Items,
    RatingsFile,
    Strips,
    StudyFlags,
    flag,
    with_reader_flags,
    with_study_flags,
)
from recpilot.cli.running import run_study, say
from recpilot.errors import InputError

# People buy their staples again, and some products go together in a basket.
_ORDERS = {
    "users": 2500,
    "visits": 5,
    "lines": 5,
    "guests": 0.1,
    "repeats": 0.25,
    "baskets": 0.5,
    "categories": 0.1,
    "fashion": 2,
}
# Taste decides both what people rate and how, and half of it differs between two modes.
_STARS = {
    "users": 800,
    "density": 0.2,
    "taste": 0.55,
    "selection": 1.5,
    "modes": 2,
    "mode_effect": 0.5,
}


@with_study_flags
def demo(
    flags: StudyFlags,
    stars: Annotated[
        bool, typer.Option("--stars", help="Star ratings in two search modes, in place of orders.")
    ] = False,
) -> None:
    """Assess a generated example shop."""
    shop = recpilot.generate(**_STARS) if stars else recpilot.generate_log(**_ORDERS)
    run_study(partial(recpilot.assess, shop), flags)


@with_reader_flags
@with_study_flags
def assess(
    ratings: RatingsFile,
    flags: StudyFlags,
    reader: dict[str, Any],
    items: Items = None,
    strips: Strips = None,
    cost: Annotated[
        float | None, flag("What CF would cost a year. Give --margin too.", "N")
    ] = None,
    margin: Annotated[float | None, flag("The share of revenue you keep: 0.3 is 30%.", "X")] = None,
    revenue: Annotated[float | None, flag("A year's revenue. Default: from prices.", "N")] = None,
    assumed_lift: Annotated[
        tuple[float, float] | None,
        flag("What a good recommender adds to revenue. Default: 0.01 0.05.", "LOW HIGH"),
    ] = None,
) -> None:
    """Run every study that the data allows, and give the decision."""
    data = recpilot.read_ratings(ratings, items, **reader)
    worth = {"cost": cost, "margin": margin, "revenue": revenue, "assumed_lift": assumed_lift}
    run_study(partial(recpilot.assess, data), flags, shopping={"strips": strips}, worth=worth)


def _alone(study: str, question: str) -> Command:
    def command(
        ratings: RatingsFile, flags: StudyFlags, reader: dict[str, Any], items: Items = None
    ) -> None:
        data = recpilot.read_ratings(ratings, items, **reader)
        run_study(partial(recpilot.assess, data, studies=[study]), flags)

    command.__name__, command.__doc__ = study, question
    return with_reader_flags(with_study_flags(command))


accuracy = _alone("accuracy", "Does collaborative filtering help, and from how many users?")
modes = _alone("modes", "Pool, separate or blend the search modes?")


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


def report(
    results: Annotated[Path, typer.Argument(help="A results.json, or the folder that holds it.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where report.html goes. Default: beside the results."),
    ] = None,
) -> None:
    """Draw the report again from saved results."""
    from recpilot.report.folder import REPORT, write_files

    result = recpilot.load_results(results)
    folder = out or (results if results.is_dir() else results.parent)
    write_files(folder, {REPORT: result.to_html()})
    print(f"Report: {folder / REPORT}", file=sys.stderr)
    say(str(result))
