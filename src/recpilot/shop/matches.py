"""Which products a shopper likes: by their ratings, by a model, or by planted taste."""

from dataclasses import replace

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.generating import random_taste
from recpilot.data.ids import Ids
from recpilot.data.ratings import NO_MODE, Ratings
from recpilot.recommenders.factors import Factors
from recpilot.recommenders.lists import score_all
from recpilot.recommenders.protocol import Histories
from recpilot.shop.core import Core

# One standard deviation of planted taste multiplies the odds of having a product by e to this.
PLANTED_STRENGTH = 1.5
_PLANTED_DIMENSIONS = 2


def like_threshold(ratings: Ratings) -> float:
    """Three quarters up the scale, as Ahn's 4 of 5, or lower if few ratings reach that."""
    if ratings.implicit:
        return 1.0
    low, high = ratings.scale
    values = ratings.by_user.values
    threshold = min(low + 0.75 * (high - low), float(np.quantile(values, 0.8, method="higher")))
    return float(values[(values >= threshold) & (values > low)].min(initial=high))


def likes_of(ratings: Ratings, like: float) -> Ratings:
    """A click for each liked product."""
    rated = ratings.by_user
    liked = rated.values >= like
    clicks = _one_mode(ratings, rated.rows[liked], rated.columns[liked], np.ones(liked.sum()))
    return replace(clicks, implicit=True, scale=(0.0, 1.0))


def filled_in(core: Core, like: float, rng: np.random.Generator) -> Bools:
    """The members' likes, and as many again among their unrated products, drawn by a model.

    The model tells a user's likes from their dislikes and from products that they passed over.
    Those are drawn by popularity, so it learns taste and quality and leaves popularity out.
    """
    rated, products = core.ratings.by_user, core.products
    offsets = rated.rows.astype(np.int64) * products
    cells = np.concatenate([offsets + rated.columns, offsets + rng.permutation(rated.columns)])
    outcomes = np.concatenate([1.0 * (rated.values >= like), np.zeros(len(offsets))])
    cells, first = np.unique(cells, return_index=True)
    lessons = _one_mode(core.ratings, cells // products, cells % products, outcomes[first])
    chances = _guesses(replace(lessons, implicit=False, scale=(0.0, 1.0)), core).clip(0.02, 0.98)
    table = core.table()
    liked, unrated = table >= like, np.isnan(table)
    pull = np.where(unrated, np.log(chances / (1 - chances)) + rng.gumbel(size=table.shape), -99)
    return liked | _highest(pull, np.minimum(liked.sum(axis=1), unrated.sum(axis=1) // 2))


def as_if_all_rated(core: Core, like: float, rng: np.random.Generator) -> Bools:
    """The members' likes if what they chose to rate said nothing of their taste."""
    table = core.table()
    guesses = _guesses(core.ratings, core)
    errors = rng.choice((table - guesses)[~np.isnan(table)], table.shape)
    guesses += errors
    # A guess counts as the nearest rating that occurs.
    values = core.ratings.by_user.values
    cut = (like + values[values < like].max(initial=-np.inf)) / 2
    return np.where(np.isnan(table), guesses >= cut, table >= like)


def _guesses(ratings: Ratings, core: Core) -> Floats:
    scores = score_all(Factors().fit(ratings), Histories.of(ratings, core.members), core.products)
    return np.nan_to_num(scores, nan=float(ratings.values.mean()))


def planted(core: Core, rng: np.random.Generator, strength: float = PLANTED_STRENGTH) -> Core:
    """The same users with the same ratings, moved to products that suit a generated taste.

    Products keep their popularity and their quality, roughly. Strength 0 shuffles the data.
    """
    rated = core.ratings.by_user
    popularity = np.maximum(np.bincount(rated.columns, minlength=core.products), 1)
    quality = np.bincount(rated.columns, rated.values, core.products) / popularity
    users, items = np.indices((rated.height, core.products), np.int32).reshape(2, -1)
    taste = random_taste(users, items, _PLANTED_DIMENSIONS, rng).reshape(rated.height, -1)
    pull = np.log(popularity) + strength * taste + rng.gumbel(size=taste.shape)
    rows, columns = np.nonzero(_highest(pull, rated.lengths))
    opinion = strength * taste[rows, columns] / 3 + rng.standard_normal(len(rows))
    opinion = quality[columns] + opinion * rated.values.std()
    values = np.empty(len(rows))
    values[np.lexsort((opinion, rows))] = rated.values[np.lexsort((rated.values, rows))]
    return replace(core, ratings=_one_mode(core.ratings, rows, columns, values))


def _highest(table: Floats, counts: Ints) -> Bools:
    """In each row, its `count` highest cells. Of log weights plus Gumbel noise, that is a
    weighted sample without replacement.
    """
    cuts = np.sort(table, axis=1)[np.arange(len(table)), -np.maximum(counts, 1)]
    highest: Bools = (table >= cuts[:, None]) & (counts > 0)[:, None]
    return highest


def _one_mode(ratings: Ratings, users: Ints, items: Ints, values: Floats) -> Ratings:
    return replace(
        ratings,
        mode_ids=Ids((NO_MODE,)),
        users=users.astype(np.int32),
        items=items.astype(np.int32),
        modes=np.zeros(len(users), np.int32),
        values=values,
        times=None,
    )
