"""Who is tested, on what, and by which measure. The accuracy and modes studies share this."""

from dataclasses import dataclass

import numpy as np

from recpilot.arrays import Ints
from recpilot.data.periods import dated, spans_time
from recpilot.data.ratings import Ratings
from recpilot.errors import UnsuitableDataError
from recpilot.evaluation.holdout import LEAST_HISTORY, Holdout, eligible, hide, sample
from recpilot.evaluation.list_contest import ListContest
from recpilot.evaluation.rating_contest import RatingContest
from recpilot.evaluation.twins import copies
from recpilot.seeds import stream
from recpilot.studies.context import Context
from recpilot.studies.holdout_settings import HoldoutSettings

LEAST_USERS = 20
USUAL_HIDDEN = 4
_USER_DRAWS, _MOST_DRAWS = 4000, 8


@dataclass(frozen=True)
class Design:
    ratings: Ratings
    contest: RatingContest | ListContest
    settings: HoldoutSettings
    seed: int
    users: Ints  # the same in every trial
    eligible: int
    hidden: int
    twins: int

    @classmethod
    def of(cls, ratings: Ratings, context: Context, settings: HoldoutSettings) -> "Design":
        seed = context.runner.seed
        if len(twins := copies(ratings)):
            ratings = ratings.take(~np.isin(ratings.users, twins))
        hidden = settings.hidden or _affordable(ratings)
        able = dated(ratings, eligible(ratings, hidden), LEAST_USERS)
        if len(able) < LEAST_USERS:
            raise UnsuitableDataError(
                f"A test needs {LEAST_USERS} users with at least "
                f"{hidden + LEAST_HISTORY} items each, and the data has {len(able)}."
            )
        if not ratings.implicit and _unanimous(ratings):
            raise UnsuitableDataError(
                "No item has two different ratings: nothing is left to predict."
            )
        timed = spans_time(ratings)
        lists = ListContest(context.recommenders, timed, settings.list_length, seed)
        contest = lists if ratings.implicit else RatingContest(context.recommenders)
        users = sample(able, settings.test_users, stream(seed, "test users"))
        return cls(ratings, contest, settings, seed, users, len(able), hidden, len(twins))

    @property
    def user_count(self) -> int:
        return int(np.count_nonzero(self.ratings.by_user.lengths))

    @property
    def draws(self) -> int:
        return self.settings.draws or min(-(-_USER_DRAWS // len(self.users)), _MOST_DRAWS)

    def holdout(self, draw: int) -> Holdout:
        rng = stream(self.seed, "hidden", draw)
        return hide(self.ratings, self.users, self.hidden, rng)

    def repeated(self, ratings: Ratings, context: Context) -> "Design":
        """The same test on other data, as a control needs it."""
        return Design.of(ratings, context, self.settings.model_copy(update={"hidden": self.hidden}))


def _unanimous(ratings: Ratings) -> bool:
    last = np.zeros(len(ratings.item_ids))
    last[ratings.items] = ratings.values
    return np.array_equal(last[ratings.items], ratings.values)


def _affordable(ratings: Ratings) -> int:
    """Where most people have few items, as in orders, hiding one tests far more of them."""
    usual, most = (len(eligible(ratings, hidden)) for hidden in (USUAL_HIDDEN, 1))
    return 1 if most > 2 * usual or usual < LEAST_USERS else USUAL_HIDDEN
