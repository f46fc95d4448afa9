"""Ids are text outside and dense numbers inside."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recpilot.arrays import Ints

UNKNOWN = -1


def as_text(label: object) -> str:
    """An id as text. 196, 196.0 and "196" are one id; "007" and "7" are two."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)


@dataclass(frozen=True)
class Ids:
    """Distinct ids in sorted order, so that their numbers do not depend on the order of rows."""

    labels: tuple[str, ...]

    @classmethod
    def number(cls, labels: Iterable[object]) -> tuple["Ids", Ints]:
        """The distinct ids among `labels`, and the number of each label."""
        texts = [as_text(label) for label in labels]
        ids = cls(tuple(sorted(set(texts))))
        return ids, ids.find(texts)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {label: number for number, label in enumerate(self.labels)}

    def find(self, labels: Iterable[object]) -> Ints:
        """The number of each label, or UNKNOWN."""
        if isinstance(labels, np.ndarray):
            labels = labels.tolist()
        get = self.numbers.get
        return np.array(
            [get(label if type(label) is str else as_text(label), UNKNOWN) for label in labels],
            np.int32,
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[str]:
        return iter(self.labels)

    def __getitem__(self, number: int) -> str:
        return self.labels[number]

    def __repr__(self) -> str:
        return f"Ids({len(self):,})"
