"""Who is tested, on what, and by which measure. The accuracy and modes studies share this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from recpilot.arrays import Ints
from recpilot.data.periods import dated, spans_time
from recpilot.data.ratings import Ratings
from recpilot.errors import UnsuitableDataError
from recpilot.evaluation.duplicates import duplicate_users
from recpilot.evaluation.evaluator import Evaluator
from recpilot.evaluation.models import ranking_evaluator, rating_evaluator
from recpilot.evaluation.splits import LEAST_HISTORY, LEAST_USERS, RandomSplitter, eligible, sample
from recpilot.frozen import Frozen
from recpilot.recommenders.protocol import Recommender
from recpilot.seeds import stream

USUAL_HIDDEN = 4
_USER_DRAWS, _MOST_DRAWS = 4000, 8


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


@dataclass(frozen=True)
class HoldoutDesign:
    ratings: Ratings
    evaluator: Evaluator[Any]
    settings: HoldoutSettings
    seed: int
    users: Ints  # the same in every trial
    eligible: int
    hidden: int
    duplicates: int

    @classmethod
    def of(
        cls, ratings: Ratings, settings: HoldoutSettings, seed: int, own: Sequence[Recommender] = ()
    ) -> "HoldoutDesign":
        if len(copies := duplicate_users(ratings)):
            ratings = ratings.take(~np.isin(ratings.users, copies))
        hidden = settings.hidden or _affordable(ratings)
        able = dated(ratings, eligible(ratings, hidden), LEAST_USERS)
        if len(able) < LEAST_USERS:
            raise UnsuitableDataError(
                "few_users", needed=LEAST_USERS, items=hidden + LEAST_HISTORY, found=len(able)
            )
        if not ratings.implicit and _unanimous(ratings):
            raise UnsuitableDataError("unanimous")
        timed = spans_time(ratings)
        lists = ranking_evaluator(own, timed, settings.list_length, seed)
        evaluator = lists if ratings.implicit else rating_evaluator(own, timed)
        users = sample(able, settings.test_users, stream(seed, "test users"))
        return cls(ratings, evaluator, settings, seed, users, len(able), hidden, len(copies))

    @property
    def user_count(self) -> int:
        return int(np.count_nonzero(self.ratings.by_user.lengths))

    @property
    def undated(self) -> int:
        """Users with enough items who are not tested, for want of a date."""
        return len(eligible(self.ratings, self.hidden)) - self.eligible

    @property
    def draws(self) -> int:
        return self.settings.draws or min(-(-_USER_DRAWS // len(self.users)), _MOST_DRAWS)

    def splitter(self, draw: int, pool: int | None = None) -> RandomSplitter:
        return RandomSplitter(self.users, self.hidden, self.seed, draw % self.draws, pool, draw)

    def repeated(self, ratings: Ratings, own: Sequence[Recommender] = ()) -> "HoldoutDesign":
        """The same test on other data, as a control needs it."""
        settings = self.settings.model_copy(update={"hidden": self.hidden})
        return HoldoutDesign.of(ratings, settings, self.seed, own)


def _unanimous(ratings: Ratings) -> bool:
    last = np.zeros(len(ratings.item_ids))
    last[ratings.items] = ratings.values
    return np.array_equal(last[ratings.items], ratings.values)


def _affordable(ratings: Ratings) -> int:
    """Where most people have few items, as in orders, hiding one tests far more of them."""
    usual, most = (len(eligible(ratings, hidden)) for hidden in (USUAL_HIDDEN, 1))
    return 1 if most > 2 * usual or usual < LEAST_USERS else USUAL_HIDDEN
