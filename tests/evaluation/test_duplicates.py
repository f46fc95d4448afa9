import numpy as np
import pytest
from reference.copied import with_copies

import recpilot as rp
from recpilot.evaluation import duplicates
from recpilot.evaluation.duplicates import duplicate_users

ORDINARY = rp.generate(users=200, items=120, taste=0.6)


def names(ratings):
    return {ratings.user_ids[user] for user in duplicate_users(ratings).tolist()}


@pytest.mark.parametrize("clicks", [False, True])
@pytest.mark.parametrize("changed", [0, 1, 3])
def test_all_copies_but_one_are_found_and_nobody_else(changed, clicks):
    ratings = with_copies(ORDINARY, 10, changed)
    assert names(ratings.likes(0) if clicks else ratings) == {f"copy{n}" for n in range(1, 10)}


def test_a_sample_of_the_users_finds_a_large_group_and_every_exact_copy(monkeypatch):
    monkeypatch.setattr(duplicates, "_PRODUCTS", 10_000)
    assert len(names(with_copies(ORDINARY, 40, 1))) >= 35
    monkeypatch.setattr(duplicates, "_PRODUCTS", 1)
    assert names(with_copies(ORDINARY, 2, 0)) == {"copy1"}


def test_people_who_give_thumbs_to_the_same_items_are_not_copies():
    users, items = np.indices((300, 40)).reshape(2, -1)
    thumbs = np.random.default_rng(0).random(len(users)) < 0.8
    assert len(names(rp.build_ratings(users, items, thumbs * 1.0))) <= 3
