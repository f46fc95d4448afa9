"""Train and test: a random holdout, or a temporal split."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ids import UNKNOWN, Ids
from recpilot.data.periods import mean_times
from recpilot.data.ratings import Ratings
from recpilot.recommenders.protocol import Histories
from recpilot.seeds import stream

LEAST_HISTORY, LEAST_USERS = 3, 20
_VALIDATION_RATINGS, _VALIDATION_USERS = 8000, 3000


@dataclass(frozen=True)
class Split:
    """`histories` and `test` have a row for each tested user."""

    train: Ratings  # all that models may learn from
    histories: Histories
    test: CSR  # an item that is not in `train`'s numbering is UNKNOWN
    modes: Ints  # of each test rating
    times: Floats  # likewise; for an undated one, its user's middle, or NaN
    shared: dict[str, Floats] = field(default_factory=dict, init=False)  # between models

    @property
    def size(self) -> int:
        return self.test.height

    def means(self, values: Floats) -> Floats:
        """Each user's mean of `values`, which has one entry a test rating."""
        return self.test.sums(values) / np.maximum(self.test.lengths, 1)

    def only(self, cells: Bools, train: Ratings) -> "Split":
        """Some of the test ratings, with the histories that `train` has for their users."""
        people, who = np.unique(self.test.rows[cells], return_inverse=True)
        _, items, values = self.test
        test = CSR.gather(who, items[cells], values[cells], len(people))
        histories = Histories.of(train, self.histories.users[people])
        return Split(train, histories, test, self.modes[cells], self.times[cells])


class Splitter(Protocol):
    def split(self, ratings: Ratings, rng: np.random.Generator) -> Split | None:
        """None where too few users can be tested."""

    def validation(self, train: Ratings, rng: np.random.Generator) -> Split:
        """A split of the training data, to tune on."""


@dataclass(frozen=True)
class RandomSplitter:
    """Holds out `count` random items of each of `users`. With a `pool`, only so many users train.

    The seed and the draw decide which, so that all pools of a draw are nested and share one test.
    """

    users: Ints
    count: int
    seed: int
    draw: int = 0
    pool: int | None = None
    pool_draw: int = 0

    def split(self, ratings: Ratings, rng: np.random.Generator) -> Split:
        split = hold_out(ratings, self.users, self.count, stream(self.seed, "hidden", self.draw))
        if self.pool is None:
            return split
        present = np.flatnonzero(ratings.by_user.lengths)
        inside = np.zeros(len(ratings.user_ids), bool)
        inside[stream(self.seed, "pool", self.pool_draw).permutation(present)[: self.pool]] = True
        return replace(split, train=split.train.take(inside[split.train.users]))

    def validation(self, train: Ratings, rng: np.random.Generator) -> Split:
        return validation(train, rng)


@dataclass(frozen=True)
class TemporalSplitter:
    """Tests the latest `share` of the rows, and tunes on the latest part of the past."""

    share: float
    most_users: int

    def split(self, ratings: Ratings, rng: np.random.Generator) -> Split | None:
        split = _latest(ratings, self.share, self.most_users, rng)
        return split if split and split.size >= LEAST_USERS else None

    def validation(self, train: Ratings, rng: np.random.Generator) -> Split:
        return self.split(train, rng) or validation(train, rng)


def eligible(ratings: Ratings, count: int) -> Ints:
    """The users who can spare `count` items."""
    return np.flatnonzero(ratings.by_user.lengths >= count + LEAST_HISTORY)


def sample(users: Ints, cap: int, rng: np.random.Generator) -> Ints:
    return users if len(users) <= cap else np.sort(rng.choice(users, cap, replace=False))


def shuffled_places(rows: CSR, rng: np.random.Generator) -> Ints:
    """For each cell, its place in a random order of its row."""
    owners = rows.rows
    places = np.empty(len(owners), np.int64)
    places[np.argsort(owners + rng.random(len(owners)))] = np.arange(len(owners))
    return places - rows.starts[owners]


def hold_out(ratings: Ratings, users: Ints, counts: Ints | int, rng: np.random.Generator) -> Split:
    """Random items of each user. An item's ratings in all modes are held out together."""
    rated = ratings.by_user.take(users)
    owners = rated.rows
    chosen = np.flatnonzero(
        shuffled_places(rated, rng) < np.broadcast_to(counts, len(users))[owners]
    )
    pairs = np.zeros(len(ratings.by_user.columns), bool)
    pairs[chosen + (ratings.by_user.starts[users] - rated.starts[:-1])[owners[chosen]]] = True
    rows = pairs[ratings.pairs]
    train = ratings.take(~rows)
    who = np.searchsorted(users, ratings.users[rows])
    test = CSR.gather(who, ratings.items[rows], ratings.values[rows], len(users))
    times = np.full(len(who), np.nan) if ratings.times is None else ratings.times[rows]
    if ratings.times is not None and np.isnan(times).any():
        times = np.where(np.isnan(times), ratings.derived(mean_times)[users[who]], times)
    return Split(train, Histories.of(train, users), test, ratings.modes[rows], times)


def validation(ratings: Ratings, rng: np.random.Generator) -> Split:
    """Ratings to tune on: a fifth of a user's or just one, and no more than tuning needs."""
    users = sample(eligible(ratings, 0), _VALIDATION_USERS, rng)
    wanted = -(-_VALIDATION_RATINGS // max(len(users), 1))
    return hold_out(ratings, users, np.clip(ratings.by_user.lengths[users] // 5, 1, wanted), rng)


def _latest(ratings: Ratings, share: float, cap: int, rng: np.random.Generator) -> Split | None:
    """Users and items are numbered from the past alone, so that not even their existence leaks."""
    if ratings.times is None or np.isnan(ratings.times).all():
        return None
    cut = np.nanquantile(ratings.times, 1 - share, method="higher")
    past = ~(ratings.times >= cut)  # undated rows train, and are never tested
    if not (ratings.times < cut).any():
        return None
    user_ids, user_numbers = _renumber(ratings.user_ids, ratings.users[past])
    item_ids, item_numbers = _renumber(ratings.item_ids, ratings.items[past])
    train = ratings.take(past)
    train = replace(
        train,
        user_ids=user_ids,
        item_ids=item_ids,
        users=user_numbers[train.users],
        items=item_numbers[train.items],
    )
    owners = user_numbers[ratings.users]
    met_before = np.bincount(ratings.pairs, past)[ratings.pairs] > 0
    # One item is history enough: most people who come back have little more.
    future = ~past & ~met_before & (owners != UNKNOWN)
    users = sample(np.unique(owners[future]), cap, rng)
    if not len(users):
        return None
    future &= np.isin(owners, users)
    who, items = np.searchsorted(users, owners[future]), item_numbers[ratings.items[future]]
    test = CSR.gather(who, items, ratings.values[future], len(users))
    histories = Histories.of(train, users)
    return Split(train, histories, test, ratings.modes[future], ratings.times[future])


def _renumber(ids: Ids, used: Ints) -> tuple[Ids, Ints]:
    kept = np.flatnonzero(np.bincount(used))
    numbers = np.full(len(ids), UNKNOWN, np.int32)
    numbers[kept] = np.arange(len(kept))
    return Ids(tuple(ids[number] for number in kept.tolist())), numbers
