"""Columns of ids and modes, as `Ids` and numbers."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pyarrow as pa

from recpilot.arrays import Bools
from recpilot.data.building import Numbered
from recpilot.data.ids import Ids
from recpilot.data.ratings import NO_MODE
from recpilot.errors import InputError
from recpilot.reading import limits
from recpilot.reading.numbers import BLANKS
from recpilot.reading.table import Coded, Column, SourceTable, code, listed, to_arrow

_ROUNDED = re.compile(r"\d([.,]\d{1,9})?E\+[12]\d")  # how a spreadsheet saves a long number
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")
_NO_MODE = BLANKS - {"none"}
_GUESTS = frozenset({"guest", "anonymous", "(not set)", "\\n"})
_NULL_MARKS = frozenset({"NA", "N/A", "#N/A", "NULL", "null", "None", "nan", "\\N", "(not set)"})
_STAND_INS = BLANKS | {"0", "0.0", "-1", "-1.0", "nan", "unknown", "undefined", "-"}


def check_digits(table: SourceTable, column: Column, keep: Bools) -> None:
    """Refuse ids that were rounded on the way here, because rounding merges them."""
    coded = column.coded()
    if pa.types.is_floating(column.cells.type):
        exact = 2**24 if column.cells.type == pa.float32() else 2**53
        rounded = coded.where(
            lambda text: text and (abs(float(text)) >= exact or ("." in text and len(text) > 16))
        )
    elif "E+" in "".join(coded.texts):
        rounded = coded.where(_ROUNDED.fullmatch)
    else:
        return
    fault = "is an id that lost digits by being held as a number. Export that column as text."
    table.refuse(rounded & keep, column, fault)


def guests(users: Coded, implicit: bool) -> Bools:
    """Rows whose user id stands for nobody.

    `0` or `NA` can be a real id, so it is a stand-in only if it far outweighs every real one.
    """
    certain = _GUESTS | {"null"} if implicit else _GUESTS
    nobody, doubtful = np.zeros((2, len(users.texts)), bool)
    suspects = certain | _STAND_INS
    for place, text in enumerate(map(str.lower, users.texts)):
        if text in suspects:
            (nobody if text in certain else doubtful)[place] = True
    if doubtful.any():
        rows = np.bincount(users.codes, minlength=len(users.texts))
        real = rows[~(nobody | doubtful)]
        if len(real) >= 5:
            nobody |= doubtful & (rows >= max(20, 5 * real.max()))
    return nobody[users.codes] if nobody.any() else np.zeros(len(users.codes), bool)


def number(coded: Coded, keep: Bools | None = None) -> Numbered:
    """The ids of the kept rows, and each kept row's number."""
    codes, used = coded.codes, np.ones(len(coded.texts), bool)
    if keep is None or not keep.all():
        codes = codes if keep is None else codes[keep]
        used = np.bincount(codes, minlength=len(used)) > 0
    # Sorting the codes spares a dictionary of all ids, which costs more than reading them.
    order = sorted(np.flatnonzero(used).tolist(), key=coded.texts.__getitem__)
    texts = np.array(coded.texts, object)[order]
    new = np.append(True, texts[1:] != texts[:-1])
    numbers = np.zeros(len(used), np.int32)
    numbers[order] = np.cumsum(new) - 1
    return Ids(tuple(texts[new])), numbers[codes]


def id_notes(role: str, ids: Ids) -> list[str]:
    """Ids stay exact, so point out those that an export may have made up."""
    notes = []
    if twins := sum(label[:-2] in ids.numbers for label in ids if label.endswith(".0")):
        notes.append(
            f"{role} ids that appear both with and without a final .0, and count as two: {twins:,}."
        )
    emails = [label.lower() for label in ids if "@" in label]
    if twins := len(emails) - len(set(emails)):
        notes.append(
            f"Email addresses that differ from another only in case, and count as two: {twins:,}. "
            "Put the column in lower case to join them."
        )
    if marks := sorted(_NULL_MARKS.intersection(ids)):
        notes.append(
            f"{role} ids that may mean 'unknown', and count as real: {listed(marks)}. "
            "Empty those cells to skip their rows."
        )
    return notes


def usual_spellings(uses: Counter[str]) -> dict[str, str]:
    """For names of categories or modes: `drama` and `Drama.` become the commoner `Drama`."""
    usual: dict[str, str] = {}
    spellings = {}
    for name in sorted(uses, key=lambda name: (-uses[name], name)):
        plain = unicodedata.normalize("NFKC", name).casefold().translate(_TYPOGRAPHY)
        spellings[name] = usual.setdefault(" ".join(plain.split()).removesuffix("."), name)
    return spellings


def combine(columns: list[Column]) -> Coded:
    """Several columns as one, with texts such as `Weekend / Home`."""
    parts: list[tuple[str, ...]] = [()]
    codes = np.zeros(len(columns[0].cells), np.int64)
    for column in columns:
        coded = column.coded()
        uses: Counter[str] = Counter()
        for text, rows in zip(coded.texts, np.bincount(coded.codes).tolist(), strict=True):
            uses[text] += rows
        usual = usual_spellings(uses)
        texts = ["" if text.lower() in _NO_MODE else usual[text] for text in coded.texts]
        pairs = code(pa.chunked_array([to_arrow(codes * len(texts) + coded.codes)]), str)
        halves = (divmod(int(pair), len(texts)) for pair in pairs.texts)
        parts = [(*parts[before], texts[own]) for before, own in halves]
        codes = pairs.codes.astype(np.int64)
    return Coded([" / ".join(t or "-" for t in p) if any(p) else NO_MODE for p in parts], codes)


def number_modes(table: SourceTable, columns: list[Column], keep: Bools) -> Numbered:
    if not columns:
        return Ids((NO_MODE,)), np.zeros(np.count_nonzero(keep), np.int32)
    modes = number(combine(columns), keep)
    if len(modes[0]) > limits.MODES:
        raise InputError(
            f"{table.source}: {listed([column.name for column in columns])} would make "
            f"{len(modes[0]):,} modes, past the limit of {limits.MODES}. "
            "Give another --mode-column, or --mode-column none."
        )
    return modes
