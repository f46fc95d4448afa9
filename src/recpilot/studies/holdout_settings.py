"""The settings that the accuracy and modes studies share."""

from pydantic import Field

from recpilot.frozen import Frozen


class HoldoutSettings(Frozen):
    hidden: int | None = Field(
        None, ge=1, le=100, description="Items hidden from each test user. By default 4, or 1"
    )
    test_users: int = Field(5000, ge=20, description="The most users to test")
    draws: int | None = Field(
        None,
        ge=1,
        le=100,
        description="Times that items are hidden. By default, more for less data",
    )
    list_length: int = Field(10, ge=1, le=1000, description="The n of top-n lists")
