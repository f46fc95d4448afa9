from itertools import product

import numpy as np
import pytest
from scipy.stats import rankdata

from recpilot.stats.nonparametric import (
    concordance,
    normality,
    rank_sum,
    signed_rank,
    trend,
    trend_of_gap,
)

X = np.arange(10.0, 101, 10)


def test_signed_rank_of_ten_gains():
    test = signed_rank(X, 0 * X)
    assert test.p == pytest.approx(2 / 2**10)
    assert test.z == pytest.approx(27.5 / np.sqrt(10 * 11 * 21 / 24))
    assert test.higher
    assert not signed_rank(0 * X, X).higher


def test_five_tied_gains_can_be_chance():
    assert signed_rank(np.ones(5), np.zeros(5)).p == 0.0625


@pytest.mark.parametrize("seed", range(20))
def test_signed_rank_equals_a_count_of_all_signs(seed):
    gaps = np.random.default_rng(seed).integers(-2, 4, 10).astype(float)
    unequal = gaps[gaps != 0]
    ranks = rankdata(abs(unequal))
    sums = np.array(list(product((-1, 1), repeat=len(ranks)))) @ ranks
    share = np.mean(abs(sums) >= abs(np.sign(unequal) @ ranks))
    assert signed_rank(gaps, 0 * gaps).p == pytest.approx(share)


def test_the_normal_curve_takes_over_smoothly():
    gaps = np.random.default_rng(0).normal(0.15, size=201)
    gaps[-1] = 1e-6
    exact, normal = (signed_rank(gaps[:n], 0 * gaps[:n]).p for n in (200, 201))
    assert normal == pytest.approx(exact, rel=0.1)


@pytest.mark.parametrize("test", [signed_rank, rank_sum])
def test_rounding_is_no_difference(test):
    assert test(np.full(20, 0.1 + 0.2), np.full(20, 0.3)).p == 1


def test_rank_sum_has_a_direction():
    assert rank_sum(X + 100, X).higher
    assert rank_sum(X, X + 100).z < -3


def test_a_rise_a_fall_and_a_level_line():
    wobble = np.resize([0.01, -0.01], 10)
    assert trend(X, X / 100 + wobble).rises
    falling = trend(X, -X / 100 + wobble)
    assert falling.p < 0.05
    assert not falling.rises
    assert trend(X, np.ones(10)).p == 1
    assert trend(X[:5], X[:5]) is None


def test_noise_seldom_rises():
    noise = np.random.default_rng(0).normal(size=(200, 10))
    assert np.mean([trend(X, y).rises for y in noise]) <= 0.05


def test_a_gap_uses_the_shared_range_and_the_sparser_curve():
    gap = trend_of_gap((1.5 * X, 3 * 1.5 * X), (X, X))
    assert (gap.points, gap.slope, gap.rises) == (6, pytest.approx(2), True)
    assert trend_of_gap((X, X), (3 * X, X)) is None
    assert trend_of_gap((X, X), (X + 500, X)) is None


def test_normality_tells_a_bell_from_a_skew():
    samples = np.random.default_rng(0).normal(size=(40, 60))
    assert np.mean([normality(sample) < 0.05 for sample in samples]) <= 0.15
    assert all(normality(np.exp(sample)) < 0.05 for sample in samples)
    assert normality(np.ones(10)) == 0


def test_kendalls_w():
    assert concordance(np.tile([1.0, 2, 2, 4, 5], (10, 1))).w == pytest.approx(1)
    assert concordance(np.array([[1.0, 2, 3], [3, 2, 1]])).w == pytest.approx(0)
    assert concordance(np.ones((10, 5))).p == 1
    # Rank sums 4, 6, 8: W = 12 × 8 / (3² × (3³ − 3)).
    assert concordance(np.array([[1.0, 2, 3], [1, 3, 2], [2, 1, 3]])).w == pytest.approx(4 / 9)
