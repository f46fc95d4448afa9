"""The `[accuracy]` table."""

from pydantic import Field

from recpilot.studies.holdout_settings import HoldoutSettings


class AccuracySettings(HoldoutSettings):
    future_share: float = Field(
        0.2, gt=0, le=0.5, description="The latest share of the rows that the time split hides"
    )
    details: bool = Field(
        True, description="Also find who gains, what is needed, and top-n accuracy for ratings"
    )
