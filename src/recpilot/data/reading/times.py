"""Cells as seconds since 1970. A time with no zone is taken as UTC."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recpilot.arrays import Bools, Floats
from recpilot.data.reading import numbers
from recpilot.data.reading.coding import code, nulls, to_numpy
from recpilot.data.reading.table import Column, Table

DAY = 86_400
_SPREADSHEET_1970 = 25_569
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = (
    r"(?i)^\s*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<first>[0-9]{1,4}|[a-z]{3,9})(?P<mark>[-/. ]) ?(?P<second>[0-9]{1,2}|[a-z]{3,9})"
    r"[-/., ]+(?P<third>[0-9]{1,4})"
    r"(?:[T ,]+(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])(?::(?P<seconds>[0-6][0-9])"
    r"(?P<fraction>[.,][0-9]{1,3})?[0-9]*)?[ \x{202f}]*(?P<half>[ap]m)?\s*(?:Z|UTC|GMT)?\s*"
    r"(?P<zone>[+-][0-9]{2}(?::?[0-9]{2})?)?)?\s*$"
)
_DATE_IN_PYTHON = re.compile(_DATE.replace(r"\x{202f}", "\u202f"))
_NO_TIME = numbers.BLANKS | {"nat", "nan", "0000-00-00", "0000-00-00 00:00:00"}


def holds_times(column: Column, named: bool = True) -> bool:
    """Whether most of the first cells are times. Any number will do if the name says so."""
    if pa.types.is_timestamp(column.cells.type) or pa.types.is_date(column.cells.type):
        return True
    cells = [text for text in column.sample()[:100] if text.lower() not in _NO_TIME]
    values = [value for value in map(numbers.number, cells) if value is not None]
    count = sum(named or value >= 1e7 for value in values)
    return 2 * (count + sum(bool(_DATE_IN_PYTHON.match(text)) for text in cells)) > len(cells)


def read_times(table: Table, column: Column, keep: Bools, order: str | None) -> Floats:
    """NaN where a cell is empty. Any other kept cell that is no time is refused."""
    if numbers.sampled_numbers(column) is not None:
        values, faulty = numbers.read_numbers(column)
        times = _from_numbers(values)
    elif (stamps := _from_timestamps(column.cells)) is not None:
        return stamps
    else:
        times = _from_dates(table, column, keep, order)
        faulty = np.isnan(times) & ~nulls(column.cells)
    if (faulty & keep).any():
        faulty &= keep & ~column.coded().where(lambda text: text.lower() in _NO_TIME)
        fault = "is not a time like the others. Correct it, or give --time-column none."
        table.refuse(faulty, column, fault)
    return times


def _from_numbers(values: Floats) -> Floats:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if low >= 20_000 and high < 80_000:  # a spreadsheet's days, 1954 to 2119
        return np.round((values - _SPREADSHEET_1970) * DAY, 3)
    for clock in (1, 10**6):  # 20240131, and 20240131093000
        if low >= 19_000_101 * clock and high < 21_000_101 * clock:
            day, time = np.divmod(values, clock)
            midnight = _midnights(day // 10_000, day // 100 % 100, day % 100)
            if (np.isnan(midnight) == np.isnan(values)).all():
                hour, minute, second = time // 10_000, time // 100 % 100, time % 100
                return np.asarray(midnight + hour * 3600 + minute * 60 + second)
    # Milliseconds, microseconds and nanoseconds. As seconds they would be past the year 5000.
    while np.fmax.reduce(values) >= 1e11:
        values[values >= 1e11] /= 1000
    return values


def _from_timestamps(cells: Any) -> Floats | None:
    """The quick way, for Arrow's own times and for ISO 8601."""
    for zone in (None, "UTC"):
        try:
            stamps = cells.cast(pa.timestamp("us", zone), safe=False)
        except pa.ArrowException:
            continue
        return np.where(nulls(stamps), np.nan, to_numpy(stamps, np.int64) / 1e6)
    return None


def _from_dates(table: Table, column: Column, keep: Bools, order: str | None) -> Floats:
    parts = pc.extract_regex(column.cells.cast(pa.large_string()), _DATE)

    def part(name: str, value: Callable[[str], float]) -> Floats:
        coded = code(pc.struct_field(parts, name), lambda text: text or "")
        return np.array([value(text.lower()) for text in coded.texts], np.float64)[coded.codes]

    # A month's name is given as a negative number.
    first, second, third = (part(name, _date_part) for name in ("first", "second", "third"))
    year_first = first > 31
    open_order = keep & ~year_first & (first > 0) & (second > 0)
    if order is None:
        dotted = part("mark", lambda mark: mark == ".") > 0
        order = _settle_order(table, column, open_order, first, second, dotted)
    day_first = (second < 0) | ((first > 0) & (order == "day-first"))
    year = np.where(year_first, first, third)
    year += np.where(year < 69, 2000, np.where(year < 100, 1900, 0))
    month = np.abs(np.where(year_first | day_first, second, first))
    day = np.where(year_first, third, np.where(day_first, first, second))

    hour, minute, seconds, fraction = (
        part(name, lambda text: numbers.number(text) or 0)
        for name in ("hour", "minute", "seconds", "fraction")
    )
    half = part("half", lambda text: {"am": 0, "pm": 12}.get(text, -1))
    hour = np.where(hour > 24, np.nan, np.where(half < 0, hour, hour % 12 + half))
    clock = hour * 3600 + minute * 60 + seconds + fraction - part("zone", _zone_seconds)
    return _midnights(year, month, day) + clock


def _settle_order(
    table: Table, column: Column, rows: Bools, first: Floats, second: Floats, dotted: Bools
) -> str:
    day_first, month_first = rows & (first > 12), rows & (second > 12)
    if day_first.any() or month_first.any():
        return "day-first" if day_first.sum() >= month_first.sum() else "month-first"
    fault = (
        "could be day-first or month-first, and no other date settles it. "
        "Give --date-order day-first or --date-order month-first."
    )
    table.refuse(rows & (first != second) & ~dotted, column, fault)
    return "day-first"


def _date_part(text: str) -> float:
    if text.isdigit():
        return int(text)
    return -1 - _MONTHS.index(text[:3]) if text[:3] in _MONTHS else np.nan


def _zone_seconds(zone: str) -> float:
    digits = zone[1:].replace(":", "").ljust(4, "0")
    return (-60 if zone[:1] == "-" else 60) * (int(digits[:2]) * 60 + int(digits[2:]))


def _midnights(year: Floats, month: Floats, day: Floats) -> Floats:
    """NaN for a day that no calendar has."""
    valid = (year >= 1000) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    start, end = (
        (months + ahead).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
        for ahead in (0, 1)
    )
    return np.where(valid & (day <= end - start), (start + day - 1) * DAY, np.nan)
