"""Ratings with a known amount of taste, on the pattern of real ones. For positive controls."""

from dataclasses import replace

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.building import assemble
from recpilot.data.generating import random_taste
from recpilot.data.ids import Ids
from recpilot.data.modes import in_one_mode, leveled, mode_shifts
from recpilot.data.periods import Periods
from recpilot.data.ratings import Ratings
from recpilot.data.visits import Visits

_DIMENSIONS, _GROUPS = 4, 8
_PERIOD_ROWS, _MOST_PERIODS = 500, 256
_PULL = 1.5  # a standard deviation of taste multiplies the odds of choosing an item by e to this


def with_taste(
    ratings: Ratings, taste: float, rng: np.random.Generator, mode_effect: float = 0
) -> Ratings:
    """Real taste taken out and generated taste put in. `mode_effect` of it is each mode's own.

    For ratings, `taste` is its share of the variance that offsets leave. For clicks, it is the
    share of clicks that fall within the user's own of eight groups of items.
    """
    if ratings.implicit:
        return _regrouped(ratings, taste, mode_effect, rng)
    shifts = mode_shifts(ratings)
    offsets = _offsets(leveled(ratings, shifts)) + shifts[ratings.modes]
    noise = rng.permutation(ratings.values - offsets)
    shared = random_taste(ratings.users, ratings.items, _DIMENSIONS, rng)
    count = len(ratings.mode_ids)
    users, items = (column * count + ratings.modes for column in (ratings.users, ratings.items))
    own = random_taste(users, items, _DIMENSIONS, rng)
    liking = np.sqrt(1 - mode_effect) * shared + np.sqrt(mode_effect) * own
    latent = offsets + np.sqrt(1 - taste) * noise + np.sqrt(taste) * noise.std() * liking
    # Dealing the real values out by rank keeps the scale, its steps and any ceiling.
    values = np.empty(len(ratings))
    values[np.argsort(latent)] = np.sort(ratings.values)
    return ratings.with_values(values)


def _offsets(ratings: Ratings) -> Floats:
    """Mean + item offset + user offset for each row, lightly shrunk."""
    fitted = np.full(len(ratings), ratings.values.mean())
    for column in (ratings.items, ratings.users):
        fitted += (np.bincount(column, ratings.values - fitted) / (np.bincount(column) + 5))[column]
    return fitted


def _regrouped(
    clicks: Ratings, taste: float, mode_effect: float, rng: np.random.Generator
) -> Ratings:
    """Deal the items out again within each period, so that trends stay as they were.

    Users and items keep their counts, but for repeats.
    """
    periods = Periods(clicks, _period_count(len(clicks))).of_rows()
    order = rng.permutation(len(clicks))
    order = order[np.argsort(periods[order], kind="stable")]
    items = np.empty_like(clicks.items)
    items[np.argsort(periods, kind="stable")] = clicks.items[order]
    user_groups = rng.integers(0, _GROUPS, (len(clicks.user_ids), len(clicks.mode_ids)))
    item_groups = rng.integers(0, _GROUPS, len(clicks.item_ids))
    chosen = np.flatnonzero(rng.random(len(clicks)) < taste)
    modes = clicks.modes[chosen] * (rng.random(len(chosen)) < mode_effect)
    wanted = user_groups[clicks.users[chosen], modes]
    items[chosen] = _matched(items[chosen], item_groups, wanted, periods[chosen], rng)
    return _rebuilt(clicks, clicks.user_ids, clicks.users, items)


def with_favourite_groups(visits: Visits, taste: float, rng: np.random.Generator) -> Visits:
    """The same log, where people trade a share of their items for those of their own group.

    They trade an item for good, and with people who first chose theirs at about the same time. So
    repeats and trends stay, and the rivals of CF lose little.
    """
    events = visits.events
    people = visits.people[visits.numbers].astype(np.int64)
    _, firsts, pairs = np.unique(people << 32 | events.items, True, True)
    items, chosen = events.items[firsts], np.flatnonzero(rng.random(len(firsts)) < taste)
    wanted = rng.integers(0, _GROUPS, people.max() + 1)[people[firsts[chosen]]]
    item_groups = rng.integers(0, _GROUPS, len(events.item_ids))
    periods = firsts[chosen] * _period_count(len(chosen)) // len(events)
    items[chosen] = _matched(items[chosen], item_groups, wanted, periods, rng)
    return replace(visits, events=replace(events, items=items[pairs]))


