"""One call for every source of ratings: files, tables and pilot databases."""

from pathlib import Path
from typing import Any

from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.pilot.stored import is_pilot_database, read_pilot
from recpilot.reading import ratings
from recpilot.reading.options import CATALOG_OPTIONS


def read_ratings(source: Any, items: Any = None, **options: Any) -> Ratings:
    """Read a file, a pandas, Polars or Arrow table, or a pilot study's database.

    `items` is the catalogue. The keywords are the reader flags, such as `user_column`.
    """
    if isinstance(source, str | Path) and is_pilot_database(str(source)):
        if given := [n for n, value in options.items() if value and n not in CATALOG_OPTIONS]:
            raise InputError(
                f"A pilot database describes itself, so it takes no {', '.join(given)}."
            )
        source = read_pilot(str(source))
    return ratings.read_ratings(source, items, **options)
