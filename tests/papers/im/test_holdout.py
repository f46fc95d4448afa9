from dataclasses import replace

import numpy as np
import pytest
from reference import reference_group as twin
from reference.ranks import rank_error

from recpilot.data.generating import generate
from recpilot.papers.im.settings import ImSettings
from recpilot.papers.im.simulation import Condition, Panel, Simulation, draw, predict
from recpilot.recommenders.lists import tie_breaks
from recpilot.running.runner import Runner
from recpilot.seeds import stream

SETTINGS = ImSettings(item_draws=3, user_draws=2, group_sizes=(2, 4))
SIZES = np.array([1, 3, 10, 100])


def world(seed):
    return generate(users=40, items=40, density=0.3, activity=0.5, modes=2, seed=seed)


def naive(panel, drawn, sizes):
    """The parts of a `Holdout`, from a new table for each draw of items."""
    rows = []
    for hidden in drawn.hidden:
        table = twin.table_of(panel.profiles.take(drawn.sample))
        cells = zip(drawn.tested.rows[hidden], drawn.tested.columns[hidden], strict=True)
        removed = [(user, item, table[user].pop(item)) for user, item in cells]
        ties = tie_breaks(len(table))
        rows += [
            [value, twin.item_average(table, item)]
            + [twin.predict(table, user, item, size, ties, panel.scale) for size in sizes]
            for user, item, value in removed
        ]
    rows = np.array(rows, float)
    fell_back = np.isnan(rows[:, 2:])
    return rows[:, 0], rows[:, 1], np.where(fell_back, rows[:, 1:2], rows[:, 2:]), fell_back


@pytest.mark.parametrize("condition", [(6, 0), (25, 1), (40, 0, 1, 5), (30, 1, 0, 0)])
def test_equals_refitting_on_each_draw(condition):
    panel = Panel.of(world(sum(condition)), [0, 1])
    drawn = draw(panel, Condition(*condition), SETTINGS, stream(0))
    for ours, expected in zip(
        predict(panel, drawn, SIZES), naive(panel, drawn, SIZES), strict=True
    ):
        np.testing.assert_allclose(ours, expected, atol=1e-9)


def test_the_measures_equal_those_of_the_twin():
    panel = Panel.of(world(0), [0])
    (errors,) = Simulation(panel, SETTINGS, Runner(seed=3)).run("stage", [Condition(20, 0)])
    drawn = draw(panel, Condition(20, 0), SETTINGS, stream(3, "stage", "draws", 20, 1))
    actual, average, predicted, fell_back = naive(panel, drawn, [2, 3, 4])

    def rank(values):
        return np.mean(list(map(rank_error, actual.reshape(-1, 4), values.reshape(-1, 4))))

    mad = np.abs(predicted.T - actual).mean()
    gains = (
        np.abs(average - actual).mean() - mad,
        rank(average) - np.mean([*map(rank, predicted.T)]),
    )
    assert [part[1].mean() for part in errors] == pytest.approx([mad, *gains, fell_back.mean()])


@pytest.mark.parametrize("share", [0, 2, 5, 8, 10])
@pytest.mark.parametrize("mode", [0, 1])
def test_changing_hidden_ratings_in_every_mode_changes_no_prediction(mode, share):
    ratings = world(share)
    ratings = ratings.with_values(ratings.values * 0.9 + 0.13)  # no longer exact in binary

    def predictions(ratings):
        panel = Panel.of(ratings, [0, 1])
        drawn = draw(panel, Condition(40, mode, 1 - mode, share), SETTINGS, stream(1))
        # The middle draw of items: the draws around it show some of what it hides.
        return drawn, [part[20:40] for part in predict(panel, drawn, SIZES)]

    drawn, before = predictions(ratings)
    users = drawn.sample[drawn.tested.rows] % 40
    keys = (users * 40 + drawn.tested.columns)[drawn.hidden[1]]
    hidden = np.isin(ratings.users * 40 + ratings.items, keys)
    assert hidden.sum() == 2 * 20
    _, after = predictions(
        ratings.with_values(np.where(hidden, 5.9 - ratings.values, ratings.values))
    )
    assert (before[0] != after[0]).all()
    for ours, theirs in zip(before[1:], after[1:], strict=True):
        np.testing.assert_array_equal(ours, theirs)
    _, moved = predictions(
        ratings.with_values(np.where(hidden, ratings.values, 5.9 - ratings.values))
    )
    assert (before[2] != moved[2]).any()


@pytest.mark.parametrize("share", [0, 2, 5, 8, 10])
def test_a_sample_has_its_size_and_mix_where_users_lack_a_mode(share):
    ratings = generate(users=90, items=40, density=0.25, activity=0.5, modes=2)
    panel = Panel.of(ratings.take(ratings.users % 3 != ratings.modes), [0, 1])
    drawn = draw(panel, Condition(55, 1, 0, share), SETTINGS, stream(0))
    modes, users = np.divmod(drawn.sample, 90)
    assert len(set(users)) == 55
    assert modes.sum() == 5 + 5 * share
    assert (panel.counts[modes, users] > 0).all()
    assert (drawn.tested.lengths >= 7).all()
    assert all((drawn.tested.sums(hidden) == 4).all() for hidden in drawn.hidden)


def test_a_shift_of_the_scale_shifts_the_predictions():
    ratings = world(0)
    shifted = replace(ratings.with_values(ratings.values - 10), scale=(-9, -5))
    panels = [Panel.of(each, [0]) for each in (ratings, shifted)]
    first, second = (
        predict(panel, draw(panel, Condition(40, 0), SETTINGS, stream(0)), SIZES).predicted
        for panel in panels
    )
    np.testing.assert_allclose(first - 10, second, atol=1e-9)
