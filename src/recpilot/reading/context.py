"""The columns that say when a rating was given, and in which mode."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from recpilot.reading import names
from recpilot.reading.choosing import Chooser
from recpilot.reading.numbers import sampled_numbers
from recpilot.reading.options import ReadOptions, split_commas
from recpilot.reading.table import Column, shown
from recpilot.reading.times import holds_times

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
