import numpy as np
import pytest

from recpilot.stats.curves import crossing, extrapolate
from recpilot.stats.intervals import paired_gains, variance_between_draws


@pytest.mark.parametrize("higher_is_better", [False, True])
def test_intervals_cover_all_columns_at_once(higher_is_better):
    rng, truth, covered = np.random.default_rng(0), 0.1 if higher_is_better else -0.1, []
    for _ in range(300):
        baseline = rng.gamma(4, size=(200, 5))
        candidate = 1.1 * baseline * rng.gamma(10, 0.1, (200, 5))
        gains = paired_gains(baseline, candidate, higher_is_better).intervals
        covered.append(all(gain.low <= truth <= gain.high for gain in gains))
    assert 0.91 <= np.mean(covered) <= 0.985


def test_a_baseline_without_hits_gives_a_finite_gain():
    [gain] = paired_gains(np.zeros((50, 1)), np.ones((50, 1)), True).intervals
    assert 0 < gain.low < gain.high < 1e6


def test_the_luck_of_the_pool_is_told_from_sampling_noise():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(200, 400))
    assert variance_between_draws(noise) * 200 < 0.001
    assert variance_between_draws(noise + rng.normal(0, 0.5, (200, 1))) * 200 == pytest.approx(
        0.25, rel=0.3
    )


def test_the_crossing_is_the_last_one():
    sizes = [10, 100, 1000, 10_000]
    assert crossing(sizes, [2, 2, 0, 2], 1) == 3163
    assert crossing(sizes, [2, 2, 2, 0], 1) is None
    assert crossing(sizes, [2, 2, 2, 2], 1) == 10


def test_a_forecast_follows_a_saturating_curve_and_widens():
    sizes = np.array([25, 50, 100, 200, 400, 800, 4000])
    gains = 0.05 / (1 + 150 / sizes)
    near, far = extrapolate(sizes[:5], gains[:5], 1e-7 * np.eye(5), sizes[5:])
    assert near.low < gains[5] < near.high < 0.07
    assert far.low < gains[6] < far.high
    assert far.high - far.low > near.high - near.low
