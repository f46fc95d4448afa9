"""Arrow columns as numpy arrays, and as codes for their distinct texts."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recpilot.arrays import Array, Bools, Ints

TEXT_TYPES = (pa.string(), pa.large_string())


class Coded(NamedTuple):
    """A column as its distinct texts, so that Python looks at each only once."""

    texts: list[str]  # two may be equal, once tidied
    codes: Ints

    def where(self, test: Callable[[str], object]) -> Bools:
        passed = np.fromiter(map(test, self.texts), bool, len(self.texts))
        return passed[self.codes] if passed.any() else np.zeros(len(self.codes), bool)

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
    if cells.null_count or cells.type not in TEXT_TYPES:
        return None
    if not all(pc.all(pc.ascii_is_decimal(chunk), min_count=0).as_py() for chunk in cells.chunks):
        return None
    numbers = to_numpy(cells.cast(pa.int64()), np.int64)
    if numbers.max() > 2 * len(numbers):
        return None
    counts = np.bincount(numbers)
    present = np.flatnonzero(counts)
    texts = list(map(str, present.tolist()))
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


def to_arrow(numbers: Ints) -> Any:
    buffer = pa.py_buffer(np.ascontiguousarray(numbers, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, buffer])


def nulls(cells: Any) -> Bools:
    if not cells.null_count:
        return np.zeros(len(cells), bool)
    return to_numpy(cells.is_null().cast(pa.uint8()), np.uint8).view(bool)
