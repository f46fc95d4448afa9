"""A few accounts neither carry a verdict nor stand in for all."""

from dataclasses import replace

import numpy as np
import pytest
from reference.copied import with_copies
from reference.verdicts import outcome

import recpilot as rp

QUICK = {"draws": 2, "details": False}


def assess(ratings):
    return rp.assess(ratings, studies=["accuracy"], accuracy=QUICK)


@pytest.mark.parametrize("seed", range(2))
def test_nearly_copied_accounts_count_once(seed):
    ordinary = rp.generate(users=400, items=120, density=0.3, taste=0, seed=seed)
    result = assess(with_copies(ordinary, 10, 1, seed=seed)).accuracy
    assert (result.twins, outcome(result)) == (9, "no_gain")


def test_accounts_too_unlike_to_be_copies_do_not_carry_a_verdict_either():
    result = assess(with_copies(rp.generate(users=400, items=120, taste=0), 15, 10)).accuracy
    assert result.gain.low > 0
    assert (result.twins, outcome(result)) == (0, "broad_gain")
    assert "20 accounts or fewer" in result.reason


def test_where_only_dated_users_are_tested_the_first_screen_says_so():
    ratings = rp.generate(users=150, items=80, density=0.4, taste=0.6, timed=True)
    result = assess(replace(ratings, times=np.where(ratings.users < 90, ratings.times, np.nan)))
    assert (result.accuracy.tested_users, result.accuracy.undated_users) == (90, 60)
    assert "7 items and a date" in str(result)


def test_a_few_dated_users_do_not_stand_in_for_all():
    ratings = rp.generate(users=300, items=120, density=0.3, taste=0.5, timed=True)
    result = assess(replace(ratings, times=np.where(ratings.users < 25, ratings.times, np.nan)))
    found = result.accuracy
    assert (found.verdict, found.tested_users, found.time_split) == ("helps", 300, None)
