"""A shop's real strips, from a file of item, recommended item, rank."""

import re
from pathlib import Path

import numpy as np

from recpilot.arrays import Ints
from recpilot.data.csr import CSR
from recpilot.data.ids import UNKNOWN, Ids
from recpilot.errors import InputError
from recpilot.reading.numbers import read_numbers
from recpilot.reading.options import ReadOptions
from recpilot.reading.sources import RATINGS, read_table
from recpilot.reading.table import Column, SourceTable, shown

_RANK = re.compile(r"rank|position|slot", re.IGNORECASE)
_RECOMMENDED = re.compile(r"recommend|similar|related|suggest|neighbo", re.IGNORECASE)
_SCORE = re.compile(r"score|similarity|weight", re.IGNORECASE)


def read_strips(path: Path, items: Ids, products: Ids) -> CSR:
    """Each product's strip, by rank. Items that the simulated store lacks are left out."""
    table = read_table(path, ReadOptions(), RATINGS)
    page, offer, rank = _columns(table)
    ranks, _ = read_numbers(rank)
    table.refuse(ranks != np.floor(ranks), rank, "is not a rank: 1 for the first place, then 2.")
    for column in (page, offer):
        table.refuse(column.coded().where(lambda text: not text), column, "is empty.")
        if (_numbers(column, items) == UNKNOWN).all():
            raise InputError(
                f"{table.source}: no id in {shown(column.name)} is among the ratings' items. It "
                f"has {shown(column.sample()[0])} where they have {shown(items[0])}."
            )
    pages, offers = _numbers(page, products), _numbers(offer, products)
    rows = np.flatnonzero((pages != UNKNOWN) & (offers != UNKNOWN) & (pages != offers))
    if not len(rows):
        raise InputError(
            f"{table.source} links no two of the {len(products):,} most rated products, "
            "which are those of the simulated store."
        )
    rows = rows[np.lexsort((offers[rows], ranks[rows]))]
    _, first = np.unique(pages[rows] * len(products) + offers[rows], return_index=True)
    rows = rows[np.sort(first)]
    return CSR.gather(pages[rows], offers[rows], ranks[rows], len(products))


def _columns(table: SourceTable) -> tuple[Column, Column, Column]:
    """In the documented order, unless the header says otherwise."""
    columns = [column for column in table.columns if column.name]
    if any(_RANK.search(column.name) for column in columns):
        columns = [column for column in columns if not _SCORE.search(column.name)]
    columns.sort(key=lambda c: 2 if _RANK.search(c.name) else bool(_RECOMMENDED.search(c.name)))
    if len(columns) != 3 or any(_SCORE.search(column.name) for column in columns):
        raise InputError(
            f"{table.source} needs three columns: item, recommended item, rank. "
            f"It has {table.listing()}."
        )
    return columns[0], columns[1], columns[2]


def _numbers(column: Column, ids: Ids) -> Ints:
    texts, codes = column.coded()
    return ids.find(texts)[codes]
