"""What every format is read into: named Arrow columns that can say where a row came from."""

import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recpilot.arrays import Array, Bools, Ints
from recpilot.data.exporting import unguarded
from recpilot.data.ids import as_text
from recpilot.errors import InputError
from recpilot.reading.platforms import UNRECOGNISED, Platform

TEXT_TYPES = (pa.string(), pa.large_string())


class Coded(NamedTuple):
    """A column as its distinct texts, so that Python looks at each only once."""

    texts: list[str]  # two may be equal, once tidied
    codes: Ints

    def where(self, test: Callable[[str], object]) -> Bools:
        passed = np.fromiter(map(test, self.texts), bool, len(self.texts))
        return passed[self.codes] if passed.any() else np.zeros(len(self.codes), bool)

    def canonical(self) -> Ints:
        """Codes that are equal wherever the texts are."""
        firsts: dict[str, int] = {}
        codes = [firsts.setdefault(text, code) for code, text in enumerate(self.texts)]
        return self.codes if len(firsts) == len(codes) else np.array(codes, np.int32)[self.codes]

    def equal(self, text: str) -> Bools:
        return self.where(text.__eq__) if text in self.texts else np.zeros(len(self.codes), bool)


def code(cells: Any, tidy: Callable[[Any], str]) -> Coded:
    """`tidy` makes a cell text. It is spared the cells that are one word of plain ASCII."""
    if not len(cells):
        return Coded([], np.zeros(0, np.int32))
    with suppress(pa.ArrowInvalid):  # a number too large
        if (coded := _code_serial_numbers(cells)) is not None:
            return coded
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    distinct = encoded.chunks[-1].dictionary
    codes: Any = np.concatenate([np.from_dlpack(chunk.indices) for chunk in encoded.chunks])
    if cells.type not in TEXT_TYPES:
        return Coded([tidy(cell) for cell in distinct.to_pylist()], codes)
    # Ids are sorted later, and Arrow does most of that work faster.
    order = pc.sort_indices(distinct)
    distinct = pa.chunked_array([distinct.take(order)])
    texts = distinct.to_pylist()
    plain = pc.match_substring_regex(distinct, r"\A[!-&(-~]+\z").cast(pa.uint8())
    for place in np.flatnonzero((to_numpy(plain, np.uint8) == 0) | nulls(plain)).tolist():
        texts[place] = tidy(texts[place])
    places = np.empty(len(texts), np.int32)
    places[np.from_dlpack(order).astype(np.int64)] = np.arange(len(texts))
    return Coded(texts, places[codes])


def _code_serial_numbers(cells: Any) -> Coded | None:
    """Most ids are small whole numbers, which a table codes several times faster than a hash."""
    if cells.null_count == len(cells) or cells.type not in TEXT_TYPES:
        return None
    if not all(pc.all(pc.ascii_is_decimal(chunk), min_count=0).as_py() for chunk in cells.chunks):
        return None
    numbers, empty = to_numpy(cells.cast(pa.int64()), np.int64), nulls(cells)
    numbers[empty] = 0
    if (last := numbers.max() + 1) > 2 * len(numbers):
        return None
    numbers[empty] = last
    counts = np.bincount(numbers)
    present = np.flatnonzero(counts)
    texts = [*map(str, present[present < last].tolist()), *([""] if cells.null_count else [])]
    digits = np.fromiter(map(len, texts), np.int64, len(texts))
    if digits @ counts[present] != pc.sum(pc.binary_length(cells)).as_py():  # leading zeros
        return None
    return Coded(texts, (np.cumsum(counts > 0, dtype=np.int32) - 1)[numbers])


def cast_or_none(cells: Any, kind: Any) -> Any:
    """The cells as another Arrow type, if all convert. Failing is slow, so a few go first."""
    try:
        if len(cells) > 1000:
            cells.slice(0, 100).cast(kind, safe=False)
        return cells.cast(kind, safe=False)
    except pa.ArrowException:
        return None


def arrow_file(content: Any) -> Any:
    """A copy of the bytes, in Arrow's own memory, for its readers.

    Their threads let go of the input after the read returns. To free Python's memory a thread
    needs the GIL, and asking for that while Python exits aborts the process.
    """
    copy = pa.allocate_buffer(len(content))
    pa.FixedSizeBufferWriter(copy).write(content)
    return pa.BufferReader(copy)


