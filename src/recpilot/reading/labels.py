"""Columns of ids and modes, as `Ids` and numbers."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recpilot.arrays import Bools, Ints
from recpilot.data.building import Numbered
from recpilot.data.ids import UNKNOWN, Ids
from recpilot.data.ratings import NO_MODE
from recpilot.errors import InputError
from recpilot.reading import limits
from recpilot.reading.numbers import BLANKS
from recpilot.reading.table import (
    TEXT_TYPES,
    Coded,
    Column,
    SourceTable,
    cast_or_none,
    code,
    listed,
    nulls,
    to_arrow,
    to_mask,
    to_numpy,
)

_ROUNDED = re.compile(r"\d([.,]\d{1,9})?E\+[12]\d")  # how a spreadsheet saves a long number
_FEW_ROUNDED = 0.02  # of the rows
_LOST_DIGITS = "is an id that lost digits by being held as a number. Export that column as text."
_BLANK_LABELS = BLANKS | {"nan", "(not set)", "undefined"}
_NO_VISIT = f"^({'|'.join(map(re.escape, sorted(_BLANK_LABELS)))})$"
_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")
_NO_MODE = BLANKS - {"none"}
_GUESTS = frozenset({"guest", "anonymous", "(not set)", "\\n"})
_NULL_MARKS = frozenset({"NA", "N/A", "#N/A", "NULL", "null", "None", "nan", "\\N", "(not set)"})
_STAND_INS = BLANKS | {"0", "0.0", "-1", "-1.0", "nan", "unknown", "undefined", "-"}


def rounded_ids(table: SourceTable, column: Column, keep: Bools) -> Bools:
    """Ids that were rounded on the way here, which merges them. More than a few are refused."""
    coded = column.coded()
    if pa.types.is_floating(column.cells.type):
        exact = 2**24 if column.cells.type == pa.float32() else 2**53
        rounded = coded.where(
            lambda text: text and (abs(float(text)) >= exact or ("." in text and len(text) > 16))
        )
    elif "E+" in "".join(coded.texts):
        rounded = coded.where(_ROUNDED.fullmatch)
    elif _all_rounded(text for text in coded.texts if len(text) > 15 and text.isdecimal()):
        rounded = coded.where(lambda text: len(text) > 15 and text.isdecimal())
    else:
        return np.zeros(len(keep), bool)
    if np.count_nonzero(rounded & keep) > _FEW_ROUNDED * np.count_nonzero(keep):
        table.refuse(rounded & keep, column, _LOST_DIGITS)
    return rounded


def _all_rounded(long_ids: Iterable[str]) -> bool:
    """Whether each is what a number's cell holds: 15 digits and zeros, or a float's own value."""
    luck = 1.0  # the chance that real ids would pass
    for text in long_ids:
        value = float(text)
        if not text[15:].strip("0"):
            luck /= 10 ** min(len(text) - 15, 9)
        elif 2**53 < value < 1e30 and int(text) in (int(value), int(Decimal(repr(value)))):
            luck /= math.ulp(value) / 2
        else:
            return False
    return luck < 0.001


def number_visits(table: SourceTable, column: Column) -> Ints:
    """Each row's number among the sorted ids, or UNKNOWN. Python never sees the millions of ids."""
    if any(map(_ROUNDED.fullmatch, column.sample())):
        table.refuse(column.coded().where(_ROUNDED.fullmatch), column, _LOST_DIGITS)
    cells = column.cells if column.cells.type in TEXT_TYPES else column.cells.cast(pa.string())
    differs = pc.not_equal(cells[1:], cells[:-1]).cast(pa.uint8())
    first = np.append(True, to_numpy(differs, np.uint8).view(bool) | nulls(differs))
    heads = cells.filter(to_mask(first))  # a visit's rows are mostly together
    if (whole := cast_or_none(heads, pa.int64())) is not None:
        ranks = np.unique(to_numpy(whole, np.int64)[~nulls(whole)], return_inverse=True)[1]
        numbers: Ints = np.full(len(heads), UNKNOWN, np.int32)
        numbers[~nulls(whole)] = ranks
    else:
        encoded = pc.dictionary_encode(pc.utf8_trim_whitespace(heads), null_encoding="encode")
        distinct = pa.chunked_array([encoded.chunks[-1].dictionary])
        blank = pc.match_substring_regex(distinct, _NO_VISIT, ignore_case=True).cast(pa.uint8())
        ranks = np.empty(len(distinct), np.int32)
        ranks[np.from_dlpack(pc.sort_indices(distinct)).astype(np.int64)] = np.arange(len(ranks))
        ranks[to_numpy(blank, np.uint8).view(bool) | nulls(blank)] = UNKNOWN
        numbers = ranks[np.concatenate([np.from_dlpack(part.indices) for part in encoded.chunks])]
    return numbers[np.cumsum(first, dtype=np.int32) - 1]


