"""Item kNN's list for one visitor, with as few steps around the kernel as can be."""

import math
from collections.abc import Callable
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np

from recpilot.data.csr import CSR
from recpilot.kernels.lists import SUMMING, Averaging, best_of_rows
from recpilot.recommenders.lists import scratch, tie_breaks
from recpilot.recommenders.model import Model, Recommendation

Weighing: TypeAlias = Callable[[CSR], tuple[CSR, Averaging]]


class VisitorLists:
    """A short cut for the usual case of `Model.recommend`, where Python takes most of the time."""

    def __init__(self, model: Model, table: CSR, weigh: Weighing | None = None) -> None:
        self.name, self.table, self.weigh = model.name, table[:], weigh
        self.ratings, self.ties = model.ratings, tie_breaks(table.height)
        self.number = model.ratings.item_ids.numbers.__getitem__
        self.label = model.ratings.item_ids.labels.__getitem__

    def recommend(self, history: Any, n: int) -> list[Recommendation] | None:
        """None unless this is a dict of known text ids and finite ratings, and the list is full."""
        if type(history) is not dict or not 1 <= n <= len(self.ties):
            return None
        count = len(history)
        try:
            items = np.fromiter(map(self.number, history), np.int32, count)
        except KeyError:
            return None
        if not math.isfinite(sum(history.values())):
            return None
        ratings = repeat(1.0) if self.ratings.implicit else history.values()
        values, order = np.fromiter(ratings, np.float64, count), items.argsort()
        rated = np.array((0, count), np.int64), items[order], values[order]
        weights, averaging = self.weigh(CSR(*rated)) if self.weigh else (rated, SUMMING)
        found, best, room = np.empty((1, n), np.int32), np.empty((1, n)), scratch(len(self.ties))
        best_of_rows(
            0, 1, weights[:], self.table, averaging[:], rated, self.ties, found, best, room
        )
        (listed,), (scores,) = found.tolist(), best.tolist()
        if scores[-1] == -math.inf:
            return None
        if self.weigh:
            low, high = self.ratings.scale
            scores = [low if score < low else high if score > high else score for score in scores]
        entries = zip(map(self.label, listed), scores, repeat(self.name))
        return list(map(tuple.__new__, repeat(Recommendation), entries))
