"""Any source as a `SourceTable`. The format is told by content, never by the file's extension."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recpilot.errors import InputError
from recpilot.reading import frames, limits, names
from recpilot.reading.delimited import read_delimited
from recpilot.reading.options import ReadOptions
from recpilot.reading.table import TEXT_TYPES, SourceTable, listed, to_numpy

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class Contents(NamedTuple):
    """How reading the ratings differs from reading the catalogue."""

    prefix: str  # of its options
    member: str  # its file in a MovieLens or RecBole zip
    role: str  # the column that marks its sheet in a workbook


RATINGS = Contents("", r"ratings\.(csv|dat)|u\.data|.*\.inter", "user")
CATALOG = Contents("catalog_", r"(movies|items)\.(csv|dat)|.*\.item", "item")


def read_table(source: Any, options: ReadOptions, contents: Contents = RATINGS) -> SourceTable:
    """Named columns from a file or a data frame, with no role given to any."""
    is_file = isinstance(source, str | os.PathLike) or hasattr(type(source), "read")
    table = _read_file(source, options, contents) if is_file else frames.read_frame(source)
    if not len(table):
        raise InputError(f"{table.source} has no rows.")
    limits.check_shape(table.source, len(table), len(table.columns))
    _check_cells(table)
    return table


def _read_file(source: Any, options: ReadOptions, contents: Contents) -> SourceTable:
    file = options.for_file(contents.prefix)
    name, data = load(source, contents.member)
    given = _given_names(options)
    if data.startswith(b"PAR1"):
        return frames.read_parquet(name, data)
    if data.startswith((ZIP, _OLD_EXCEL)):
        from recpilot.reading.workbooks import read_workbook

        return read_workbook(name, data, file.sheet, given, f"{file.prefix}sheet", contents.role)
    flag = f"{file.prefix}encoding"
    data, encoding = as_utf8(name, data, file.encoding, flag)
    if not data or data.isspace():
        raise InputError(f"{name} is empty: it has no rows.")
    if re.match(rb"(?i)\s*<(!doctype|html|\?xml)", data):
        raise InputError(f"{name} is a web page or XML, not a table. Export it as CSV.")
    if re.match(rb'\s*(\[\s*)?\{\s*"', data):
        table = frames.read_json(name, data)
        if contents is RATINGS and len(table) == 1:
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


def _check_cells(table: SourceTable) -> None:
    for column in table.columns:
        if column.cells.type in TEXT_TYPES and column.cells.nbytes > limits.CELL_BYTES:
            lengths = pc.binary_length(column.cells)
            if (pc.max(lengths).as_py() or 0) > limits.CELL_BYTES:
                long = to_numpy(lengths.cast(pa.int64()), np.int64) > limits.CELL_BYTES
                table.refuse(long, column, f"is past the limit of {limits.CELL_BYTES:,} bytes.")


ZIP = b"PK\x03\x04"
# A table has too few accents to tell one legacy code page from another, so any other needs a flag.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_PIECE = 1 << 24
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def load(source: Any, member: str) -> tuple[str, bytes]:
    """A file's name and content. Of several files in a zip, `member` is the pattern to take."""
    name, data = _read(source)
    try:
        for magic, decompressor in _DECOMPRESSORS.items():
            if data.startswith(magic):
                return name, _drain(name, decompressor(io.BytesIO(data)), len(data))
        return _unzip(name, data, member) if data.startswith(ZIP) else (name, data)
    except _DAMAGE as error:
        raise InputError(f"{name} cannot be decompressed; it may be cut short: {error}") from None


def as_utf8(name: str, data: bytes, encoding: str | None, flag: str) -> tuple[bytes, str]:
    """The text, and the name of the encoding that it had."""
    encoding = (
        encoding
        or chardet.detect(data, max_bytes=limits.BYTES, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise InputError(f"{name} is not text, Parquet or a workbook. If it is text, give {flag}.")
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except LookupError:
        raise InputError(f"{flag}: there is no text encoding called {encoding!r}.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name}, line {line}: not {encoding} text. Check {flag}.") from None


def _read(source: Any) -> tuple[str, bytes]:
    if source == "-":
        return "standard input", _drain("Standard input", sys.stdin.buffer)
    if hasattr(source, "read"):
        name = Path(str(getattr(source, "name", "a stream"))).name
        return name, _drain(name, source)
    path = Path(os.path.expanduser(source))  # noqa: PTH111 pathlib's raises on "~$book.xlsx"
    name = path.name.encode(errors="replace").decode()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    try:
        with path.open("rb") as file:
            limits.check(name, os.fstat(file.fileno()).st_size, limits.BYTES, "bytes")
            return name, file.read() if path.is_file() else _drain(name, file)
    except FileNotFoundError:
        raise InputError(f"There is no file {source}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from None


def _drain(name: str, stream: Any, packed: int | None = None) -> bytes:
    content = io.BytesIO()
    while piece := stream.read(_PIECE):
        content.write(piece.encode() if isinstance(piece, str) else piece)
        if packed:
            limits.check_expansion(name, packed, content.tell())
        limits.check(name, content.tell(), limits.BYTES, "bytes")
    return content.getvalue()


def _unzip(name: str, data: bytes, member: str) -> tuple[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_expansion(name, len(data), sum(e.file_size for e in archive.infolist()))
        paths = archive.namelist()
        if "[Content_Types].xml" in paths or "mimetype" in paths:  # a workbook
            return name, data
        files = [p for p in paths if not p.endswith("/") and not p.startswith("__MACOSX")]
        wanted = [p for p in files if re.fullmatch(member, PurePosixPath(p).name)] or files
        if len(wanted) != 1:
            raise InputError(
                f"{name} holds {listed(files) or 'nothing'}. Unzip it and name a file."
            )
        return PurePosixPath(wanted[0]).name, archive.read(wanted[0])
