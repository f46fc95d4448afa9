import numpy as np
import pytest

import recpilot as rp
from recpilot.data.modes import mode_shifts, with_shuffled_modes
from recpilot.data.planting import enlarged, with_taste


def test_the_dials_set_the_shape():
    summary = rp.generate(
        users=90, items=40, density=0.25, modes=3, categories=5, scale=(0, 6)
    ).summary()
    assert (summary.users, summary.ratings, summary.scale) == (90, 90 * 10 * 3, (0, 6))
    assert (len(summary.modes), summary.catalog.categories, summary.account.generated) == (
        3,
        5,
        True,
    )


def test_the_seed_decides_the_data():
    assert (
        rp.generate(seed=1).digest() == rp.generate(seed=1).digest() != rp.generate(seed=2).digest()
    )


def test_planted_ratings_keep_the_pattern_and_the_histogram():
    ratings = rp.generate(center=0.95)
    planted = with_taste(ratings, 0.3, np.random.default_rng(0))
    assert np.array_equal(planted.items, ratings.items)
    assert np.array_equal(np.sort(planted.values), np.sort(ratings.values))
    assert not np.array_equal(planted.values, ratings.values)


def test_an_enlarged_pattern_grows_in_the_direction_asked_for():
    ratings, rng = rp.generate(users=100, items=2000, density=0.005), np.random.default_rng(0)
    wider, deeper = enlarged(ratings, 4, 1, rng).summary(), enlarged(ratings, 1, 4, rng).summary()
    assert (wider.users, deeper.users) == (400, 100)
    assert [wider.ratings, deeper.ratings] == pytest.approx([4000, 4000], rel=0.1)


def test_shuffled_modes_keep_sizes_and_means():
    ratings = rp.generate(modes=2, mode_shift=1)
    ratings = ratings.take(np.random.default_rng(0).random(len(ratings)) < 0.6)
    shuffled = with_shuffled_modes(ratings, np.random.default_rng(1))
    assert np.array_equal(np.bincount(shuffled.modes), np.bincount(ratings.modes))
    assert mode_shifts(shuffled) == pytest.approx(mode_shifts(ratings), abs=0.06)
    assert (shuffled.modes != ratings.modes).mean() > 0.1
