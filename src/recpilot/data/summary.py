"""What was read, and how. It names no user."""

from typing import Literal

from recpilot.frozen import Frozen


class ReadReport(Frozen):
    """Where every row of the source went: `rows` = `kept` + `duplicates` + all `skipped`."""

    source: str = "a table in memory"
    generated: bool = False
    roles: dict[str, str] = {}  # role -> the column that plays it
    rows: int = 0
    kept: int = 0
    duplicates: int = 0
    skipped: dict[str, int] = {}  # reason -> rows
    notes: tuple[str, ...] = ()


class CatalogMatch(Frozen):
    items: int
    matched: int
    categories: int


class Summary(Frozen):
    """The `data` key of results.json."""

    feedback: Literal["explicit", "implicit"]
    users: int
    items: int
    ratings: int
    mean: float
    scale: tuple[float, float]
    density: float
    modes: dict[str, int]  # mode -> ratings; empty where the data has no modes
    timed: bool
    catalog: CatalogMatch | None
    account: ReadReport
