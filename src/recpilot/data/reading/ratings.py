"""Read ratings."""

from typing import Any

from recpilot.data.building import build_ratings
from recpilot.data.ratings import Ratings
from recpilot.data.reading.catalog import pick, read_catalog, read_columns
from recpilot.data.reading.options import ReadOptions
from recpilot.errors import InputError


def read_ratings(source: Any, items: Any = None, **options: Any) -> Ratings:
    """Ratings from a file or a data frame."""
    given = ReadOptions.checked(**options)
    columns = read_columns(source)
    users = pick(columns, given.user_column, "user", "userid", "user_id")
    rated = pick(columns, given.item_column, "item", "itemid", "item_id", "movieid")
    if users is None or rated is None:
        raise InputError("The ratings need a user column and an item column.")
    return build_ratings(
        users,
        rated,
        pick(columns, given.rating_column, "rating"),
        pick(columns, *given.mode_column, "mode"),
        pick(columns, given.time_column, "timestamp"),
        scale=given.scale,
        catalog=None if items is None else read_catalog(items),
    )
