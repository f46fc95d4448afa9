"""`recpilot report`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import recpilot
from recpilot.cli.running import say


def report(
    results: Annotated[Path, typer.Argument(help="A results.json, or the folder that holds it.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where report.html goes. Default: beside the results."),
    ] = None,
) -> None:
    """Draw the report again from saved results."""
    from recpilot.report.saving import REPORT, write_files

    result = recpilot.load_results(results)
    folder = out or (results if results.is_dir() else results.parent)
    write_files(folder, {REPORT: result.to_html()})
    print(f"Report: {folder / REPORT}", file=sys.stderr)
    say(str(result))
