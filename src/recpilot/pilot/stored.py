"""Read a study's database from outside the server. Importing this is quick."""

from pathlib import Path
from typing import TYPE_CHECKING

from recpilot.errors import InputError

if TYPE_CHECKING:
    from recpilot.data.ratings import Ratings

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


def read_pilot(source: str) -> "Ratings":
    """The study's ratings, with its catalogue and scale. It is safe while the server runs."""
    from recpilot.pilot import database, loading

    url = database.locate(source)
    engine = database.connect(url, read_only=True)
    try:
        with database.explained(url), engine.connect() as connection:
            if database.version_of(connection) is None:
                raise InputError(f"There is no pilot study in {database.describe(url)}.")
            ratings = loading.load_ratings(connection)
    finally:
        engine.dispose()
    if ratings is None:
        raise InputError(f"The study in {database.describe(url)} has no ratings yet.")
    return ratings
