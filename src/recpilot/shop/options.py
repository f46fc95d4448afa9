"""What a team can say about its shop and its shoppers."""

from typing import Literal, Self, TypeAlias

from pydantic import Field, model_validator

from recpilot.frozen import Frozen

Sort: TypeAlias = Literal["likes", "rating", "popularity", "unsorted"]


class Costs(Frozen):
    """Seconds for each action. The first four are those of Ahn's Table 1."""

    review: float = Field(20, gt=0, le=1e6, description="To review an opened product.")
    select: float = Field(3, ge=0, le=1e6, description="To choose an entry from a list.")
    click: float = Field(1, ge=0, le=1e6, description="To click.")
    back: float = Field(0.3, ge=0, le=1e6, description="To go back a page.")
    page: float = Field(3, ge=0, le=1e6, description="To load a further page of a shelf.")
    search: float = Field(8, ge=0, le=1e6, description="To type a keyword search.")

    @property
    def switch(self) -> float:
        return self.back + self.select + self.click

    @property
    def visit(self) -> float:
        return self.review + self.switch


class Goal(Frozen):
    """What a shopper has come for."""

    kind: Literal["scanning", "problemistic"] = Field(
        "problemistic", description="Anything that they like, or what they like in some categories."
    )
    categories: tuple[str, ...] = Field(
        (), description="A match is in one of these. Default: each shopper's two favourites."
    )
    searched: tuple[str, ...] = Field(
        (), description="The categories that they browse. Default: those of the goal."
    )
    keywords: tuple[str, ...] = Field(
        (), description="Searches that they can type. Each one's results are one more shelf."
    )
    count: int | None = Field(
        None, ge=1, description="Matches that end a trip. Default: 20, or what the data supports."
    )

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.kind == "scanning" and self.categories:
            raise ValueError("a scanning goal has no categories; use searched, or problemistic")
        return self

    @property
    def name(self) -> str:
        return f"{self.kind} ({', '.join(self.categories)})" if self.categories else self.kind


class Evolution(Frozen):
    """The evolution strategy. The first three are those of Ahn's Table 1."""

    population: int = Field(100, ge=2, le=1000, description="Strategies in a generation.")
    parents: int = Field(20, ge=1, description="The best of them, which breed the next.")
    generations: int = Field(500, ge=1, le=10_000, description="Generations at most.")
    stall: int = Field(3, ge=1, description="Generations without progress that end a search.")
    trips: int = Field(16, ge=1, le=1000, description="Trips that a strategy is judged on.")

    @model_validator(mode="after")
    def _selective(self) -> Self:
        if self.parents >= self.population:
            raise ValueError("there must be fewer parents than the population")
        return self
