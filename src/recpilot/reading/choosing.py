"""Find columns by flag or by name, and ask when that fails."""

from collections.abc import Callable, Iterable

import pyarrow as pa

from recpilot.errors import InputError
from recpilot.reading import names
from recpilot.reading.table import Column, Table, listed, shown


class Chooser:
    """Hands out a table's columns, each to one role."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.free = [c for c in table.columns if not pa.types.is_struct(c.cells.type)]

    def given(self, name: str | None, flag: str) -> Column | None:
        """The column that the user named or numbered."""
        if name is None or name.lower() == "none":
            return None
        columns = self.table.columns
        found = [c for c in columns if c.name == name]
        found = found or [c for c in columns if names.key(c.name) == names.key(name) != ""]
        if not found and name.isdecimal() and 1 <= int(name) <= len(columns):
            found = [columns[int(name) - 1]]
        if not found:
            raise InputError(
                f"{flag}: {self.table.source} has no column {shown(name)}. "
                f"Its columns are {self.table.listing()}."
            )
        if len(found) > 1:
            raise InputError(f"{flag}: several columns are called {shown(name)}. Give its number.")
        if found[0] not in self.free:
            raise InputError(
                f"{flag}: the column {shown(found[0].name)} holds lists or has another role."
            )
        return self.take(found[0])

    def best(self, role: str, fits: Callable[[Column], object] = bool) -> list[Column]:
        """The free columns whose names suit a role best. Of equals, an empty one loses."""
        ranks = {c: names.rank(c.name, role) for c in self.free} if self.table.headed else {}
        ranked = {c: (r, c.is_empty) for c, r in ranks.items() if r is not None and fits(c)}
        return [column for column, rank in ranked.items() if rank == min(ranked.values())]

    def one(self, role: str, flag: str, fits: Callable[[Column], object] = bool) -> Column | None:
        found = self.best(role, fits)
        if len(found) > 1:
            raise self.which(found, role, flag)
        return self.take(found[0]) if found else None

    def which(self, columns: Iterable[Column], role: str, flag: str) -> InputError:
        return InputError(
            f"{self.table.source}: more than one column could be the {role}: "
            f"{listed([column.name for column in columns])}. Choose with {flag}."
        )

    def missing(self, role: str, flag: str, advice: str = "") -> InputError:
        return InputError(
            f"{self.table.source} has no {role} column that recpilot knows by name. Its columns "
            f"are {self.table.listing()}. Name one with {flag}.{advice}"
        )

    def take(self, column: Column) -> Column:
        self.free.remove(column)
        return column