def _period_count(rows: int) -> int:
    return min(1 + rows // _PERIOD_ROWS, _MOST_PERIODS)


def _matched(
    items: Ints, item_groups: Ints, wanted: Ints, periods: Ints, rng: np.random.Generator
) -> Ints:
    """The items in another order: within a period, each row gets one of about its wanted group."""
    dealt = np.empty_like(items)
    takers = np.lexsort((wanted + rng.random(len(wanted)), periods))
    dealt[takers] = items[np.lexsort((item_groups[items], periods))]
    return dealt


def with_chosen_taste(ratings: Ratings, rng: np.random.Generator) -> Ratings:
    """The same users with the same ratings and times, moved to items that suit a generated taste.

    Taste then shows in what people choose, as a strip needs. Items roughly keep their popularity
    and their quality.
    """
    rated, count = ratings.by_user, len(ratings.item_ids)
    popularity = np.maximum(np.bincount(rated.columns, minlength=count), 1)
    quality = np.bincount(rated.columns, rated.values, count) / popularity
    users, items = np.indices((rated.height, count), np.int32).reshape(2, -1)
    taste = _PULL * random_taste(users, items, 2, rng).reshape(rated.height, -1)
    pull = np.log(popularity) + taste + rng.gumbel(size=taste.shape)
    rows, columns = np.nonzero(highest_cells(pull, rated.lengths))
    opinion = taste[rows, columns] / 3 + rng.standard_normal(len(rows))
    opinion = quality[columns] + opinion * rated.values.std()
    values = np.empty(len(rows))
    values[np.lexsort((opinion, rows))] = rated.values[np.lexsort((rated.values, rows))]
    first = np.diff(ratings.pairs, prepend=-1) > 0
    times = None if ratings.times is None else ratings.times[first]
    return replace(in_one_mode(ratings, rows, columns, values), times=times)


def highest_cells(table: Floats, counts: Ints) -> Bools:
    """Each row's `count` highest: of log weights plus Gumbel noise, a weighted sample."""
    cuts = np.sort(table, axis=1)[np.arange(len(table)), -np.maximum(counts, 1)]
    highest: Bools = (table >= cuts[:, None]) & (counts > 0)[:, None]
    return highest


def enlarged(ratings: Ratings, users: int, depth: int, rng: np.random.Generator) -> Ratings:
    """A pattern with `users` times the users, who each rate about `depth` times as many items.

    New rows copy the item, rating and time of random real rows, so they hold no taste.
    """
    copies = users * depth
    source = np.tile(np.arange(len(ratings)), copies)
    count = len(ratings.user_ids)
    owners = ratings.users[source] + count * (np.arange(len(source)) // len(ratings) % users)
    # The rows of one user and item stay together, whatever their modes.
    pairs = ratings.pairs[source] + (np.arange(len(source)) // len(ratings)) * len(ratings)
    donors = rng.integers(0, len(ratings), pairs.max() + 1)[pairs]
    ids = Ids(tuple(f"{number:010}" for number in range(count * users)))
    times = None if ratings.times is None else ratings.times[donors]
    pattern = replace(
        ratings, modes=ratings.modes[source], values=ratings.values[donors], times=times
    )
    return _rebuilt(pattern, ids, owners, ratings.items[donors])


def _rebuilt(like: Ratings, user_ids: Ids, users: Ints, items: Ints) -> Ratings:
    return assemble(
        (user_ids, users),
        (like.item_ids, items),
        None if like.implicit else like.values,
        (like.mode_ids, like.modes),
        like.times,
        scale=None if like.implicit else like.scale,
        catalog=like.catalog,
    )
