"""What every study command does: show progress, save, and print."""

import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Any

from recpilot.cli.loading import load_recommender
from recpilot.cli.options import StudyFlags

if TYPE_CHECKING:
    from recpilot.report.saving import Assessment, Domains

DEFAULT_OUT = Path("recpilot-out")


def say(text: str, indent: str = "") -> None:
    """Wrap for a terminal. Control characters from a user's file must not reach it."""
    width = min(get_terminal_size().columns, 100) if sys.stdout.isatty() else 100_000
    for line in text.split("\n"):
        plain = "".join(char if char.isprintable() else " " for char in line)
        print(textwrap.fill(plain, width, subsequent_indent=indent, break_on_hyphens=False))


def run_study(
    study: Callable[..., "Assessment | Domains"], flags: StudyFlags, **settings: Any
) -> None:
    """Call `study` with the options of `recpilot.assess`."""
    from recpilot.report.saving import check_writable

    recommenders = [load_recommender(name) for name in flags.recommender or ()]
    out = flags.out or (None if flags.json else DEFAULT_OUT)
    if out:
        check_writable(out)  # fail before the wait, not after it
    with progress_bars() as progress:
        result = study(
            seed=flags.seed,
            jobs=flags.jobs,
            protocol=flags.protocol,
            target=flags.target,
            config=flags.config,
            recommenders=recommenders,
            progress=progress,
            cluster=flags.cluster,
            checkpoints=out,
            **settings,
        )
        report = result.save(out) if out else None
    if flags.json:
        print(result.to_json())
    else:
        print(f"Report: {report}", file=sys.stderr)
        say(str(result))


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """On standard error: bars in a terminal, and a line a stage in a log."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn()
    with Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
    ) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if done == 0:
                bars.add_task(stage, total=total)
                if not console.is_terminal:
                    print(f"{stage}...", file=sys.stderr, flush=True)
            bars.update(bars.task_ids[-1], completed=done)

        yield show
