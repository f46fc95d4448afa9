"""Hide some ratings, so that models can be tested on them."""

from dataclasses import dataclass, field, replace

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ids import UNKNOWN, Ids
from recpilot.data.periods import mean_times
from recpilot.data.ratings import Ratings
from recpilot.recommenders.protocol import Histories

LEAST_HISTORY = 3
_VALIDATION_RATINGS, _VALIDATION_USERS = 8000, 3000


@dataclass(frozen=True)
class Holdout:
    """`histories` and `hidden` have a row for each tested user."""

    known: Ratings  # all that models may learn from
    histories: Histories
    hidden: CSR  # an item that is not in `known`'s numbering is UNKNOWN
    modes: Ints  # of each hidden rating
    times: Floats  # likewise; for an undated one, its user's middle, or NaN
    # What all models that were fitted on the same ratings need, worked out once.
    shared: dict[Ratings, Floats] = field(default_factory=dict, init=False)

    @property
    def size(self) -> int:
        return self.hidden.height

    def means(self, values: Floats) -> Floats:
        """Each user's mean of `values`, which has one entry a hidden rating."""
        return self.hidden.sums(values) / np.maximum(self.hidden.lengths, 1)

    def only(self, cells: Bools, known: Ratings) -> "Holdout":
        """Some of the hidden ratings, with the histories that `known` has for their users."""
        people, who = np.unique(self.hidden.rows[cells], return_inverse=True)
        _, items, values = self.hidden
        hidden = CSR.gather(who, items[cells], values[cells], len(people))
        histories = Histories.of(known, self.histories.users[people])
        return Holdout(known, histories, hidden, self.modes[cells], self.times[cells])


def eligible(ratings: Ratings, hidden: int) -> Ints:
    """The users who can spare `hidden` items."""
    return np.flatnonzero(ratings.by_user.lengths >= hidden + LEAST_HISTORY)


def sample(users: Ints, cap: int, rng: np.random.Generator) -> Ints:
    return users if len(users) <= cap else np.sort(rng.choice(users, cap, replace=False))


def shuffled_places(rows: CSR, rng: np.random.Generator) -> Ints:
    """For each cell, its place in a random order of its row."""
    owners = rows.rows
    places = np.empty(len(owners), np.int64)
    places[np.argsort(owners + rng.random(len(owners)))] = np.arange(len(owners))
    return places - rows.starts[owners]


def hide(ratings: Ratings, users: Ints, counts: Ints | int, rng: np.random.Generator) -> Holdout:
    """Hide random items of each user. An item's ratings in all modes are hidden together."""
    rated = ratings.by_user.take(users)
    owners = rated.rows
    chosen = np.flatnonzero(
        shuffled_places(rated, rng) < np.broadcast_to(counts, len(users))[owners]
    )
    pairs = np.zeros(len(ratings.by_user.columns), bool)
    pairs[chosen + (ratings.by_user.starts[users] - rated.starts[:-1])[owners[chosen]]] = True
    rows = pairs[ratings.pairs]
    known = ratings.take(~rows)
    who = np.searchsorted(users, ratings.users[rows])
    hidden = CSR.gather(who, ratings.items[rows], ratings.values[rows], len(users))
    times = np.full(len(who), np.nan) if ratings.times is None else ratings.times[rows]
    if ratings.times is not None and np.isnan(times).any():
        times = np.where(np.isnan(times), ratings.derived(mean_times)[users[who]], times)
    return Holdout(known, Histories.of(known, users), hidden, ratings.modes[rows], times)


def validation(ratings: Ratings, rng: np.random.Generator) -> Holdout:
    """Ratings to tune on: a fifth of a user's or just one, and no more than tuning needs."""
    users = sample(eligible(ratings, 0), _VALIDATION_USERS, rng)
    wanted = -(-_VALIDATION_RATINGS // max(len(users), 1))
    return hide(ratings, users, np.clip(ratings.by_user.lengths[users] // 5, 1, wanted), rng)


def hide_future(
    ratings: Ratings, share: float, cap: int, rng: np.random.Generator
) -> Holdout | None:
    """Hide the latest `share` of the rows. None where nobody has both a past and a future.

    Users and items are numbered again from the past alone, so that not even their existence leaks.
    """
    if ratings.times is None or np.isnan(ratings.times).all():
        return None
    cut = np.nanquantile(ratings.times, 1 - share, method="higher")
    past = ratings.times < cut
    if not past.any():
        return None
    user_ids, user_numbers = _renumber(ratings.user_ids, ratings.users[past])
    item_ids, item_numbers = _renumber(ratings.item_ids, ratings.items[past])
    known = ratings.take(past)
    known = replace(
        known,
        user_ids=user_ids,
        item_ids=item_ids,
        users=user_numbers[known.users],
        items=item_numbers[known.items],
    )
    owners = user_numbers[ratings.users]
    met_before = np.bincount(ratings.pairs, past)[ratings.pairs] > 0
    # One item is history enough: most people who come back have little more.
    future = (ratings.times >= cut) & ~met_before & (owners != UNKNOWN)
    users = sample(np.unique(owners[future]), cap, rng)
    if not len(users):
        return None
    future &= np.isin(owners, users)
    who, items = np.searchsorted(users, owners[future]), item_numbers[ratings.items[future]]
    hidden = CSR.gather(who, items, ratings.values[future], len(users))
    histories = Histories.of(known, users)
    return Holdout(known, histories, hidden, ratings.modes[future], ratings.times[future])


def _renumber(ids: Ids, used: Ints) -> tuple[Ids, Ints]:
    kept = np.flatnonzero(np.bincount(used))
    numbers = np.full(len(ids), UNKNOWN, np.int32)
    numbers[kept] = np.arange(len(kept))
    return Ids(tuple(ids[number] for number in kept.tolist())), numbers
