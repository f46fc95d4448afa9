from dataclasses import replace

import numpy as np
import pytest

from recpilot.data.building import build_ratings
from recpilot.data.generating import generate
from recpilot.data.likes import like_threshold
from recpilot.data.planting import with_chosen_taste
from recpilot.reading.ratings import read_ratings
from recpilot.shop.core import dense_core
from recpilot.shop.unrated import as_if_all_rated, filled_in


def test_ml_100k_has_a_core_of_300_by_300(ml_100k):
    table = dense_core(read_ratings(ml_100k / "ratings.csv")).table()
    assert table.shape == (300, 300)
    assert np.isfinite(table).mean() == pytest.approx(0.43, abs=0.005)


def test_the_core_keeps_the_most_rated_products_and_their_most_active_users():
    rows = ["ax1", "ay2", "bx3", "bz4", "cx5", "cy4", "dy3", "ew1", "ev1", "eu1"]
    users, items, values = zip(*rows, strict=True)
    ratings = build_ratings(users, items, list(map(int, values)))
    core = dense_core(ratings, users=2, products=2, outsiders=True)
    assert list(core.ratings.item_ids) == ["x", "y"]
    assert list(core.ratings.user_ids) == ["a", "b", "c", "d"]
    assert core.table().tolist() == [[1, 2], [5, 4]]
    assert core.coverage == 0.6
    assert len(dense_core(ratings, users=2, products=2).ratings.user_ids) == 2


@pytest.mark.parametrize(
    ("values", "like"),
    [
        ([1, 2, 3, 4, 5], 4),
        ([0.5, 3, 3.5, 4, 4.5, 5], 4),
        (range(11), 8),
        ([0] * 9 + [1], 1),
        ([1] * 12 + [2] * 3 + [3] * 4 + [500], 3),
    ],
)
def test_what_counts_as_a_like(values, like):
    scale = min(values), max(values)
    ratings = build_ratings(range(len(values)), ["x"] * len(values), values, scale=scale)
    assert like_threshold(ratings) == like


@pytest.mark.parametrize("fill", [filled_in, as_if_all_rated])
def test_filling_in_adds_likes_among_the_unrated_only(fill):
    core = dense_core(generate(users=100, items=80, density=0.3))
    table, liked = core.table(), fill(core, 4, np.random.default_rng(0))
    rated = np.isfinite(table)
    assert np.array_equal(liked[rated], table[rated] >= 4)
    assert liked.sum() > 1.8 * (table >= 4).sum()


def test_filled_in_likes_do_not_favor_popular_products():
    core = dense_core(generate(users=300, items=100, density=0.2, taste=0, implicit=True))
    rated = np.isfinite(core.table())
    added = (filled_in(core, 1, np.random.default_rng(0)) & ~rated).sum(0) / (~rated).sum(0)
    obscure, popular = np.split(np.argsort(rated.sum(axis=0)), 2)
    assert rated[:, popular].mean() > 3 * rated[:, obscure].mean()
    assert added[popular].mean() < 1.3 * added[obscure].mean()


def test_planting_keeps_each_users_ratings_and_the_products_popularity():
    core = dense_core(generate(users=200, items=80, density=0.3))
    planted = with_chosen_taste(core.ratings, np.random.default_rng(0))
    before, after = core.table(), replace(core, ratings=planted).table()
    assert np.array_equal(np.sort(before), np.sort(after), equal_nan=True)
    assert np.corrcoef(np.isfinite(before).sum(0), np.isfinite(after).sum(0))[0, 1] > 0.8


@pytest.mark.parametrize(("selection", "low", "high"), [(1.5, 1.2, 2), (0, 0.9, 1.1)])
def test_filled_in_likes_keep_the_taste_that_stars_do_not_show(selection, low, high):
    dials = {"users": 400, "items": 150, "density": 0.2, "popularity": 0}
    core = dense_core(generate(**dials, taste=0, selection=selection), users=400)
    liked, unrated = core.table() >= 4, np.isnan(core.table())
    added = filled_in(core, 4, np.random.default_rng(0)) & unrated
    # How much more often a new like is among the ten products most liked with a real one.
    together = np.corrcoef(liked[::2].T) - 2 * np.eye(150)
    offers = (liked[1::2] @ (1.0 * (together >= np.sort(together)[:, [-10]]))) * unrated[1::2]
    chances = np.outer(added[1::2].sum(axis=1), added[1::2].sum(axis=0)) / added[1::2].sum()
    chances /= unrated.mean()
    assert low < (offers * added[1::2]).sum() / (offers * chances).sum() < high
