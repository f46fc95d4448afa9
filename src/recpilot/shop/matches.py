"""Which products a shopper likes: by their ratings, or by a model where they gave none."""

from dataclasses import replace

import numpy as np

from recpilot.arrays import Bools, Floats
from recpilot.data.modes import in_one_mode
from recpilot.data.planting import highest_cells
from recpilot.data.ratings import Ratings
from recpilot.recommenders.factors import Factors
from recpilot.recommenders.lists import score_all
from recpilot.recommenders.protocol import Histories
from recpilot.shop.core import DenseCore


def filled_in(core: DenseCore, like: float, rng: np.random.Generator) -> Bools:
    """The members' likes, and as many again among their unrated products, drawn by a model.

    The model tells a user's likes from their dislikes and from products that they passed over.
    Those are drawn by popularity, so it learns taste and quality and leaves popularity out.
    """
    rated, products = core.ratings.by_user, core.products
    offsets = rated.rows.astype(np.int64) * products
    cells = np.concatenate([offsets + rated.columns, offsets + rng.permutation(rated.columns)])
    outcomes = np.concatenate([1.0 * (rated.values >= like), np.zeros(len(offsets))])
    cells, first = np.unique(cells, return_index=True)
    lessons = in_one_mode(core.ratings, cells // products, cells % products, outcomes[first])
    chances = _guesses(replace(lessons, implicit=False, scale=(0.0, 1.0)), core).clip(0.02, 0.98)
    table = core.table()
    liked, unrated = table >= like, np.isnan(table)
    pull = np.where(unrated, np.log(chances / (1 - chances)) + rng.gumbel(size=table.shape), -99)
    return liked | highest_cells(pull, np.minimum(liked.sum(axis=1), unrated.sum(axis=1) // 2))


def as_if_all_rated(core: DenseCore, like: float, rng: np.random.Generator) -> Bools:
    """The members' likes if what they chose to rate said nothing of their taste."""
    table = core.table()
    guesses = _guesses(core.ratings, core)
    errors = rng.choice((table - guesses)[~np.isnan(table)], table.shape)
    guesses += errors
    # A guess counts as the nearest rating that occurs.
    values = core.ratings.by_user.values
    cut = (like + values[values < like].max(initial=-np.inf)) / 2
    return np.where(np.isnan(table), guesses >= cut, table >= like)


def _guesses(ratings: Ratings, core: DenseCore) -> Floats:
    scores = score_all(Factors().fit(ratings), Histories.of(ratings, core.members), core.products)
    return np.nan_to_num(scores, nan=float(ratings.values.mean()))
