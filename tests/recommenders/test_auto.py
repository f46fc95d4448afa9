import numpy as np
import pytest
from reference.sparse import random_table, rows_of

import recpilot as rp
from recpilot.recommenders.auto import SIGNALS
from recpilot.recommenders.spectrum import Spectrum


@pytest.fixture(scope="module")
def stars():
    return rp.generate(users=300, items=120, density=0.2, taste=0.7, selection=1.5)


@pytest.fixture(scope="module")
def model(stars):
    return rp.Auto(like=4).fit(stars)


def recall(recommender, train, test):
    lists = recommender.fit(train).recommend_all(10).rows
    return test.to_sparse()[lists.rows, lists.columns].sum() / len(test)


def test_it_finds_planted_taste_at_least_as_well_as_its_parts(stars):
    clicks = stars.likes(-np.inf)
    held = np.random.default_rng(0).random(len(clicks)) < 0.2
    parts = rp.Auto(), rp.Popularity(), rp.RP3beta(), rp.EASE(), rp.ImplicitFactors()
    auto, popular, *single = (recall(part, clicks.take(~held), clicks.take(held)) for part in parts)
    assert auto > 1.2 * popular
    assert auto > 0.97 * max(single)


def test_on_stars_it_learns_from_likes_and_leaves_out_all_that_was_rated(stars, model):
    of_likes = rp.Auto().fit(stars.likes(4))
    assert model.weights.shape[0] == len(SIGNALS)
    np.testing.assert_array_equal(model.weights, of_likes.weights)
    found, expected = model.recommend_all(10), of_likes.recommend_all(10, exclude=stars)
    assert not stars.to_sparse()[found.rows.rows, found.rows.columns].any()
    np.testing.assert_array_equal(found.rows.columns, expected.rows.columns)


def test_a_low_rating_only_takes_the_item_off_the_list(stars, model):
    liked = stars.item_ids[0]
    first = model.recommend({liked: 5})[0].item
    assert model.recommend({liked: 5, first: 1}) == model.recommend({liked: 5}, exclude=[first])
    assert {entry.source for entry in model.recommend({first: 1})} == {"popularity"}


@pytest.mark.parametrize("seed", range(12))
def test_a_handful_of_clicks_gives_full_lists(seed):
    rng = np.random.default_rng(seed)
    clicks = rp.build_ratings(*rng.integers(0, 2 + seed, (2, 1 + 2 * seed)))
    lists = rp.Auto().fit(clicks).recommend_all(50)
    sizes = [len(lists[user]) for user in clicks.user_ids]
    np.testing.assert_array_equal(sizes, len(clicks.item_ids) - clicks.by_user.lengths)


def test_no_likes_is_refused(stars):
    with pytest.raises(rp.InputError, match="has none"):
        rp.Auto(like=6).fit(stars)


def test_the_spectrum_is_that_of_the_scaled_clicks():
    table = random_table(np.random.default_rng(0), 9, 30, 0.6, (0.5, 1))
    spectrum, clicks = Spectrum(rows_of(table), 30, 12, 0), np.nan_to_num(table)
    users, items = (np.maximum(clicks.sum(axis), 1e-9) for axis in (1, 0))
    _, singular, vectors = np.linalg.svd(clicks / users[:, None] ** 0.3 / items**0.4)
    rank = np.linalg.matrix_rank(clicks)
    np.testing.assert_allclose(spectrum.strengths, singular[:rank] ** 2, rtol=1e-3)
    expected = (vectors[:rank] / items**0.4).T @ (vectors[:rank] * items**0.4)
    found = spectrum.project(rows_of(np.where(np.eye(30), 1, np.nan))) @ spectrum.items.T
    np.testing.assert_allclose(found, expected * clicks.any(axis=0)[:, None], atol=1e-3)
