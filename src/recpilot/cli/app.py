"""The `recpilot` command."""

import io
import os
import sys
from typing import Annotated

import typer

import recpilot
from recpilot.cli.experiments import analyze, plan
from recpilot.cli.inspect import inspect
from recpilot.cli.recommend import recommend
from recpilot.cli.running import printable
from recpilot.cli.serve import estimate, serve
from recpilot.cli.studies import accuracy, assess, compare, demo, modes, report, shopping
from recpilot.errors import InputError

_BAD_INPUT, _INTERRUPTED = 2, 130

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # rich would double the time that --help takes
)
_STUDIES = demo, assess, inspect, accuracy, modes, shopping, compare, report
for command in (*_STUDIES, recommend, serve, estimate, plan, analyze):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"recpilot {recpilot.__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Find out whether a recommender will pay off, before you build it."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="recpilot")
    except InputError as error:
        message = "\n".join(map(printable, str(error).split("\n")))
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(_BAD_INPUT)
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            print("Stopped.", file=sys.stderr, flush=True)
            os._exit(_INTERRUPTED)  # a normal exit would wait for the threads
        raise
