"""The `[shopping]` table, and all that a trial needs to build a store and send shoppers in."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from recpilot.arrays import Bools, Ints
from recpilot.data.likes import like_threshold
from recpilot.data.ratings import Ratings
from recpilot.errors import UnsuitableDataError
from recpilot.frozen import Frozen
from recpilot.seeds import stream
from recpilot.shop.core import DenseCore
from recpilot.shop.goals import Demand, Habits, demand
from recpilot.shop.options import Costs, Evolution, Goal, Sort
from recpilot.shop.store import Menu
from recpilot.shop.strips import Strip
from recpilot.studies.shopping.result import Setup

__all__ = ["Costs", "Evolution", "Goal", "ShoppingSettings"]

FILES = "strips", "live_test"  # the settings that name one


class ShoppingSettings(Frozen):
    """The simulated shop. What is left out comes from Ahn's paper or from the data."""

    full: bool = Field(False, description="Also run the experiments that follow the verdict.")
    strips: Path | None = Field(
        None, description="The shop's own strips: a file of item, recommended item, rank."
    )
    live_test: Path | None = Field(
        None, description="A live test's log of impressions and clicks on a strip, to fit trust."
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

    def files(self) -> dict[str, Path]:
        return {name: path for name in FILES if (path := getattr(self, name))}


FEWEST_SHOPPERS = 40  # for the default protocol, which cuts them into four folds


@dataclass(frozen=True)
class Scenario:
    core: DenseCore
    menu: Menu
    like: float
    liked: Bools  # members × products
    demand: Demand
    settings: ShoppingSettings  # with its goals and splits filled in
    strips: tuple[Strip, ...]
    seed: int
    revealed: Bools | None = None  # ratings that shoppers have given the store, so do not look for
    training_users: int | None = None  # the most users behind the CF strips
    habits: Habits | None = None  # these two are fitted to logs
    trust: float | None = None

    @classmethod
    def of(
        cls, core: DenseCore, settings: ShoppingSettings, strips: tuple[Strip, ...], seed: int
    ) -> "Scenario":
        ratings = core.ratings
        keywords = [query for goal in settings.goals for query in goal.keywords]
        menu = Menu.of(ratings.catalog, ratings.item_ids, keywords)
        like = settings.like
        if like is None or ratings.implicit:
            like = like_threshold(ratings)
        liked = core.table() >= like
        return cls(
            core, menu, like, liked, demand(liked, menu, settings.goals), settings, strips, seed
        )

    def varied(self, **changes: Any) -> "Scenario":
        """With other fields, and the demand that follows from them."""
        scenario = replace(self, **changes)
        wants = demand(
            scenario.liked,
            scenario.menu,
            scenario.settings.goals,
            scenario.revealed,
            scenario.habits,
        )
        return replace(scenario, demand=wants)

    def with_settings(self, **changes: object) -> "Scenario":
        return self.varied(settings=self.settings.model_copy(update=changes))

    def with_goals_times(self, factor: float) -> "Scenario":
        if self.habits:
            return self.varied(
                habits=self.habits._replace(matches=max(self.habits.matches * factor, 1))
            )
        goals = tuple(
            goal.model_copy(update={"count": max(1, round(count * factor))})
            for goal, count in zip(self.settings.goals, self.demand.counts, strict=True)
        )
        return self.with_settings(goals=goals)

    def liking_more(self, liked: Bools) -> "Scenario":
        """Goals grow with the likes. A trip that ends within a few products needs no strip."""
        grown = self.with_goals_times(liked.sum() / self.liked.sum()).varied(liked=liked)
        enough = grown.demand.able.sum() >= FEWEST_SHOPPERS
        return grown if enough else self.with_goals_times(1).varied(liked=liked)

    def candidates_only(self) -> "Scenario":
        """With only the strips that the saving depends on."""
        return replace(self, strips=tuple(s for s in self.strips if s.kind in ("simple", "cf")))

    def training_user_count(self) -> int:
        return len(self.core.ratings.user_ids) - len(self.shoppers(0, 0))

    def shoppers(self, split: int, half: int) -> Ints:
        """One half of the members, in random order. Some of them may be unable to shop."""
        # Alternating along the able, then the others, gives each half an equal share of both.
        order = stream(self.seed, "halves", split).permutation(len(self.liked))
        return order[np.argsort(~self.demand.able[order], kind="stable")][half::2]

    def store_ratings(self, split: int, half: int, most: int | None = None) -> Ratings:
        """What the store knows while that half shops."""
        rng = stream(self.seed, "builders", split, half)
        return self.core.training_ratings(self.shoppers(split, half), rng, most)

    def require(self, shoppers: int) -> None:
        able = int(self.demand.able.sum())
        if able < shoppers:
            goals = [
                [g.name, n] for g, n in zip(self.settings.goals, self.demand.counts, strict=True)
            ]
            raise UnsuitableDataError(
                "few_shoppers",
                needed=shoppers,
                found=able,
                products=self.core.products,
                goals=goals,
            )

    def setup(self, shoppers: int, splits: int) -> Setup:
        core, settings = self.core, self.settings
        rated = core.ratings.by_user.lengths[core.members].sum()
        names = [goal.name for goal in settings.goals]
        names = [f"{n} {k + 1}" if names.count(n) > 1 else n for k, n in enumerate(names)]
        return Setup(
            users=len(core.members),
            products=core.products,
            fill=rated / self.liked.size,
            coverage=core.coverage,
            training_users=self.training_user_count(),
            shoppers=shoppers,
            left_out=int((~self.demand.able).sum()),
            like=None if core.ratings.implicit else self.like,
            goals=dict(zip(names, self.demand.counts, strict=True)),
            costs=settings.costs,
            strip_length=settings.strip_length,
            page_size=settings.page_size,
            splits=splits,
            trust=self.trust,
            **(self.habits._asdict() if self.habits else {}),
        )
