"""What the JSON API takes and gives. The OpenAPI description is made from these."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from recpilot.service.ranking import Source
from recpilot.service.settings import LONGEST_ID

MOST_RATINGS = 1000
MOST_LISTED = 100

Text = Annotated[str, Field(min_length=1, max_length=LONGEST_ID, pattern=r"^[^\x00]*$")]
Id = Annotated[
    Text,
    BeforeValidator(lambda v: str(v) if type(v) is int else v, json_schema_input_type=Text | int),
]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)


class NewRating(Input):
    user: Id
    item: Id
    rating: float = Field(description="On the study's scale")
    mode: Id | None = Field(None, description="Default: the study's first mode")
    time: float | None = Field(
        None, ge=0, le=1e10, description="Seconds since 1970. It never replaces a later rating"
    )


Several = Annotated[list[NewRating], Field(max_length=MOST_RATINGS)]
NewRatings = Annotated[
    Several,
    BeforeValidator(
        lambda v: [v] if isinstance(v, dict) else v, json_schema_input_type=NewRating | Several
    ),
]


class HistoryQuery(Input):
    user: Id | None = None
    history: dict[Text, float] = Field(
        {}, max_length=MOST_RATINGS, description="{item: rating}, oldest first. It is not stored"
    )
    mode: Id | None = Field(None, description="Default: the likeliest mode")
    n: int = Field(10, ge=1, le=MOST_LISTED)


class UserQuery(Input):
    model_config = ConfigDict(strict=False)  # a query string holds only text

    user: Text
    mode: Text | SkipJsonSchema[None] = Field(None, description="Default: the likeliest mode")
    n: int = Field(10, ge=1, le=MOST_LISTED)


class Listed(TypedDict):
    item: str
    title: str
    score: float | None
    source: Source


class ItemList(TypedDict):
    source: Source
    items: list[Listed]


class UserList(ItemList):
    mode: str
    mode_probabilities: dict[str, float] | None


class Stored(TypedDict):
    received: int
    stored: int


class Health(TypedDict):
    status: Literal["ok"]


class Status(TypedDict):
    modes: list[str]
    lowest_rating: float
    highest_rating: float
    fitted_ratings: int
    waiting_users: int
    refreshing: bool
    refreshes: int


class Problem(TypedDict):
    error: str
