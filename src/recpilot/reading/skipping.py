"""Which rows are not ratings or interactions, and why."""

import numpy as np

from recpilot.arrays import Bools, Floats
from recpilot.errors import InputError
from recpilot.reading import labels, names
from recpilot.reading.numbers import read_numbers
from recpilot.reading.options import split_commas
from recpilot.reading.roles import Roles
from recpilot.reading.table import Column, SourceTable, listed, shown


class Ledger:
    """The rows still kept, and a count of the others by the first reason that applied."""

    def __init__(self, rows: int) -> None:
        self.keep = np.ones(rows, bool)
        self.guests = np.zeros(rows, bool)  # events, though they give no rating
        self.skipped: dict[str, int] = {}

    def skip(self, rows: Bools, reason: str, guests: bool = False) -> None:
        self.guests = self.guests | (rows & self.keep) if guests else self.guests & ~rows
        if count := int(np.count_nonzero(rows & self.keep)):
            self.skipped[reason] = self.skipped.get(reason, 0) + count
            self.keep &= ~rows

    def require_rows(self, source: str) -> None:
        if self.keep.any():
            return
        if not self.skipped:
            raise InputError(f"{source} has no rows.")
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in self.skipped.items())
        raise InputError(
            f"{source} has no usable rows ({reasons}). If a wrong column was taken, give "
            "--user-column, --item-column or --rating-column."
        )


def blank_rows(table: SourceTable, ids: Column) -> Bools:
    """Rows with nothing in them. Only rows with no id need a second look."""
    blank = ids.coded().equal("")
    for column in table.columns:
        rows = np.flatnonzero(blank)
        if len(rows) and column.is_flat:
            blank[rows] = column.take(rows).coded().equal("")
    return blank


def _totals_rows(table: SourceTable, keep: Bools) -> Bools:
    """Rows at the foot that start with `Total` or `Average`, unless that is also an id above."""
    totals = np.zeros(len(keep), bool)
    first = table.columns[0]
    for row in np.flatnonzero(keep)[:-4:-1]:
        if first.exact or names.key(first.text(first.cells[row].as_py())) not in names.TOTALS:
            break
        codes = first.coded().codes
        totals[row] = np.count_nonzero(codes == codes[row]) == 1
    return totals


def body_rows(table: SourceTable, ids: Column) -> Bools:
    """The rows that are neither blank nor totals."""
    filled = ~blank_rows(table, ids)
    return filled & ~_totals_rows(table, filled)


def skip_unusable(table: SourceTable, roles: Roles) -> Ledger:
    """Skip the rows that do not join a user to an item. Blank rows are not counted."""
    users, items = roles.user.coded(), roles.item.coded()
    ledger = Ledger(len(table))
    ledger.keep &= ~blank_rows(table, roles.user)
    ledger.skip(_totals_rows(table, ledger.keep), "a row of totals")
    if not roles.user.exact:
        header = users.equal(roles.user.name) & items.equal(roles.item.name)
        ledger.skip(header, "the header again")
    for role, column in (("user", roles.user), ("item", roles.item)):
        empty = column.coded().equal("")
        _check_merged(table, column, empty, ledger.keep)
        ledger.skip(empty, f"no {role} id", guests=role == "user")
    for column in (roles.user, roles.item):
        labels.check_digits(table, column, ledger.keep)
    return ledger


def _check_merged(table: SourceTable, ids: Column, empty: Bools, keep: Bools) -> None:
    """A pivot table writes each id once, above its other rows. Those rows are not guests."""
    blank = empty & keep
    if 2 * np.count_nonzero(blank) > np.count_nonzero(keep) and not blank[keep.argmax()]:
        written = ids.coded().codes[keep & ~empty]
        if len(np.unique(written)) == len(written):
            raise InputError(
                f"{table.source}, {table.place(int(blank.argmax()))}: {ids.label} is empty in most "
                "rows and has each id only once, as merged cells do. Fill each id down its rows."
            )


def read_values(
    table: SourceTable, column: Column, ledger: Ledger, missing: tuple[str, ...]
) -> Floats:
    values, faulty = read_numbers(column, missing)
    fault = "is not a finite number. Correct it or, if it means 'not rated', give it as --missing."
    table.refuse(faulty & ledger.keep, column, fault)
    return values


def skip_counts(counts: list[Floats], ledger: Ledger) -> None:
    """Keep the rows where any count is positive, or none is given."""
    most = np.fmax.reduce(counts)
    ledger.skip((most <= 0) & (np.fmin.reduce(counts) < 0), "a return or a negative count")
    ledger.skip(most == 0, "a count of zero")


def skip_events(table: SourceTable, roles: Roles, wanted: tuple[str, ...], ledger: Ledger) -> None:
    """Keep the wanted event types or, by default, all that show interest."""
    for column in roles.statuses:
        ledger.skip(table.filled_down(column).coded().where(_undone), "returned or cancelled")
    if roles.event is None:
        if wanted:
            raise InputError("--events needs clicks or purchases with an --event-column.")
        return
    events = roles.event.coded()
    known = sorted(set(events.texts) - {""})
    if wanted:
        asked = split_commas(wanted, known)
        for name in asked:
            if names.key(name) not in map(names.key, known):
                raise InputError(f"--events: no event is {shown(name)}. There are {listed(known)}.")
        keys = set(map(names.key, asked))
        ledger.skip(events.where(lambda text: names.key(text) not in keys), "another event type")
    else:
        ledger.skip(events.where(_undone), "an event that shows no interest, such as a return")
        kept = [name for name in known if not _undone(name)]
        if 1 < len(kept) <= 12:
            table.notes.append(f"These events count alike: {listed(kept)}. Choose with --events.")


def _undone(text: str) -> bool:
    said = names.words(text)
    return any(map(names.UNDONE.fullmatch, said)) and not {"partially", "not", "no"} & set(said)
