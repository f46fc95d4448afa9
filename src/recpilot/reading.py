"""One call for every source of ratings: files, tables and pilot databases."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from recpilot.data.ratings import Ratings
from recpilot.data.reading import catalog, ratings
from recpilot.errors import InputError
from recpilot.pilot.stored import is_pilot_database, read_pilot


def read_ratings(source: Any, items: Any = None, **options: Any) -> Ratings:
    """Read a file, a pandas, Polars or Arrow table, or a pilot study's database.

    `items` is the catalogue. The keywords are the reader flags, such as `user_column`.
    """
    if not (isinstance(source, str | Path) and is_pilot_database(str(source))):
        return ratings.read_ratings(source, items, **options)
    if given := [name for name, value in options.items() if value]:
        raise InputError(f"A pilot database describes itself, so it takes no {', '.join(given)}.")
    stored = read_pilot(str(source))
    return stored if items is None else replace(stored, catalog=catalog.read_catalog(items))
