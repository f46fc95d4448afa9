"""From a path or a stream to its bytes, decompressed and within the limits."""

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
from typing import Any

import chardet

from recpilot.errors import InputError
from recpilot.reading import limits
from recpilot.reading.table import listed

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
