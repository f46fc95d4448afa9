"""Sources whose columns have types: data frames, Parquet and JSON."""

import io
import json
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from recpilot.data.ids import as_text
from recpilot.errors import InputError
from recpilot.reading import headers, limits
from recpilot.reading.table import Column, SourceTable, arrow_file

IN_MEMORY = "a table in memory"


def read_frame(frame: Any) -> SourceTable:
    if hasattr(frame, "reset_index"):
        frame = frame.to_frame() if frame.ndim == 1 else frame  # as groupby returns
        return _table(IN_MEMORY, _pandas_columns(frame), "row")
    if isinstance(frame, Mapping):
        return _table(IN_MEMORY, [(str(name), _cells(c)) for name, c in frame.items()], "row")
    if not hasattr(frame, "__arrow_c_stream__"):
        raise InputError(
            f"Cannot read a {type(frame).__name__}. Give a path or a pandas, Polars or Arrow table."
        )
    try:
        return _arrow_table(IN_MEMORY, pa.RecordBatchReader.from_stream(frame).read_all(), "row")
    except pa.ArrowException as error:
        raise InputError(f"Cannot read this {type(frame).__name__} as a table: {error}") from None


def read_parquet(name: str, data: bytes) -> SourceTable:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(arrow_file(data))
        about = file.metadata
        limits.check_shape(name, about.num_rows, about.num_columns)
        size = sum(about.row_group(g).total_byte_size for g in range(about.num_row_groups))
        limits.check(name, size, limits.BYTES, "bytes once decompressed")
        return _arrow_table(name, file.read(), "row")
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet: {error}") from None


def read_json(name: str, data: bytes) -> SourceTable:
    """JSON Lines, or one array of objects."""
    import pyarrow.json

    try:
        return _arrow_table(name, pyarrow.json.read_json(arrow_file(data)), "record")
    except pa.ArrowException:  # an array, a field of mixed types, or a fault to be named
        records = list(_json_records(name, data))
    keys = list(dict.fromkeys(key for record in records for key in record))
    limits.check_shape(name, len(records), len(keys))
    columns = [(key, _cells([record.get(key) for record in records])) for key in keys]
    return _table(name, columns, "record")


def _json_records(name: str, data: bytes) -> Iterable[dict[str, Any]]:
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
    whole = data.lstrip().startswith(b"[")
    for line, text in enumerate([data] if whole else io.BytesIO(data), 1):
        try:
            parsed = decode(text.decode()) if text.strip() else []
        except (ValueError, RecursionError) as error:
            line += getattr(error, "lineno", 1) - 1 if whole else 0
            raise InputError(f"{name}, line {line}: not valid JSON.") from None
        for record in parsed if isinstance(parsed, list) else [parsed]:
            if not isinstance(record, dict):
                raise InputError(f"{name}, line {line}: each JSON record must be an object.")
            yield record


def _pandas_columns(frame: Any) -> list[tuple[str, Any]]:
    columns = [(as_text(name), _cells(cells)) for name, cells in frame.items()]
    taken = {name for name, _ in columns}
    index = [
        (str(name or ""), _cells(frame.index.get_level_values(level)))
        for level, name in enumerate(frame.index.names)
        if name not in taken and (name is not None or frame.index.dtype.kind != "i")
    ]
    return index + columns


def _cells(values: Any) -> Any:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # mixed types, such as 196 and "u7"
        blank = ("None", "nan", "<NA>", "NaT")
        texts = [None if not isinstance(v, str) and str(v) in blank else as_text(v) for v in values]
        return pa.array([t and t.encode(errors="replace").decode() for t in texts], pa.string())
    except TypeError:
        raise InputError("Each column must be a sequence of values.") from None


def _arrow_table(name: str, table: Any, unit: str) -> SourceTable:
    table = table.flatten()
    return _table(name, list(zip(table.column_names, table.columns, strict=True)), unit)


def _table(name: str, columns: list[tuple[str, Any]], unit: str) -> SourceTable:
    if len({len(cells) for _, cells in columns}) > 1:
        raise InputError("The columns differ in length.")
    titles = [title.strip() for title, _ in columns]
    headed = titles != [str(place) for place in range(len(titles))]
    titles = headers.column_names(titles if headed else [], len(titles))
    return SourceTable(
        name,
        [Column(t, _plain(cells), True) for t, (_, cells) in zip(titles, columns, strict=True)],
        lambda row: f"{unit} {row + 1}",
        headed,
    )


def _plain(cells: Any) -> Any:
    """A chunked array of a type that Arrow's functions all take."""
    if not isinstance(cells, pa.ChunkedArray):
        cells = pa.chunked_array([cells])
    categorical = pa.types.is_dictionary(cells.type)
    kind = cells.type.value_type if categorical else cells.type
    if isinstance(kind, pa.BaseExtensionType):  # UUIDs, periods, intervals
        texts = [None if cell is None else str(cell) for cell in cells.to_pylist()]
        return pa.chunked_array([texts], pa.string())
    if categorical:
        text = pa.dictionary(pa.int32(), pa.large_string())
        cells = cells.cast(text) if pa.types.is_string_view(kind) else cells
        cells = cells.cast(cells.type.value_type)
    if cells.type in (pa.string_view(), pa.null()):
        return cells.cast(pa.large_string())
    if cells.type in (pa.float16(), pa.bool_()):
        return cells.cast(pa.float32())
    return cells
