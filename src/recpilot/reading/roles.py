"""Which column plays which role. Where two could, the user is asked."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recpilot.errors import InputError
from recpilot.reading import names
from recpilot.reading.numbers import sampled_numbers
from recpilot.reading.options import ReadOptions, split_commas
from recpilot.reading.table import Column, SourceTable, listed, shown
from recpilot.reading.times import holds_times


class Chooser:
    """Hands out a table's columns, each to one role."""

    def __init__(self, table: SourceTable) -> None:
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


_OPINION = re.compile(
    r"yes|no|y|n|(dis)?liked?|love|hate|(thumbs?[ _]?)?(up|down)|(very )?(good|bad|poor)|excellent|"
    r"(un|not )?helpful|positive|negative|neutral|[★☆*]+|[\d.]+ ?(stars?|/ ?\d+|out of .*)"
)


@dataclass
class Roles:
    user: Column
    item: Column
    rating: Column | None = None  # may yet turn out to hold counts
    counts: list[Column] = field(default_factory=list)
    modes: list[Column] = field(default_factory=list)
    time: Column | None = None
    event: Column | None = None
    statuses: list[Column] = field(default_factory=list)
    spare: list[Column] = field(default_factory=list)

    def named(self) -> dict[str, str]:
        columns: dict[str, Iterable[Column | None]] = {
            "user": [self.user],
            "item": [self.item],
            "rating": [self.rating],
            "count": self.counts,
            "mode": self.modes,
            "time": [self.time],
            "event": [self.event],
            "status": self.statuses,
        }
        joined = {role: ", ".join(c.name for c in some if c) for role, some in columns.items()}
        return {role: name for role, name in joined.items() if name}


def find_roles(table: SourceTable, options: ReadOptions) -> Roles:
    """The roles in a table with a row for each rating or interaction."""
    chooser = Chooser(table)
    chooser.free = [c for c in chooser.free if c.is_flat]
    user = chooser.given(options.user_column, "--user-column")
    item = chooser.given(options.item_column, "--item-column")
    rating = chooser.given(options.rating_column, "--rating-column")
    event = chooser.given(options.event_column, "--event-column")
    modes, time = find_context(chooser, options)
    if not table.headed:
        user, item = _first_columns(chooser, user, item)
        roles = Roles(user, item, rating, modes=modes, time=time, event=event)
        return _by_position(chooser, options, roles)
    user = user or chooser.one("user", "--user-column")
    item = item or _item(chooser)
    if user is None or item is None:
        role = "item" if user else "user"
        wide = " For a sheet of users by items, give --layout user-rows or --layout item-rows."
        raise chooser.missing(role, f"--{role}-column", wide if len(table.columns) > 2 else "")
    if options.rating_column is None:
        fits = _holds_numbers if options.feedback == "implicit" else bool
        rating = chooser.one("rating", "--rating-column", fits)
    roles = Roles(user, item, rating, modes=modes, time=time, event=event)
    if options.feedback == "implicit" or (rating is None and options.feedback is None):
        roles.counts = [chooser.take(c) for c in chooser.best("count", _holds_numbers)]
        roles.statuses = [chooser.take(c) for c in chooser.best("status")]
        if options.event_column is None:
            roles.event = chooser.one("event", "--event-column", _could_be_events)
    if rating is None and options.rating_column is None and not roles.counts:
        roles.rating = _unnamed_rating(chooser, options, roles)
    roles.spare = chooser.free
    return roles


def _holds_numbers(column: Column) -> bool:
    return sampled_numbers(column) is not None


def _could_be_events(column: Column) -> bool:
    """A column called `type` may as well hold kinds of product, such as Down Jacket."""
    keys = set(map(names.key, column.sample()))
    telling = keys & names.EVENTS or any(map(names.UNDONE.fullmatch, keys))
    return names.rank(column.name, "event") == 0 or bool(telling)


def _item(chooser: Chooser) -> Column | None:
    item = chooser.one("item", "--item-column")
    if item and names.key(item.name) in names.VARIANTS:
        for product in chooser.free:
            named = names.key(product.name) in names.PRODUCT_NAMES
            if named and len(product.coded().texts) < len(item.coded().texts):
                raise chooser.which([item, product], "item", "--item-column")
    return item


def _unnamed_rating(chooser: Chooser, options: ReadOptions, roles: Roles) -> Column | None:
    """A column of numbers that could be ratings or counts, though its name says neither."""
    found = chooser.best("amount", _holds_numbers)
    if options.feedback == "explicit":
        found = found or chooser.best("count", _holds_numbers)
    if not found and options.feedback != "implicit" and roles.event is None:
        found = [column for column in chooser.free if _could_be_ratings(column)]
    if len(found) > 1:
        advice = "--rating-column, or give --rating-column none for clicks or purchases"
        raise chooser.which(found, "rating", advice)
    if not found and options.feedback == "explicit":
        raise chooser.missing("rating", "--rating-column")
    if not found and options.feedback is None and roles.event is None:
        _refuse_opinions(chooser)
    return chooser.take(found[0]) if found else None


