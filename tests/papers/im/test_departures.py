"""Where the literal protocol misleads, and so why the default protocol departs from it.

`pytest -s` shows the figures that docs/im.md gives.
"""

import numpy as np
import pytest

from recpilot import read_ratings
from recpilot.data.generating import generate
from recpilot.papers.im.settings import ImSettings
from recpilot.papers.im.simulation import Condition, Panel, Simulation
from recpilot.recommenders.bias import Offsets
from recpilot.recommenders.item_average import ItemAverage
from recpilot.recommenders.protocol import Histories
from recpilot.recommenders.user_knn import UserKNN
from recpilot.running.runner import Runner
from recpilot.seeds import stream
from recpilot.stats.intervals import mean_interval

# Many more test users than the paper's, so that the luck of the draws decides nothing.
PRECISE = ImSettings(test_users=20, item_draws=2, user_draws=100, group_sizes=(70, 70))


@pytest.fixture(scope="module")
def movielens(ml_100k):
    return read_ratings(ml_100k / "ratings.csv")


@pytest.fixture(scope="module")
def tasteless(movielens):
    """User and item offsets, plus shuffled residuals."""
    residuals = Offsets(movielens).split(movielens.by_user)[1]
    values = movielens.values - residuals + stream(0).permutation(residuals)
    return movielens.with_values(values.clip(1, 5))


def simulate(ratings, sizes, settings=PRECISE):
    simulation = Simulation(Panel.of(ratings, [0]), settings, Runner())
    return simulation.run("departures", [Condition(users, 0) for users in sizes])


def test_cf_beats_the_item_average_in_a_world_without_taste():
    (errors,) = simulate(generate(users=300, items=150, density=0.3, taste=0), [300])
    gain = errors.accuracy().mad_gain
    print(f"\nGenerated, no taste: MAD gain {gain}")
    assert gain.low > 0.02


def test_without_taste_one_group_wins_only_in_small_samples_of_movielens(tasteless):
    few, everyone = (errors.accuracy() for errors in simulate(tasteless, [100, 943]))
    print(f"\nNo taste, MAD gain: 100 users {few.mad_gain}; 943 users {everyone.mad_gain}")
    assert few.mad_gain.low > 0
    assert everyone.mad_gain.high < 0


def test_without_taste_neighbors_picked_for_each_item_win_on_all_of_movielens(tasteless):
    rows = tasteless.by_user
    lots = np.lexsort((stream(1).random(len(tasteless)), tasteless.users))
    hidden = np.isin(np.arange(len(tasteless)), lots[rows.starts[:-1, None] + np.arange(4)])
    shown = tasteless.take(~hidden)
    question = Histories.of(shown, np.arange(943)), rows.rows[hidden], rows.columns[hidden]
    average = ItemAverage().fit(shown).score(*question)
    knn = UserKNN(neighbors=70, similarity="pearson", center="mean", damping=0).fit(shown)
    scores = knn.score(*question)
    actual, scores = rows.values[hidden], np.where(np.isnan(scores), average, scores)
    gain = mean_interval((abs(average - actual) - abs(scores - actual)).reshape(-1, 4).mean(axis=1))
    print(f"\nNo taste, neighbours for each item: MAD gain {gain}")
    assert gain.low > 0.02


def test_mad_worsens_as_movielens_grows(movielens):
    few, everyone = (errors.accuracy() for errors in simulate(movielens, [200, 943]))
    for users, point in ((200, few), (943, everyone)):
        print(f"\n{users} users: MAD {point.mad}, fallback {point.fallback:.2f}")
    assert few.mad.estimate == pytest.approx(0.81, abs=0.025)
    assert everyone.mad.estimate == pytest.approx(0.86, abs=0.025)
    assert everyone.mad.low > few.mad.high
    assert everyone.fallback > 4 * few.fallback


def test_two_hundred_draws_leave_noise_as_large_as_a_useful_rank_gain(movielens):
    (errors,) = simulate(movielens, [200], ImSettings(user_draws=300))
    repeats = errors.rank_gain.reshape(30, 200).mean(axis=1)
    noise = 1.96 * repeats.std(ddof=1)
    print(f"\nRank gain at 200 users: {repeats.mean():.3f} ± {noise:.3f} from run to run")
    assert 0.018 < noise < 0.045
