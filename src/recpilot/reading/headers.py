"""Where a table starts among a file's first rows, and whether it has a header."""

import re
from collections.abc import Sequence

from recpilot.reading import names
from recpilot.reading.numbers import number
from recpilot.reading.table import Column

HEAD_ROWS = 60


def named_row(rows: Sequence[Sequence[str]], given: set[str]) -> int | None:
    """The row that names the most roles, if it names two. `given` holds the user's own names."""
    rows = [row[:200] for row in rows]
    scores = [
        len({names.key(c) if names.key(c) in given else names.role_of(c) for c in row} - {None})
        for row in rows
    ]
    best = max(scores, default=0)
    return scores.index(best) if best >= 2 else None


def find_start(rows: Sequence[Sequence[str]], given: set[str]) -> tuple[int, bool]:
    """The table's first row, and whether that row is a header."""
    named = named_row(rows, given)
    if named is not None:
        return named, True
    start = _below_titles(rows)
    body = [row for row in rows[start + 1 :] if any(row)]
    return start, _is_header(rows[start], body, given)


def last_header_row(rows: Sequence[Sequence[str]], start: int) -> int:
    """Qualtrics writes its header again in words (`Start Date`), and then as JSON."""
    for last, row in enumerate(rows[start + 1 :], start):
        first = row[0] if row else ""
        if first not in ("Start Date", "Response ID") and not first.startswith('{"ImportId"'):
            return last
    return len(rows) - 1


def worded(columns: list[Column], more_headers: Sequence[Sequence[str]]) -> list[Column]:
    for column, wording in zip(columns, more_headers[0] if more_headers else (), strict=False):
        column.wording = wording
    return columns


def column_names(header: Sequence[str], width: int) -> list[str]:
    """The header's names, or `column 1`, `column 2`... if it is empty."""
    if not header:
        return [f"column {place + 1}" for place in range(width)]
    return [*header, *[""] * width][:width]


def title_notes(source: str, rows: Sequence[Sequence[str]]) -> list[str]:
    count = sum(map(any, rows))
    lines = "1 line" if count == 1 else f"{count} lines"
    return [f"Passed over {lines} above the table in {source}."] if count else []


def _below_titles(rows: Sequence[Sequence[str]]) -> int:
    filled = [sum(map(bool, row)) for row in rows]
    start = 0
    if 0 in filled[:10]:  # export details, as pairs, that a blank row sets apart from the table
        blank = filled.index(0)
        if max(filled[:blank], default=0) <= 2 < max(filled[blank:]):
            start = blank
    candidates = range(start, len(rows))
    first = next((r for r in candidates if filled[r]), 0)
    return next((r for r in candidates if filled[r] > 1 and not rows[r][0].startswith("# ")), first)


def _is_header(first: Sequence[str], body: Sequence[Sequence[str]], given: set[str]) -> bool:
    if names.role_of(first[0]) or any(names.key(cell) in given for cell in first):
        return True
    if not first[0] and all(first[1:]):  # the empty corner of a wide sheet
        return True
    if len(first) > 3 and list(first) == [str(place) for place in range(len(first))]:
        return True
    votes = 0
    for place, cell in enumerate(first[:200]):
        below = [row[place] for row in body if place < len(row) and row[place]]
        if not cell or not below:
            continue
        if all(number(text) is not None for text in below):
            votes += 1 if number(cell) is None else -1
        elif all(re.search(r"\d", text) for text in below):
            votes += not re.search(r"\d", cell)
    return votes > 0
