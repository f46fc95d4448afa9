"""The unit of work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from recpilot.arrays import Array
from recpilot.seeds import stream

Shared = TypeVar("Shared")
Key: TypeAlias = tuple[int, ...]
Outcome: TypeAlias = dict[str, Array]  # plain arrays, so that it can be stored without pickle


@dataclass(frozen=True)
class Stage(Generic[Shared]):
    """All that a thread, or another machine, needs to run any trial of one stage."""

    name: str
    trial: Callable[[Shared, Key, np.random.Generator], Outcome]
    shared: Shared
    seed: int

    def __call__(self, key: Key) -> Outcome:
        return self.trial(self.shared, key, stream(self.seed, self.name, *key))


class Batch(NamedTuple):
    """Trials that need nothing from those of other batches."""

    trial: Callable[[Any, Key, np.random.Generator], Outcome]
    shared: Any
    keys: Sequence[Key]


def batch_trial(batches: Sequence[Batch], key: Key, rng: np.random.Generator) -> Outcome:
    """The key is a batch's number, then its own key."""
    trial, shared, _ = batches[key[0]]
    return trial(shared, key[1:], rng)
