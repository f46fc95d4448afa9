"""What the adapters need to know of the people whom they score."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ids import UNKNOWN
from recpilot.recommenders.protocol import Histories


def each_row(rows: CSR) -> Iterator[tuple[Ints, Floats]]:
    for first, last in pairwise(rows.starts.tolist()):
        yield rows.columns[first:last], rows.values[first:last]


def only(rows: CSR, cells: Bools) -> CSR:
    return CSR.gather(rows.rows[cells], rows.columns[cells], rows.values[cells], rows.height)


def as_fitted(histories: Histories, fitted: CSR) -> Ints:
    """Each person's row of `fitted`, if that is exactly their history, or else UNKNOWN."""
    pairs = zip(each_row(histories.rated), each_row(fitted.take(histories.users)), strict=True)
    same = [len(told[0]) > 0 and all(map(np.array_equal, told, known)) for told, known in pairs]
    return np.where(same, histories.users, UNKNOWN)


class Numbering:
    """Dense numbers for the users and the items that have ratings, which libraries insist on."""

    def __init__(self, by_user: CSR, item_count: int) -> None:
        present = by_user.lengths > 0
        rated = np.bincount(by_user.columns, minlength=item_count) > 0
        # The extra place maps UNKNOWN to itself.
        self.users: Ints = np.append(np.where(present, np.cumsum(present) - 1, UNKNOWN), UNKNOWN)
        self.items: Ints = np.where(rated, np.cumsum(rated) - 1, UNKNOWN).astype(np.int32)
        self.rated: Ints = np.flatnonzero(rated)
        self.fitted = self._rows(by_user.take(np.flatnonzero(present)))

    def _rows(self, rows: CSR) -> CSR:
        rows = rows._replace(columns=self.items[rows.columns])
        return only(rows, rows.columns != UNKNOWN)

    def histories(self, histories: Histories) -> Histories:
        """In the dense numbers, and without the items that no fitted user rated."""
        return Histories(self._rows(histories.rated), self.users[histories.users])

    def widened(self, scores: Floats) -> Floats:
        """A column for every item, with NaN for those that nobody rated."""
        table = np.full((len(scores), len(self.items)), np.nan)
        table[:, self.rated] = scores
        return table