def usual(groups: Coded, column: Coded, rows: Bools | bool = True) -> tuple[list[str], float]:
    """Each group's commonest text, or "". And how often its other rows agree, where they tell."""
    texts = sorted({"", *(text for text in column.texts if not is_blank(text))})
    codes = np.maximum(Ids(tuple(texts)).find(column.texts), 0)[column.codes]
    told = (codes > 0) & ~groups.equal("") & rows
    pairs, counts = np.unique(
        (groups.codes * np.int64(len(texts)) + codes)[told], return_counts=True
    )
    order = np.lexsort((-counts, pairs // len(texts)))
    found, firsts = np.unique(pairs[order] // len(texts), return_index=True)
    chosen = np.zeros(len(groups.texts), np.int64)
    chosen[found] = pairs[order[firsts]] % len(texts)
    others = counts.sum() - len(found)
    agreement = (counts[order[firsts]].sum() - len(found)) / others if others else np.nan
    return [texts[code] for code in chosen.tolist()], float(agreement)


def filled_from(ids: Column, others: Column, gaps: Bools) -> Column:
    """Where an id is missing: the one that `others` has elsewhere, or else that other id."""
    own, other = ids.coded(), others.coded()
    known, _ = usual(other, Coded([*own.texts, ""], np.where(gaps, len(own.texts), own.codes)))
    stand_ins = [a or ("" if is_blank(b) else b) for a, b in zip(known, other.texts, strict=True)]
    codes = np.where(gaps, other.codes + len(own.texts), own.codes)
    return Column.of(f"{ids.name}, or {others.name}", Coded([*own.texts, *stand_ins], codes))


def is_blank(text: str) -> bool:
    return len(text) < 10 and text.lower() in _BLANK_LABELS


def guests(users: Coded, implicit: bool, mark: str | None = None) -> Bools:
    """Rows whose user id stands for nobody.

    `0` or `NA` can be a real id, so it is a stand-in only if it far outweighs every real one.
    """
    certain = _GUESTS | {"", mark or ""} | ({"null"} if implicit else set())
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
        if implicit:  # as R and databases write a gap
            marked = np.array([text in _NULL_MARKS for text in users.texts])
            nobody |= marked & ((rows > real.max(initial=0)) | (rows > 0.02 * rows.sum()))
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
    new = np.append(True, texts[1:] != texts[:-1])[: len(texts)]
    numbers = np.zeros(len(used), np.int32)
    numbers[order] = np.cumsum(new) - 1
    return Ids(tuple(texts[new])), numbers[codes]


def number_rows(coded: Coded | None, rows: Bools) -> Numbered:
    """Ids of these rows. The other rows are UNKNOWN."""
    if coded and rows.all():
        return number(coded, rows)
    ids, numbers = Ids(()), np.full(len(rows), UNKNOWN, np.int32)
    if coded:
        ids, numbers[rows] = number(coded, rows)
    return ids, numbers


def one_spelling(users: Coded) -> Coded:
    """Email addresses that differ only in case are one person."""
    emails = {text for text in users.texts if "@" in text}
    spellings = Counter(map(str.lower, emails))
    if len(spellings) == len(emails):
        return users
    return Coded([t.lower() if spellings[t.lower()] > 1 else t for t in users.texts], users.codes)


def id_notes(role: str, ids: Ids) -> list[str]:
    """Ids stay exact, so point out those that an export may have made up."""
    notes = []
    if twins := sum(label[:-2] in ids.numbers for label in ids if label.endswith(".0")):
        notes.append(
            f"{role} ids that appear both with and without a final .0, and count as two: {twins:,}."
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
        return Ids((NO_MODE,)), np.zeros(len(keep), np.int32)
    modes = number_rows(combine(columns), keep)
    if len(modes[0]) > limits.MODES:
        raise InputError(
            f"{table.source}: {listed([column.name for column in columns])} would make "
            f"{len(modes[0]):,} modes, past the limit of {limits.MODES}. "
            "Give another --mode-column, or --mode-column none."
        )
    return modes
