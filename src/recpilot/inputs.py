"""One call for every source of ratings: files, tables and pilot databases."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from recpilot.data.experiment_log import ExperimentLog
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.reading import ratings
from recpilot.reading.experiment_log import read_experiment_log
from recpilot.reading.options import CATALOG_OPTIONS

_SQLITE = b"SQLite format 3\0"


def is_pilot_database(source: str) -> bool:
    """Whether `source` is a database URL or a SQLite file, and so is for `read_pilot`."""
    scheme, is_url, _ = source.partition("://")
    if is_url:
        return scheme.partition("+")[0] in ("postgres", "postgresql", "sqlite")
    try:
        if not Path(source).is_file():  # reading from a pipe would use it up
            return False
        with Path(source).open("rb") as file:
            return file.read(len(_SQLITE)) == _SQLITE
    except OSError:
        return False


def read_ratings(source: Any, items: Any = None, **options: Any) -> Ratings:
    """Read files, a pandas, Polars or Arrow table, or a pilot study's database.

    `items` is the catalogue. The keywords are the reader flags, such as `user_column`.
    """
    if isinstance(source, list) and len(source) == 1:
        source = source[0]
    if isinstance(source, str | Path) and is_pilot_database(str(source)):
        if given := [n for n, value in options.items() if value and n not in CATALOG_OPTIONS]:
            raise InputError(
                f"A pilot database describes itself, so it takes no {', '.join(given)}."
            )
        from recpilot.service.loading import read_pilot  # SQLAlchemy is slow to import

        source = read_pilot(str(source))
    return ratings.read_ratings(source, items, **options)


def read_test_log(
    source: Any, metrics: Sequence[str], interleaved: bool, test: int | None, **options: Any
) -> ExperimentLog:
    """The log of a live test, from a file, a table or the database of `serve`."""
    if isinstance(source, str | Path) and is_pilot_database(str(source)):
        if given := [*(n for n, value in options.items() if value), *["interleaved"] * interleaved]:
            raise InputError(f"A database describes itself, so it takes no {', '.join(given)}.")
        from recpilot.service.experiment_log import read_test

        return read_test(str(source), test, metrics)
    if test is not None:
        raise InputError("--test chooses among the tests in a database of recpilot serve.")
    return read_experiment_log(source, metrics, interleaved, **options)
