"""Progress on standard error: bars in a terminal, and a line a stage in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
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
