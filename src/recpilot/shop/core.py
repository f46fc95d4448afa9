"""The dense core (Ahn 4.2): the most rated products and their most active users."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.ids import Ids
from recpilot.data.periods import dated
from recpilot.data.ratings import Ratings

_SIDES = range(1000, 199, -100)
_FILL = 1 / 3
_FEWEST_DATED = 60
_ENOUGH_RATINGS, _ENOUGH_USERS = 150_000, 10_000


@dataclass(frozen=True)
class DenseCore:
    """Its items are the store's products. Only its members shop; any other user only trains."""

    ratings: Ratings
    members: Ints
    coverage: float  # the share of all the data's ratings that are of these products

    @property
    def products(self) -> int:
        return len(self.ratings.item_ids)

    def table(self) -> Floats:
        """Members × products, with NaN where there is no rating."""
        rated = self.ratings.by_user.take(self.members)
        table = np.full((rated.height, self.products), np.nan)
        table[rated.rows, rated.columns] = rated.values
        return table

    def training_ratings(
        self, shoppers: Ints, rng: np.random.Generator, most: int | None
    ) -> Ratings:
        """The ratings of everyone but these members, or of `most` users drawn from them."""
        users = len(self.ratings.user_ids)
        others = rng.permutation(np.setdiff1d(np.arange(users), self.members[shoppers]))[:most]
        return self.ratings.take(_mask(others, users)[self.ratings.users])


def dense_core(
    ratings: Ratings,
    *,
    users: int | None = None,
    products: int | None = None,
    fewest_users: int = 0,
    outsiders: bool = False,
) -> DenseCore:
    """The largest square that is a third filled, from 200 to 1,000 a side, unless a side is given.

    With `outsiders`, the next most active users come along to train a store that has few ratings,
    and where most users have times, the others are left out.
    """
    pairs = ratings.by_user
    popularity = np.bincount(pairs.columns, minlength=len(ratings.item_ids))
    ranked = _ranked(popularity)
    side = products or _side(ratings, ranked[: _SIDES[0]])
    stocked = _mask(ranked[:side], len(popularity))
    activity = _activity(ratings, stocked)
    active = _ranked(activity)
    if outsiders:
        active = dated(ratings, active, _FEWEST_DATED)
    members = active[: users or max(min(side, _SIDES[0]), fewest_users)]
    enough = int(np.searchsorted(np.cumsum(activity[active]), _ENOUGH_RATINGS)) if outsiders else 0
    present = _mask(active[: max(len(members), min(enough, _ENOUGH_USERS))], pairs.height)
    return DenseCore(
        _cut(ratings, present, stocked),
        np.sort(np.cumsum(present)[members] - 1),
        float(popularity[stocked].sum() / popularity.sum()),
    )


def _side(ratings: Ratings, ranked: Ints) -> int:
    # The most active users of any square are all but surely among these.
    activity = _activity(ratings, _mask(ranked, len(ratings.item_ids)))
    rated = ratings.by_user.take(_ranked(activity)[: 3 * _SIDES[0]])
    ranks = np.full(len(ratings.item_ids), len(ranked))
    ranks[ranked] = np.arange(len(ranked))
    table = np.zeros((rated.height, len(ranked) + 1), bool)
    table[rated.rows, ranks[rated.columns]] = True
    for side in _SIDES:
        square = table[:, : min(side, len(ranked))]
        if np.sort(square.sum(axis=1))[-side:].mean() >= _FILL * square.shape[1]:
            return side
    return _SIDES[-1]


def _activity(ratings: Ratings, stocked: Bools) -> Ints:
    """How many of these items each user rated."""
    pairs = ratings.by_user
    rows = np.flatnonzero(pairs.lengths)
    counts = np.zeros(pairs.height, np.int32)
    counts[rows] = np.add.reduceat(stocked[pairs.columns], pairs.starts[rows], dtype=np.int32)
    return counts


def _ranked(counts: Ints) -> Ints:
    """The numbers whose count is above zero, highest first."""
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]


def _mask(numbers: Ints, count: int) -> Bools:
    mask = np.zeros(count, bool)
    mask[numbers] = True
    return mask


def _cut(ratings: Ratings, users: Bools, items: Bools) -> Ratings:
    """These users' ratings of these items, both numbered afresh."""
    part = ratings.take(users[ratings.users])
    part = part.take(items[part.items])
    return replace(
        part,
        user_ids=Ids(tuple(compress(ratings.user_ids, users.tolist()))),
        item_ids=Ids(tuple(compress(ratings.item_ids, items.tolist()))),
        users=(np.cumsum(users, dtype=np.int32) - 1)[part.users],
        items=(np.cumsum(items, dtype=np.int32) - 1)[part.items],
    )