# Arrow's own bridges to numpy import pandas, which takes longer than reading a small file.
def to_numpy(cells: Any, dtype: type[np.generic]) -> Array:
    """A copy of a chunked array of `dtype`. Where a cell is null, the value is arbitrary."""
    parts = [
        np.frombuffer(chunk.buffers()[1], dtype, chunk.offset + len(chunk))[chunk.offset :]
        for chunk in cells.chunks
        if len(chunk)
    ]
    return np.concatenate(parts) if parts else np.zeros(0, dtype)


def to_mask(rows: Bools) -> Any:
    bits = pa.py_buffer(np.packbits(rows, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(rows), [None, bits])


def to_arrow(numbers: Ints) -> Any:
    buffer = pa.py_buffer(np.ascontiguousarray(numbers, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, buffer])


def nulls(cells: Any) -> Bools:
    if not cells.null_count:
        return np.zeros(len(cells), bool)
    return to_numpy(cells.is_null().cast(pa.uint8()), np.uint8).view(bool)


SAMPLE = 1000


@dataclass(eq=False)
class Column:
    name: str
    cells: Any  # an Arrow chunked array
    exact: bool = False  # a program's values, not text that was typed or saved by a spreadsheet
    _coded: Coded | None = field(default=None, repr=False)
    _sample: list[str] | None = field(default=None, repr=False)
    wording: str = ""  # a survey's question, where the name is only its number

    @classmethod
    def of(cls, name: str, coded: Coded) -> "Column":
        texts = pa.chunked_array([[text or None for text in coded.texts]], pa.string())
        return cls(name, texts.take(to_arrow(coded.codes)), True)

    @property
    def label(self) -> str:
        return shown(self.name) if self.name else "the sheet"

    @property
    def is_flat(self) -> bool:
        return not pa.types.is_nested(self.cells.type)

    @property
    def is_empty(self) -> bool:
        if pa.types.is_list(self.cells.type) or pa.types.is_large_list(self.cells.type):
            return not len(pc.list_flatten(self.cells))
        return bool(self.cells.null_count == len(self.cells))

    def text(self, cell: object) -> str:
        if isinstance(cell, str):
            return tidy(cell) if not self.exact or cell.isspace() else cell
        if isinstance(cell, bytes):
            return cell.decode(errors="backslashreplace")
        return "" if cell is None or cell != cell else as_text(cell)

    def coded(self) -> Coded:
        if self._coded is None:
            self._coded = code(self.cells, self.text)
        return self._coded

    def sample(self) -> list[str]:
        """The first cells that are not empty."""
        if self._sample is None:
            cells: list[object] = []
            for chunk in self.cells.chunks:
                if len(cells) < SAMPLE:
                    cells += chunk.drop_null().slice(0, SAMPLE - len(cells)).to_pylist()
            self._sample = [text for text in map(self.text, cells) if text]
        return self._sample

    def take(self, rows: Ints) -> "Column":
        return Column(self.name, self.cells.take(to_arrow(rows)), self.exact)


@dataclass(eq=False)
class SourceTable:
    source: str
    columns: list[Column]
    place: Callable[[int], str]  # of a row, as the user would look for it: "line 7"
    headed: bool = True
    notes: list[str] = field(default_factory=list)
    file_starts: tuple[int, ...] = (0,)  # the first row of each file
    platform: Platform = UNRECOGNISED
    ignored: list[Column] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    def refuse(self, rows: Bools, column: Column, fault: str) -> None:
        """Raise for the first of `rows`, if there is one."""
        if rows.any():
            row = int(rows.argmax())
            cell = shown(str(column.cells[row].as_py()).strip())
            raise InputError(f"{self.source}, {self.place(row)}: {cell} in {column.label} {fault}")

    def listing(self) -> str:
        return listed([column.name for column in self.columns])


def tidy(text: str) -> str:
    """A cell without what editors add unseen: edge spaces, split accents and formula guards."""
    text = text.strip()
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.strip("\ufeff\u200b").strip().replace("\xa0", " "))
    return unguarded(text) if "'" in text else text


def shown(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(texts: list[str], most: int = 100) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(shown, texts[:most])) + more
