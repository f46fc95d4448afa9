"""The `[im]` table."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from recpilot.frozen import Frozen

GroupSize = Annotated[int, Field(ge=1, le=500)]


class ImSettings(Frozen):
    """The simulation of Im's section IV.4. The defaults are the paper's, where it gives one."""

    scanning: str | None = Field(
        None, description='The mode of general interest. Default: "scanning" or "general".'
    )
    problemistic: str | None = Field(
        None, description='The mode with a specific need. Default: "problemistic" or "specific".'
    )
    sizes: tuple[Annotated[int, Field(ge=2)], ...] = Field(
        (), max_length=200, description="Numbers of users on a curve. Default: steps of ten."
    )
    most_users: int = Field(10_000, ge=20, description="Where the steps end at most.")
    user_draws: int = Field(10, ge=2, le=1000, description="Samples of users for each point.")
    item_draws: int = Field(20, ge=1, le=100, description="Choices of hidden items a sample.")
    test_users: int = Field(5, ge=1, le=50, description="Users in the holdout set.")
    hidden: int = Field(4, ge=2, le=20, description="Ratings hidden of each test user.")
    kept: int = Field(3, ge=2, le=10_000, description="Ratings that a test user must keep.")
    group_sizes: tuple[GroupSize, GroupSize] = Field(
        (41, 100), description="The smallest and largest reference group to average over."
    )
    domain_group_sizes: dict[str, tuple[GroupSize, GroupSize]] = Field(
        {}, description="In a comparison, `group_sizes` for each domain by its name."
    )
    pilots: bool = Field(True, description="Run the two pilot simulations.")

    @property
    def fewest_users(self) -> int:
        """Who can be tested in a mode. With fewer, every draw would test much the same people."""
        return 4 * self.test_users

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.scanning is not None and self.scanning == self.problemistic:
            raise ValueError("scanning and problemistic must be different modes")
        if any(low > high for low, high in (self.group_sizes, *self.domain_group_sizes.values())):
            raise ValueError("group_sizes must give the smallest first")
        if min(self.sizes or [self.most_users]) <= self.test_users:
            raise ValueError("a sample must have more users than test_users")
        return self
