"""What every format is read into: named Arrow columns that can say where a row came from."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recpilot.arrays import Array, Bools, Ints
from recpilot.data.exporting import unguarded
from recpilot.data.ids import as_text
from recpilot.errors import InputError

SAMPLE = 1000


class Coded(NamedTuple):
    """A column as its distinct texts, so that Python looks at each only once."""

    texts: list[str]  # two may be equal, once tidied
    codes: Ints

    def where(self, test: Callable[[str], object]) -> Bools:
        passed = np.fromiter(map(test, self.texts), bool, len(self.texts))
        return passed[self.codes] if passed.any() else np.zeros(len(self.codes), bool)

    def equal(self, text: str) -> Bools:
        return self.where(text.__eq__) if text in self.texts else np.zeros(len(self.codes), bool)


@dataclass(eq=False)
class Column:
    name: str
    cells: Any  # an Arrow chunked array
    exact: bool = False  # a program's values, not text that was typed or saved by a spreadsheet
    _coded: Coded | None = field(default=None, repr=False)

    @property
    def label(self) -> str:
        return shown(self.name) if self.name else "the sheet"

    @property
    def is_flat(self) -> bool:
        return not pa.types.is_nested(self.cells.type)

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
        texts = map(self.text, self.cells.drop_null().slice(0, SAMPLE).to_pylist())
        return [text for text in texts if text]

    def take(self, rows: Ints) -> "Column":
        return Column(self.name, self.cells.take(to_arrow(rows)), self.exact)


@dataclass(eq=False)
class Table:
    source: str
    columns: list[Column]
    place: Callable[[int], str]  # of a row, as the user would look for it: "line 7"
    headed: bool = True
    notes: list[str] = field(default_factory=list)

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
        text = unicodedata.normalize("NFC", text.strip("\ufeff\u200b").strip())
    return unguarded(text) if "'" in text else text


def shown(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: list[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(shown, names[:most])) + more


def code(cells: Any, text: Callable[[Any], str]) -> Coded:
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    if not len(encoded):
        return Coded([], np.zeros(0, np.int32))
    texts = [text(cell) for cell in encoded.chunks[-1].dictionary.to_pylist()]
    return Coded(texts, np.concatenate([np.from_dlpack(c.indices) for c in encoded.chunks]))


# Arrow's own bridges to numpy import pandas, which takes longer than reading a small file.
def to_numpy(cells: Any, dtype: type[np.generic]) -> Array:
    """A copy of a chunked array of `dtype`. Where a cell is null, the value is arbitrary."""
    parts = [
        np.frombuffer(chunk.buffers()[1], dtype, chunk.offset + len(chunk))[chunk.offset :]
        for chunk in cells.chunks
        if len(chunk)
    ]
    return np.concatenate(parts) if parts else np.zeros(0, dtype)


def to_arrow(numbers: Ints) -> Any:
    buffer = pa.py_buffer(np.ascontiguousarray(numbers, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, buffer])


def nulls(cells: Any) -> Bools:
    if not cells.null_count:
        return np.zeros(len(cells), bool)
    return to_numpy(cells.is_null().cast(pa.uint8()), np.uint8).view(bool)
