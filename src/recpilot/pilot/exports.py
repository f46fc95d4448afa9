"""The study's data as CSV files or as one workbook. None holds a private link."""

import io
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Engine, Select, select

from recpilot.data.exporting import csv_text
from recpilot.errors import InputError
from recpilot.service import schema

_ratings, _items, _people = schema.ratings.c, schema.items.c, schema.participants.c
_unseen, _answers = schema.unseen.c, schema.answers.c
_TIMES = ("timestamp", "consented_at")
_EPOCH = datetime(1970, 1, 1)
_SHEET_ROWS = 1_048_576

EXPORTS: dict[str, Select[*tuple[Any, ...]]] = {
    "ratings": select(
        _ratings.person.label("user"),
        *_ratings["item", "rating", "mode"],
        _ratings.rated_at.label("timestamp"),
    ).order_by(*schema.ratings.primary_key),
    "items": select(*_items["item", "title", "description", "categories", "link"]).order_by(
        _items.item
    ),
    "participants": select(
        _people.person.label("user"), *_people["purpose", "arm", "consented_at"]
    ).order_by(_people.consented_at),
    "answers": select(
        _answers.person.label("user"), *_answers["mode", "relevance", "novelty", "source"]
    ).order_by(*schema.answers.primary_key),
    "unseen": select(_unseen.person.label("user"), _unseen.item).order_by(
        *schema.unseen.primary_key
    ),
}


def export(engine: Engine, name: str) -> bytes:
    """One table. The byte-order mark makes Excel read it as UTF-8."""
    with engine.connect() as connection:
        rows = _rows(connection, name)
        return csv_text(next(rows), rows).encode("utf-8-sig")


def workbook(engine: Engine) -> bytes:
    """A sheet for each table. Its cells have types, so an id such as 007 stays as it is."""
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with engine.connect() as connection, Workbook(file := io.BytesIO(), options) as book:
        for name in EXPORTS:
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
            sheet.set_column(0, 5, 20)
            sheet.freeze_panes(1, 0)
            for number, row in enumerate(_rows(connection, name)):
                if number == _SHEET_ROWS:
                    raise InputError(f"The {name} do not fit a sheet. Take {name}.csv.")
                sheet.write_row(number, 0, row)
    return file.getvalue()


def _rows(connection: Connection, name: str) -> Iterator[Sequence[Any]]:
    """The header, and then the rows."""
    result = connection.execute(EXPORTS[name].execution_options(yield_per=5000))
    yield (header := list(result.keys()))
    for row in result:
        yield [_cell(column, value) for column, value in zip(header, row, strict=True)]


def _cell(column: str, value: Any) -> Any:
    if column in _TIMES and value is not None:  # in UTC; a spreadsheet reads no zone
        return _EPOCH + timedelta(seconds=round(value))
    return "|".join(value) if isinstance(value, list) else value
