"""What shoppers might like among the products that they never rated."""

import numpy as np

from recpilot.arrays import Bools, Floats
from recpilot.data.planting import highest_cells
from recpilot.recommenders.factors import Factors
from recpilot.recommenders.lists import score_all
from recpilot.recommenders.protocol import Histories
from recpilot.shop.core import DenseCore

_DIRECTIONS = 12  # of taste
_MOST_CELLS = 60_000  # for the regression
_DAMPING = 5


def filled_in(core: DenseCore, like: float, rng: np.random.Generator) -> Bools:
    """The members' likes, and as many again among their unrated products.

    Taste may show in what people choose, or in their stars, or in both, so each has its own score.
    A logistic regression on real likes sets their weights. So the new likes hold nearly as much
    taste as the real ones, and no more. Popularity is left out.
    """
    from sklearn.linear_model import LogisticRegression

    table = core.table()
    liked, rated = table >= like, ~np.isnan(table)
    raters, likes = rated.sum(axis=0), liked.sum(axis=0)
    quality = (likes + _DAMPING * liked.sum() / rated.sum()) / (raters + _DAMPING)
    expected = np.outer(rated.sum(axis=1), raters + 1) / rated.sum()
    stars = (liked - quality) * rated
    stars -= rated * (stars.sum(axis=1) / (rated.sum(axis=1) + _DAMPING))[:, None]
    tastes = [_taste((rated - expected) / np.sqrt(raters + 1)), _taste(stars)]
    # Neither count may hold the cell that it predicts.
    counts = [np.log1p(liked.sum(axis, keepdims=True) - liked) for axis in (0, 1)]
    cells = rng.permutation(np.flatnonzero(liked | ~rated))[:_MOST_CELLS]
    outcomes = liked.ravel()[cells]
    if outcomes.all() or not outcomes.any():
        return liked
    design = np.column_stack([feature.ravel()[cells] for feature in (*tastes, *counts)])
    weights = LogisticRegression().fit(design, outcomes).coef_[0, :2].clip(0)
    pull = np.log(quality) + np.tensordot(weights, tastes, 1) + rng.gumbel(size=table.shape)
    more = np.minimum(liked.sum(axis=1), (~rated).sum(axis=1) // 2)
    return liked | highest_cells(np.where(rated, -np.inf, pull), more)


def _taste(residuals: Floats) -> Floats:
    """Each cell from the rest of its row, along the main directions of the other half's rows."""
    scores = np.zeros(residuals.shape)
    for half in (0, 1):
        own, others = residuals[half::2], residuals[1 - half :: 2]
        directions = others.T @ np.linalg.eigh(others @ others.T)[1][:, -_DIRECTIONS:]
        scores[half::2] = own @ directions @ directions.T - own * np.square(directions).sum(axis=1)
    # In units of each row's and each column's spread, or the busiest would drown the rest.
    for axis in (1, 0):
        scores /= np.sqrt(np.square(scores).mean(axis, keepdims=True)) + 1e-12
    return scores


def as_if_all_rated(core: DenseCore, like: float, rng: np.random.Generator) -> Bools:
    """The members' likes if what they chose to rate said nothing of their taste."""
    table, ratings = core.table(), core.ratings
    scores = score_all(Factors().fit(ratings), Histories.of(ratings, core.members), core.products)
    guesses = np.nan_to_num(scores, nan=float(ratings.values.mean()))
    guesses += rng.choice((table - guesses)[~np.isnan(table)], table.shape)
    # A guess counts as the nearest rating that occurs.
    values = ratings.by_user.values
    cut = (like + values[values < like].max(initial=-np.inf)) / 2
    return np.where(np.isnan(table), guesses >= cut, table >= like)
