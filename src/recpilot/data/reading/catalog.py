"""Read a catalogue."""

import csv
from pathlib import Path
from typing import Any

from recpilot.data.catalog import Catalog
from recpilot.errors import InputError


def read_columns(source: Any) -> dict[str, list[Any]]:
    if not isinstance(source, str | Path):
        import pyarrow as pa

        return {name.lower(): cells for name, cells in pa.table(source).to_pydict().items()}
    try:
        with Path(source).open(encoding="utf-8-sig", newline="") as file:
            return {c[0].lower(): list(c[1:]) for c in zip(*csv.reader(file), strict=True)}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {source}: {error}") from None


def pick(columns: dict[str, list[Any]], *names: str | None) -> Any:
    return next((columns[n.lower()] for n in names if n and n.lower() in columns), None)


def read_catalog(source: Any, **options: Any) -> Catalog:
    """A catalogue from a file or a data frame."""
    if isinstance(source, Catalog):
        return source
    columns = read_columns(source)
    items = pick(columns, "item", "movieid", "item_id", "id")
    if items is None:
        raise InputError("The catalogue has no item column.")
    blank = [""] * len(items)
    cells = pick(columns, "categories", "genres", "category") or blank
    names = [set(cell.split("|")) - {"", "(no genres listed)"} for cell in cells]
    titles, texts = pick(columns, "title") or blank, pick(columns, "text", "abstract") or blank
    return Catalog.from_rows(zip(items, titles, texts, names, strict=True))
