"""The `[modes]` table."""

from pydantic import Field

from recpilot.studies.holdout_settings import HoldoutSettings


class ModesSettings(HoldoutSettings):
    last_ratings: int = Field(
        5, ge=1, le=50, description="Ratings of a visitor from which their mode is inferred"
    )
    details: bool = Field(True, description="Also test mode inference, and find what is needed")
