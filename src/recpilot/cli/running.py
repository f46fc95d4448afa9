"""What every study command does: show progress, save, and print."""

import sys
import textwrap
from collections.abc import Callable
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
    from recpilot.cli.progress import progress_bars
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
