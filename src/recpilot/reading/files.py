"""From paths or a stream to bytes, decompressed and within the limits."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import chardet

from recpilot.errors import InputError
from recpilot.reading import limits

ZIP = b"PK\x03\x04"
# A table has too few accents to tell one legacy code page from another, so any other needs a flag.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_NO_TABLE = re.compile(
    r"(?i)/$|(^|/)([._]|~\$)|(^|/)(readme|licen[cs]e|thumbs\.db|desktop\.ini)[^/]*$|\.(md|pdf)$"
)
_PIECE = 1 << 24
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def load(source: Any, member: str) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. A folder or a zip gives those that match `member`, or all."""
    for name, path in _paths(source, member):
        yield from _unpacked(*_read(path, name), member)


def _paths(source: Any, member: str) -> list[tuple[str | None, Any]]:
    if isinstance(source, list | tuple):
        return [found for one in source for found in _paths(one, member)]
    if hasattr(source, "read") or source == "-":
        return [(None, source)]
    path = Path(os.path.expanduser(source))  # noqa: PTH111 pathlib's raises on "~$book.xlsx"
    if os.path.isdir(path):  # noqa: PTH112 pathlib's raises on a name that is too long
        inside = [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()]
        return [(name, path / name) for name in _tables(path.name, inside, member)]
    matches = [] if os.path.lexists(path) else sorted(glob.glob(str(path)))  # noqa: PTH207
    return _paths(matches, member) if matches else [(None, source)]


def _tables(source: str, paths: list[str], member: str) -> list[str]:
    files = sorted(path for path in paths if not _NO_TABLE.search(path))
    if not files:
        raise InputError(f"{source} holds no table.")
    return [path for path in files if re.fullmatch(member, PurePosixPath(path).name)] or files


def _unpacked(name: str, data: bytes, member: str) -> list[tuple[str, bytes]]:
    try:
        for magic, decompressor in _DECOMPRESSORS.items():
            if re.match(magic, data):
                packed = io.BytesIO(data)
                return [(name, _drain(name, decompressor(packed), packed))]
        return _unzip(name, data, member) if data.startswith(ZIP) else [(name, data)]
    except _DAMAGE as error:
        raise InputError(f"{name} cannot be decompressed; it may be cut short: {error}") from None


def as_utf8(name: str, data: bytes, encoding: str | None, flag: str) -> tuple[bytes, str]:
    """The text, and the name of the encoding that it had."""
    if encoding is None:
        # Only an accent can come late. Hive's separator would pass for binary.
        text = (data[:200_000] if data.isascii() else data).replace(b"\x01", b"\t")
        found = chardet.detect(text, max_bytes=limits.BYTES, include_encodings=_ENCODINGS)
        encoding = found["encoding"]
        if encoding in ("ascii", "utf-8"):  # a copy would only cost memory
            return data, encoding
    if encoding is None:
        raise InputError(f"{name} is not text, Parquet or a workbook. If it is text, give {flag}.")
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
    except LookupError:
        raise InputError(f"{flag}: there is no text encoding called {encoding!r}.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name}, line {line}: not {encoding} text. Check {flag}.") from None


def _read(source: Any, name: str | None) -> tuple[str, bytes]:
    if source == "-":
        return "standard input", _drain("Standard input", sys.stdin.buffer)
    if hasattr(source, "read"):
        name = Path(str(getattr(source, "name", "a stream"))).name
        return name, _drain(name, source)
    path = Path(os.path.expanduser(source))  # noqa: PTH111 pathlib's raises on "~$book.xlsx"
    name = (name or path.name).encode(errors="replace").decode()
    try:
        with path.open("rb") as file:
            limits.check(name, os.fstat(file.fileno()).st_size, limits.BYTES, "bytes")
            return name, file.read() if path.is_file() else _drain(name, file)
    except FileNotFoundError:
        raise InputError(f"There is no file {source}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from None


def _drain(name: str, stream: Any, packed: io.BytesIO | None = None) -> bytes:
    content = io.BytesIO()
    while piece := stream.read(_PIECE):
        content.write(piece.encode() if isinstance(piece, str) else piece)
        if packed:
            limits.check_expansion(name, packed.tell(), content.tell())
        limits.check(name, content.tell(), limits.BYTES, "bytes")
    return content.getvalue()


def _unzip(name: str, data: bytes, member: str) -> list[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_expansion(name, len(data), sum(e.file_size for e in archive.infolist()))
        paths = archive.namelist()
        if "[Content_Types].xml" in paths or "mimetype" in paths:  # a workbook
            return [(name, data)]
        tables = _tables(name, paths, member)
        return [(p if len(tables) > 1 else PurePosixPath(p).name, archive.read(p)) for p in tables]
