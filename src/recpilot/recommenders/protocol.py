"""What a recommender must do to enter every study."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings


class Histories(NamedTuple):
    """What some people have rated, a row a person, in the item numbers of the fitted ratings."""

    rated: CSR
    # Each person's number in the fitted ratings, or UNKNOWN, so that nobody is their own neighbour.
    users: Ints
    # When each person asks: their row's values, in seconds since 1970. A person who is tested on
    # several clicks has the time of each. Without it, they ask after the end of the fitted data.
    times: CSR | None = None

    @classmethod
    def of(cls, ratings: Ratings, users: Ints) -> "Histories":
        return cls(ratings.by_user.take(users), users.astype(np.int32))

    def take(self, people: Ints) -> "Histories":
        times = None if self.times is None else self.times.take(people)
        return Histories(self.rated.take(people), self.users[people], times)

    def at(self, times: Floats) -> "Histories":
        """The same people, asking at one time each."""
        count = len(times)
        return self._replace(times=CSR(np.arange(count + 1), np.zeros(count, np.int32), times))


@runtime_checkable
class Scorer(Protocol):
    """A fitted model. Threads may share it."""

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        """For each k, what the person in row `who[k]` of `histories` would make of `items[k]`.

        That is a predicted rating or, for clicks, any score where higher is better. NaN means
        "no opinion": the caller then falls back, and counts it.
        """


@runtime_checkable
class Recommender(Protocol):
    """Frozen settings. It may also have a `name`, `predicts_ratings` and `thread_safe`."""

    def fit(self, ratings: Ratings) -> Scorer:
        """A new model. Some users and items of `ratings` may have no row."""


def name_of(recommender: object) -> str:
    """The label in results: its `name`, or else its class's."""
    return str(getattr(recommender, "name", type(recommender).__name__))


def predicts_ratings(recommender: Recommender) -> bool | None:
    """Whether its scores are ratings or only rank items. None where it does not say."""
    said = getattr(recommender, "predicts_ratings", None)
    return None if said is None else bool(said)
