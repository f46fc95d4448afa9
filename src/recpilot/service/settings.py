"""What the organiser can set in the study's TOML file."""

import math
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from recpilot.errors import InputError
from recpilot.frozen import Frozen, explain

LONGEST_ID = 200  # three of them must fit one entry of a PostgreSQL index
PRINTABLE = r"^[^\x00-\x1f]*$"
LARGEST_SET = 50
_MOST_POINTS = 21


class Scale(Frozen):
    low: float = 0
    high: float = 6
    step: float | None = Field(None, gt=0, description="Between the points on the form")
    low_label: str = "poor"
    high_label: str = "excellent"

    @model_validator(mode="after")
    def _fits_a_form(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be below high")
        steps = self._steps()
        if abs(steps - round(steps)) > 1e-9 or not 1 <= round(steps) < _MOST_POINTS:
            raise ValueError(f"step must lead from low to high in at most {_MOST_POINTS} points")
        return self

    def _steps(self) -> float:
        span = self.high - self.low
        if self.step:
            return span / self.step
        fitting = (s for s in (1, 0.5) if self.low % s == self.high % s == 0 and span <= 10 * s)
        return span / next(fitting, span / 10)

    @property
    def points(self) -> dict[str, float]:
        """The choices on the form, by their label."""
        steps = round(self._steps())
        inner = (round(self.low + (self.high - self.low) * n / steps, 9) for n in range(1, steps))
        return {f"{value:g}": value for value in (self.low, *inner, self.high)}


class Mode(Frozen):
    name: str = Field(min_length=1, max_length=LONGEST_ID, pattern=PRINTABLE)
    label: str = Field("", description="What participants see. {purpose} is their own purpose")

    def heading(self, purpose: str) -> str:
        return (self.label or self.name).replace("{purpose}", purpose)


class Texts(Frozen):
    """Plain text. A blank line starts a paragraph."""

    title: str = "Help us test recommendations"
    introduction: str = (
        "We want to know whether personal recommendations would be useful here.\n\n"
        "You name something specific that you are working on or planning, and rate at least "
        "{minimum} items that you know: in general, and for that purpose. Then you get "
        "recommendations of your own and tell us how good they are. It takes about {minutes} "
        "minutes."
    )
    consent: str = (
        "Taking part is voluntary. We store your ratings, the purpose that you name and your "
        "answers, under a random number. We do not ask for your name or e-mail address.\n\n"
        "The organisers can see and export these data. Your ratings also shape other people's "
        "recommendations. You can withdraw at any time, which deletes your data from this site."
    )
    purpose: str = "Which specific project or occasion do you have in mind?"
    purpose_hint: str = "A few words are enough, such as “moving to the new office”."
    rating: str = "How would you rate it?"
    relevance: str = "How relevant are these recommendations?"
    novelty: str = "How well do they show you something new?"
    thanks: str = "Your ratings and answers are saved."


class Limits(Frozen):
    """Each allowance can be spent at once, and refills over its period."""

    joins_per_hour: int = Field(1000, ge=1, description="From one address")
    visits_per_minute: int = Field(3000, ge=1, description="From one address, not signed in")
    pages_per_minute: int = Field(240, ge=1, description="For one person who is signed in")
    failures_per_minute: int = Field(30, ge=1, description="Wrong secrets from one address")
    api_calls_per_second: int = Field(10_000, ge=1, description="With the right key")


class PilotSettings(Frozen):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    minimum: int = Field(40, ge=1, description="Items to rate before the recommendations")
    browse: Literal["sets", "search", "both"] = "both"
    set_size: int = Field(10, ge=1, le=LARGEST_SET)
    anchor_share: float = Field(0.5, ge=0, le=1, description="Of a set, the same for everybody")
    anchors: tuple[str, ...] = Field((), description="Items to use as the first anchors")
    shop: bool = Field(False, description="The items are products, so assess shopping too")
    split: bool = Field(False, description="Give a random half the average of everybody")
    rank_by: Literal["likes", "stars"] = Field(
        "likes", description="What the default lists predict"
    )
    pooling: float = Field(0.5, ge=0, le=1, description="The weight of other modes' ratings")
    refresh_seconds: float = Field(5, gt=0, le=86_400, description="The least pause between fits")
    scale: Scale = Scale()
    modes: Annotated[tuple[Mode, ...], Field(min_length=1, max_length=6)] = (
        Mode(name="scanning", label="In general"),
        Mode(name="problemistic", label="For “{purpose}”"),
    )
    texts: Texts = Texts()
    limits: Limits = Limits()

    @model_validator(mode="after")
    def _distinct_modes(self) -> Self:
        if len(set(self.mode_names)) < len(self.modes):
            raise ValueError("two modes have the same name")
        return self

    @property
    def mode_names(self) -> list[str]:
        return [mode.name for mode in self.modes]

    def headings(self, purpose: str) -> dict[str, str]:
        return {mode.name: mode.heading(purpose) for mode in self.modes}

    def introduction(self, minimum: int) -> str:
        # A guess: five minutes for the other pages, and 15 seconds a rating.
        minutes = 5 + 5 * math.ceil(minimum * len(self.modes) / 20)
        text = self.texts.introduction.replace("{minimum}", str(minimum))
        return text.replace("{minutes}", str(minutes))

    @classmethod
    def checked(cls, values: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise explain(error) from None


def read_settings(path: Path) -> PilotSettings:
    try:
        return PilotSettings.checked(tomllib.loads(path.read_text("utf-8-sig")))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use {path}: {error}") from None
