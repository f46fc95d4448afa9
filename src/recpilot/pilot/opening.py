"""From the command's arguments to a running study."""

from recpilot.data.catalog import Catalog
from recpilot.data.generating import generate
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.pilot import database
from recpilot.pilot.settings import PilotSettings
from recpilot.pilot.study import Pilot

STUDY_FILE = "recpilot-pilot.db"
EXAMPLE_FILE = "recpilot-pilot-example.db"


def open_pilot(
    source: str | None = None,
    settings: PilotSettings | None = None,
    catalog: Catalog | None = None,
    ratings: Ratings | None = None,
) -> Pilot:
    """With no arguments, the generated example, which has a database of its own."""
    if source is None and settings is None and catalog is None and ratings is None:
        return _open_example()
    url = database.locate(STUDY_FILE if source is None else source)
    file = database.file_of(url)
    if catalog is None and ratings is None and file and not file.exists():
        raise InputError(f"There is no study in {file}. Start one with --items or --ratings.")
    return Pilot(url, settings, catalog, ratings)


def _open_example() -> Pilot:
    ratings = generate(
        users=300, items=150, density=0.2, modes=2, mode_effect=0.7, taste=0.5, scale=(0, 6)
    )
    return Pilot(database.locate(EXAMPLE_FILE), None, ratings.catalog, ratings, example=True)
