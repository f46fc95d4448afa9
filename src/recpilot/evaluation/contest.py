"""A fair comparison: all models are tuned on the same data, and tested on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.ratings import Ratings
from recpilot.evaluation.holdout import Holdout


class Measured(NamedTuple):
    parts: Floats  # each hidden rating's part in its user's score
    figures: dict[str, float]  # other measures, as means over the users


class Fitted(Protocol):
    def measure(self, holdout: Holdout) -> Measured: ...


class Entrant(Protocol):
    """A model's tuning. It keeps no ratings, so the validation data is freed before the test."""

    @property
    def merits(self) -> Floats:
        """For each validation user. Higher is better."""

    def refit(self, ratings: Ratings) -> Fitted:
        """The same tuning, on a model of these ratings."""


E = TypeVar("E", bound=Entrant, covariant=True)


@dataclass(frozen=True)
class Lineup(Generic[E]):
    """The baselines come first. The winners are chosen on validation data alone."""

    entrants: Sequence[E]
    baselines: int
    # The last baseline contains the others, so they must beat it by this many standard errors.
    margin: float = 0

    @property
    def winners(self) -> tuple[int, int]:
        """The places of the best baseline and the best candidate."""
        split = self.baselines
        leads = np.array([e.merits - self.entrants[split - 1].merits for e in self.entrants])
        merits = leads.sum(axis=1).round(10)
        # The small term settles ties, as when there is nothing to validate on.
        merits[: split - 1] -= self.margin * (np.linalg.norm(leads[: split - 1], axis=1) + 1e-9)
        return int(np.argmax(merits[:split])), split + int(np.argmax(merits[split:]))


class Contest(Protocol):
    @property
    def measure(self) -> str: ...

    @property
    def higher_is_better(self) -> bool: ...

    @property
    def names(self) -> tuple[list[str], list[str]]:
        """Of the baselines, and of the candidates."""

    def tune(self, validation: Holdout) -> Lineup[Entrant]: ...
