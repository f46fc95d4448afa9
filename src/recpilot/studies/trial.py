"""The unit of work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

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
