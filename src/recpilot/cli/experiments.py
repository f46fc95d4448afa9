"""`recpilot plan` and `recpilot analyze`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import recpilot
from recpilot.cli.options import (
    Json,
    RatingsFile,
    flag,
    with_log_flags,
    with_reader_flags,
)
from recpilot.cli.running import destination, present
from recpilot.errors import InputError

# Not the studies' folder by default: its results.json holds the systems that are to be tested.
Out = Annotated[
    Path | None,
    flag("Where the report goes. Default: recpilot-COMMAND, or nowhere with --json.", "DIR"),
]


@with_reader_flags
def plan(
    ratings: RatingsFile,
    reader: dict[str, Any],
    lift: Annotated[
        float | None, flag("The lift in revenue to look for: 0.02 is 2%. Default: 0.05.")
    ] = None,
    click_lift: Annotated[
        float | None, flag("The lift in clicks on the list. Default: 0.1, or --lift if larger.")
    ] = None,
    click_rate: Annotated[
        float | None, flag("Clicks on a list for each visit in the log. Default: 0.2.")
    ] = None,
    power: Annotated[float | None, flag("The chance of finding the lift. Default: 0.8.")] = None,
    max_weeks: Annotated[int | None, flag("The longest test you would run. Default: 8.")] = None,
    out: Out = None,
    json: Json = False,
) -> None:
    """How many people and weeks does a live test take?"""
    folder = destination(out, json, Path("recpilot-plan"))
    result = recpilot.plan(
        recpilot.read_ratings(ratings, **reader),
        lift=lift,
        click_lift=click_lift,
        click_rate=click_rate,
        power=power,
        max_weeks=max_weeks,
    )
    present(result, folder, json)


@with_log_flags
def analyze(
    log: Annotated[
        str, typer.Argument(help="A row a person or an event, or the database of recpilot serve.")
    ],
    reader: dict[str, Any],
    control: Annotated[str | None, flag("The arm that the others must beat.", "NAME")] = None,
    metric: Annotated[
        list[str] | None,
        flag("A column, an event type, or a ratio A/B. Repeatable: the first decides.", "COLUMN"),
    ] = None,
    horizon: Annotated[
        Literal["fixed", "open"] | None,
        flag(
            "fixed: one look, at an end set in advance. open: look whenever you like. "
            "Default: fixed for a row a person, and open for events."
        ),
    ] = None,
    split: Annotated[
        list[str] | None, flag("An arm's intended share. Repeatable. Default: even.", "ARM=N")
    ] = None,
    interleaved: Annotated[
        bool, typer.Option("--interleaved", help="A row's arm is the team that picked its item.")
    ] = False,
    target: Annotated[float | None, flag("A lift surely below it is none. Default: 0.01.")] = None,
    assessment: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="The assessment's results.json, to compare."),
    ] = None,
    test: Annotated[
        int | None, flag("Which of a database's tests, from 1. Default: the latest.")
    ] = None,
    out: Out = None,
    json: Json = False,
) -> None:
    """What did a live test show?"""
    folder = destination(out, json, Path("recpilot-analyze"))
    if (
        folder
        and assessment
        and folder.resolve() in (assessment.resolve(), assessment.resolve().parent)
    ):
        raise InputError("--out would overwrite the results given with --from. Choose another.")
    result = recpilot.analyze(
        log,
        control=control,
        metrics=metric or (),
        horizon=horizon,
        split=dict(map(_share, split or ())),
        interleaved=interleaved,
        target=target,
        assessment=assessment,
        test=test,
        **reader,
    )
    present(result, folder, json)


def _share(text: str) -> tuple[str, float]:
    arm, _, share = text.rpartition("=")
    try:
        return arm, float(share.removesuffix("%"))
    except ValueError:
        raise InputError(f"--split takes ARM=N, such as control=90, and not {text!r}.") from None
