"""Parts of results that say how far a verdict can be trusted."""

from typing import Literal

from recpilot.frozen import Frozen
from recpilot.stats.intervals import Interval

TOO_WIDE = "That neither shows a gain worth having nor rules one out."
CONTRADICTED = "A test on the latest data, with models that know only the past, contradicts this."
FASHION = (
    "It does beat all-time popularity, so it is mostly picking up what was in fashion. It may "
    "still add something on top of recent popularity."
)
DRIFT = "But the date explains even more of the ratings, and it may only be following that."
TIME_BOUND = CONTRADICTED, FASHION, DRIFT  # more users would settle none of these
TOO_THIN = "The data is too thin: as a check, we added a typical effect, and the test missed it."


class Control(Frozen):
    """The same test, with taste of a stated strength planted on the same pattern of ratings."""

    taste: float
    gain: Interval
    passed: bool


class Needs(Frozen):
    """Either total would probably settle the question. None: not within `tried` times the data."""

    users: int | None = None
    ratings_per_user: int | None = None
    basis: Literal["interval", "planted taste"]
    tried: int | None = None
