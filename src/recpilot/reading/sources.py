"""Any source as a `Table`. The format is told by content, never by the file's extension."""

import os
import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recpilot.errors import InputError
from recpilot.reading import frames, limits, names, opening
from recpilot.reading.coding import TEXT_TYPES, to_numpy
from recpilot.reading.delimited import read_delimited
from recpilot.reading.options import ReadOptions
from recpilot.reading.table import Table

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class Kind(NamedTuple):
    """How reading the ratings differs from reading the catalogue."""

    prefix: str  # of its options
    member: str  # its file in a MovieLens or RecBole zip
    role: str  # the column that marks its sheet in a workbook


RATINGS = Kind("", r"ratings\.(csv|dat)|u\.data|.*\.inter", "user")
CATALOG = Kind("catalog_", r"(movies|items)\.(csv|dat)|.*\.item", "item")


def read_table(source: Any, options: ReadOptions, kind: Kind) -> Table:
    is_file = isinstance(source, str | os.PathLike) or hasattr(type(source), "read")
    table = _read_file(source, options, kind) if is_file else frames.read_frame(source)
    if not len(table):
        raise InputError(f"{table.source} has no rows.")
    limits.check_shape(table.source, len(table), len(table.columns))
    _check_cells(table)
    return table


def _read_file(source: Any, options: ReadOptions, kind: Kind) -> Table:
    file = options.for_file(kind.prefix)
    name, data = opening.load(source, kind.member)
    given = _given_names(options)
    if data.startswith(b"PAR1"):
        return frames.read_parquet(name, data)
    if data.startswith((opening.ZIP, _OLD_EXCEL)):
        from recpilot.reading.workbooks import read_workbook

        return read_workbook(name, data, file.sheet, given, f"{file.prefix}sheet", kind.role)
    flag = f"{file.prefix}encoding"
    data, encoding = opening.as_utf8(name, data, file.encoding, flag)
    if not data or data.isspace():
        raise InputError(f"{name} is empty: it has no rows.")
    if re.match(rb"(?i)\s*<(!doctype|html|\?xml)", data):
        raise InputError(f"{name} is a web page or XML, not a table. Export it as CSV.")
    if re.match(rb'\s*(\[\s*)?\{\s*"', data):
        table = frames.read_json(name, data)
        if kind is RATINGS and len(table) == 1:
            raise InputError(
                f"{name} is a single JSON object. Write an object for each row, as JSON Lines or "
                "in one array (orient='records' in pandas)."
            )
    else:
        table = read_delimited(name, data, file, given)
    if not file.encoding and not encoding.lower().startswith(("ascii", "utf")):
        table.notes.append(
            f"{name} was read as {encoding}. If its letters look wrong, give {flag}."
        )
    return table


def _given_names(options: ReadOptions) -> set[str]:
    chosen = [v for k, v in options if k.endswith("_column") and isinstance(v, str)]
    keys = {names.key(name) for name in (*chosen, *options.mode_column)}
    return {key for key in keys if key not in ("", "none") and not key.isdigit()}


def _check_cells(table: Table) -> None:
    for column in table.columns:
        if column.cells.type in TEXT_TYPES and column.cells.nbytes > limits.CELL_BYTES:
            lengths = pc.binary_length(column.cells)
            if (pc.max(lengths).as_py() or 0) > limits.CELL_BYTES:
                long = to_numpy(lengths.cast(pa.int64()), np.int64) > limits.CELL_BYTES
                table.refuse(long, column, f"is past the limit of {limits.CELL_BYTES:,} bytes.")
