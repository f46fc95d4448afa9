"""What Ahn's protocol found. Times are seconds a trip."""

from typing import Literal

from recpilot.frozen import Frozen
from recpilot.stats.intervals import Interval
from recpilot.studies.shopping.result import ShoppingFigures


class StoreCondition(Frozen):
    """A bar of Ahn's Figure 1 and, with a strip, a column of his Table 3."""

    strip: str | None
    sorted: bool
    best_seen: float
    rerun: Interval
    accepted: int
    full_trust: int
    some_trust: int
    no_trust: int


class NoisePoint(Frozen):
    """A point of Ahn's Figure 2."""

    swaps: int
    best_seen_without: float
    best_seen_with: float
    best_seen_gain: Interval
    rerun_without: float
    rerun_with: float
    rerun_gain: Interval


class AhnFigures(ShoppingFigures):
    """Its saving is that of the rerun, on sorted shelves."""

    protocol: Literal["paper"] = "paper"  # type: ignore[assignment]
    searched: tuple[str, ...]
    conditions: tuple[StoreCondition, ...]
    noise: tuple[NoisePoint, ...]

    def rows(self) -> dict[str, tuple[Frozen, ...]]:
        return super().rows() | {"conditions": self.conditions, "sort_noise": self.noise}
