from itertools import product

import numpy as np
import pytest
from reference.small_stores import packed, shopper, store_of

from recpilot.shop.options import Evolution
from recpilot.shop.trips import Simulator, seeds
from recpilot.shop.tuning import tune, tune_as_ahn

SHOPPERS = 40
EVERYONE = np.arange(SHOPPERS)
TRUSTS = np.linspace(0, 1, 6)
GRID = np.array(
    list(
        product(
            [1, 2, 3, 4, 6, 9, 15, 30],
            [0, 0.2, 0.35, 0.5, 0.7, 1],
            TRUSTS,
            TRUSTS,
            [1, 2, 3, 5, 9, 40],
        )
    )
)


def small_shop(seed):
    """40 products in 4 groups. A strip mostly keeps to a group, and a shopper favours one."""
    rng = np.random.default_rng(seed)
    group = np.arange(40) % 4
    holds = rng.integers(3, size=40) == np.arange(3)[:, None]
    strips = np.argsort(rng.random((40, 40)) - rng.uniform(0, 0.6) * (group == group[:, None]))
    people = []
    for favorite in rng.integers(4, size=SHOPPERS):
        pull = rng.random(40) + 0.5 * (group == favorite) + 0.2 * holds[0]
        people.append(shopper(np.argsort(-pull)[:10], range(3), goal=5))
    return Simulator(packed(people, 40)), store_of(holds, [range(40)], strips[:, :4])


def mean_seconds(simulator, store, strategies, trips, seed):
    who = np.resize(EVERYONE, (1, trips))
    trip_seeds = seeds(np.random.default_rng(seed), 1, trips, 1)
    return simulator.run(store, who, trip_seeds, strategies[None]).seconds.mean(axis=(0, 1))


@pytest.mark.parametrize("seed", range(6))
def test_comes_within_1_percent_of_the_best_strategy_on_a_fine_grid(seed):
    simulator, store = small_shop(seed)
    shortlist = GRID[np.argsort(mean_seconds(simulator, store, GRID, 240, 1))[:100]]
    plain = tune(
        simulator, store._replace(strips=store.strips * 0 + 40), [EVERYONE], Evolution(), seed
    )
    found = tune(simulator, store, [EVERYONE], Evolution(), seed, plain)
    seconds = mean_seconds(simulator, store, np.vstack([found, shortlist]), 8000, 2)
    assert seconds[0] <= 1.01 * seconds[1:].min()


def test_the_search_stops_when_it_stalls():
    simulator, store = small_shop(0)
    tune(simulator, store, [EVERYONE], Evolution(), 0)
    stalled, simulator.views = simulator.views, 0
    tune(simulator, store, [EVERYONE], Evolution(stall=100, generations=100), 0)
    assert stalled < simulator.views / 3


def test_the_best_trip_seen_flatters_its_strategy():
    simulator, store = small_shop(0)
    rows, rng = EVERYONE, np.random.default_rng(0)
    strategies, best, _ = tune_as_ahn(simulator, store, rows, Evolution(generations=30), rng)
    who = rows[:, None].repeat(200, axis=1)
    rerun = simulator.run(store, who, seeds(rng, SHOPPERS, 200), strategies[:, None]).seconds
    assert np.array_equal(strategies[:, 2], strategies[:, 3])
    assert best.mean() < 0.9 * rerun.mean()
