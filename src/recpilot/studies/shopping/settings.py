"""The `[shopping]` table."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from recpilot.frozen import Frozen
from recpilot.shop.options import Costs, Evolution, Goal, Sort

__all__ = ["Costs", "Evolution", "Goal", "ShoppingSettings"]


class ShoppingSettings(Frozen):
    """The simulated shop. What is left out comes from Ahn's paper or from the data."""

    full: bool = Field(False, description="Also run the experiments that follow the verdict.")
    strips: Path | None = Field(
        None, description="The shop's own strips: a file of item, recommended item, rank."
    )
    costs: Costs = Field(default_factory=Costs, description="Seconds for each action.")
    goals: tuple[Goal, ...] = Field(
        (), max_length=10, description="Default: one scanning and one problemistic goal."
    )
    like: float | None = Field(
        None, description="The lowest rating of a liked product. Default: 4 on a scale of 1 to 5."
    )
    strip_length: int = Field(10, ge=1, le=100, description="Products on a strip.")
    sorts: tuple[Sort, ...] = Field(
        ("likes", "rating", "popularity"), min_length=1, description="The shelf orders to try."
    )
    page_size: int | None = Field(
        None, ge=1, description="Products on a page of a shelf. Default: one page holds all."
    )
    users: int | None = Field(
        None, ge=4, le=5000, description="Users in the dense core. Default: from the data."
    )
    products: int | None = Field(
        None, ge=2, le=2000, description="Products in the dense core. Default: from the data."
    )
    splits: int | None = Field(
        None, ge=1, le=100, description="Times that the users are halved. Default: 1 to 3."
    )
    evolution: Evolution = Field(default_factory=Evolution, description="The strategy search.")
    trusts: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(
        (0.25, 0.5, 1.0), max_length=20, description="Levels of trust for shoppers who never adapt."
    )
    patience: float | None = Field(
        None, gt=0, description="Seconds before a trip is abandoned. Default: 1.5 typical trips."
    )
    shoppers: int = Field(50, ge=2, le=2500, description="Shoppers in the paper protocol.")
    swaps: tuple[Annotated[int, Field(ge=0, le=10_000)], ...] = Field(
        tuple(range(0, 71, 10)), description="Levels of sort noise in the paper protocol."
    )