def _refuse_opinions(chooser: Chooser) -> None:
    """A dislike that is written in words must not pass for a click."""
    for column in chooser.free:
        sample = [text.lower() for text in column.sample()]
        opinions = sum(bool(_OPINION.fullmatch(text)) for text in sample)
        if len(set(sample)) > 1 and 2 * opinions > len(sample):
            raise InputError(
                f"{chooser.table.source}: {shown(column.name)} seems to hold opinions, such as "
                f"{shown(sample[0])}. Write them as numbers, or give --event-column and --events "
                "to keep some as clicks, or --feedback implicit to keep all."
            )


def _could_be_ratings(column: Column) -> bool:
    values = None if names.is_fact(column.name) else sampled_numbers(column)
    return values is not None and bool(np.median(np.abs(values)) <= 100)


def _first_columns(
    chooser: Chooser, user: Column | None, item: Column | None
) -> tuple[Column, Column]:
    source = chooser.table.source
    chooser.free = [column for column in chooser.free if column.sample()]
    if len(chooser.free) < (user is None) + (item is None):
        raise InputError(f"{source} needs a user column and an item column. Check --separator.")
    if len(chooser.free) > 4 and not (user and item):
        raise InputError(
            f"{source} has no header and {len(chooser.free)} columns. Give --user-column, "
            "--item-column and --rating-column by number, or --layout for a wide sheet."
        )
    if not (user and item):
        numbering = sampled_numbers(chooser.free[0])
        if numbering is not None and len(numbering) >= 20 and (np.diff(numbering) == 1).all():
            raise InputError(
                f"{source} has no header, and {chooser.free[0].label} numbers the rows. Give "
                "--user-column, --item-column and --rating-column by number."
            )
        chooser.table.notes.append(
            f"{source} has no header, so its columns were taken in order: user, item, the rest."
        )
    return user or chooser.free.pop(0), item or chooser.free.pop(0)


def _by_position(chooser: Chooser, options: ReadOptions, roles: Roles) -> Roles:
    """After the user and the item, a column is known by what it holds."""
    if options.time_column is None:
        times = [column for column in chooser.free if holds_times(column, named=False)]
        if len(times) > 1:
            raise chooser.which(times, "time", "--time-column")
        roles.time = chooser.take(times[0]) if times else None
    if options.event_column is None:
        events = [c for c in chooser.free if names.EVENTS & set(map(names.key, c.sample()))]
        roles.event = chooser.take(events[0]) if events else None
    if options.rating_column is None:
        found = [column for column in chooser.free if _holds_numbers(column)]
        if len(found) > 1:
            raise chooser.which(found, "rating", "--rating-column")
        if not found and options.feedback != "implicit":
            found = chooser.free[:1]  # words where ratings belong are refused, with their line
        roles.rating = chooser.take(found[0]) if found else None
    if roles.rating is None and options.feedback == "explicit":
        raise chooser.missing("rating", "--rating-column")
    roles.spare = chooser.free
    return roles


_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?")


def find_context(chooser: Chooser, options: ReadOptions) -> tuple[list[Column], Column | None]:
    """The mode columns and the time column."""
    asked = split_commas(options.mode_column, [column.name for column in chooser.table.columns])
    modes = [chooser.given(name, "--mode-column") for name in asked]
    time = chooser.given(options.time_column, "--time-column")
    if not asked:
        modes = [chooser.one("mode", "--mode-column")]
    if options.time_column is None:
        time = chooser.one("time", "--time-column", _is_time)
        if time:
            time = _with_clock(chooser, time)
        else:
            chooser.table.notes += [
                f"The column {shown(column.name)} holds no dates, so it is not the time."
                for column in chooser.best("time", lambda c: names.role_of(c.name) == "time")
            ]
            chooser.table.notes += [
                f"The column {shown(column.name)} holds dates. If they are the rows' times, give "
                "it as --time-column."
                for column in chooser.free[:50]
                if chooser.table.headed and column.name and _holds_dates(column)
            ]
    return [mode for mode in modes if mode], time


def _with_clock(chooser: Chooser, date: Column) -> Column:
    """A date, joined to the time of day if another column has it."""
    clocks = chooser.best("time", lambda c: c.sample() and all(map(_CLOCK.fullmatch, c.sample())))
    if len(clocks) != 1 or sampled_numbers(date) is not None or ":" in "".join(date.sample()):
        return date
    parts = [column.cells.cast(pa.string()) for column in (date, chooser.take(clocks[0]))]
    joined = pc.coalesce(pc.binary_join_element_wise(*parts, " "), parts[0])
    return Column(f"{date.name} {clocks[0].name}", joined)


def _holds_dates(column: Column) -> bool:
    return column.is_flat and holds_times(column) and sampled_numbers(column) is None


def _is_time(column: Column) -> bool:
    """Small numbers under `time` may be hours or durations. Under `timestamp` they are times."""
    if holds_times(column, named=names.rank(column.name, "time") == 0):
        return True
    values = sampled_numbers(column)  # a spreadsheet's days
    return values is not None and bool(((values > 20_000) & (values < 80_000)).all())
