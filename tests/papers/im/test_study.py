from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from recpilot.data.building import build_ratings
from recpilot.data.generating import generate
from recpilot.errors import InputError
from recpilot.papers.im.modes import sizes_up_to
from recpilot.papers.im.result import ImResult
from recpilot.papers.im.settings import ImSettings
from recpilot.papers.im.study import run
from recpilot.report.im import complete
from recpilot.running.runner import Runner
from recpilot.studies.study import Context

QUICK = ImSettings(user_draws=6, item_draws=2, pilots=False)
ONLY_MIXING = ImSettings(sizes=(300,), pilots=False)
TABLES = {"table_1", "table_1_tests", "figure_4", "group_sizes", "figure_5", "table_2", "slopes"}
TABLES |= {"figure_6", "table_4", "table_5"}


def outcomes(result):
    return {name: row.result for name, row in result.hypotheses.items()}


def small(**dials):
    return generate(**{"users": 40, "items": 30, "density": 0.4} | dials)


def renamed(ratings, *names):
    modes = np.array(names)[ratings.modes]
    return build_ratings(ratings.users, ratings.items, ratings.values, modes)


@pytest.mark.parametrize(("users", "rated", "items"), [(168, 15, 490), (259, 7, 2000)])
def test_the_papers_design_gives_every_table_and_figure(users, rated, items):
    ratings = generate(
        users=users, items=items, density=rated / items, modes=2, mode_effect=0.5, scale=(0, 6)
    )
    result = run(ratings, Context(), ImSettings(user_draws=6, item_draws=4))
    assert set(result.tables()) == {f"im_{name}" for name in TABLES}
    assert [name for name, word in outcomes(result).items() if word == "not_testable"] == ["H2"]
    assert [(row.users, row.ratings) for row in result.statistics] == [(users, users * rated)] * 2
    assert [curve.x for curve in result.curves] == [[*range(10, users, 10), users]] * 2
    assert [spread.iterations[-1] for spread in result.spreads] == [8, 12, 8, 12]
    assert ImResult.model_validate_json(result.model_dump_json()) == result
    assert ratings.user_ids[0] not in result.model_dump_json()


@pytest.mark.parametrize(("mode_effect", "fewest", "most"), [(1, 4, 6), (0, 0, 1)])
def test_h4_needs_tastes_that_differ_by_mode(mode_effect, fewest, most):
    world = {"users": 300, "items": 150, "density": 0.2, "modes": 2, "scale": (0, 6)}
    words = [
        outcomes(run(generate(**world, mode_effect=mode_effect, seed=seed), Context(), ONLY_MIXING))
        for seed in range(6)
    ]
    assert fewest <= sum(word["H4"] == "supported" for word in words) <= most


@pytest.mark.parametrize(("count", "word"), [(150, "supported"), (2, "not_supported")])
def test_h1_needs_a_rise(cliques, best_mate, count, word):
    result = run(cliques(films=count), Context(), best_mate)
    assert outcomes(result)["H1"] == word
    # Ten points could not pass 2.81.
    assert (result.curves[0].rise["rank_gain"].z < -3) == (word == "supported")


@pytest.mark.parametrize(
    ("scanning", "problemistic", "word"),
    [(2, 150, "supported"), (150, 2, "not_supported"), (150, 150, "not_supported")],
)
def test_h3_has_a_direction(cliques, best_mate, scanning, problemistic, word):
    ratings = cliques(General=scanning, Specific=problemistic)
    words = outcomes(run(ratings, Context(), best_mate))
    assert (words["H3a"], words["H3b"]) == (word, word)


@pytest.mark.parametrize(
    ("users", "first", "points"), [(40, 10, 10), (100, 10, 10), (943, 10, 95), (50_000, 100, 100)]
)
def test_the_grid_has_ims_steps_where_the_size_allows(users, first, points):
    sizes = sizes_up_to(users, ImSettings())
    assert (sizes[0], len(sizes), sizes[-1]) == (first, points, min(users, 10_000))


def test_one_role_settles_the_other_of_two_modes():
    named = QUICK.model_copy(update={"problemistic": "a"})
    result = run(renamed(small(modes=2), "a", "b"), Context(), named)
    assert (result.pair, result.roles_known) == (("b", "a"), True)


def test_table_1_finds_a_lower_mean_only_where_there_is_one():
    shifted, level = (run(small(modes=2, mode_shift=shift), Context(), QUICK) for shift in (0.5, 0))
    (difference,) = shifted.differences
    assert (difference.mode, difference.against) == ("problemistic", "scanning")
    assert difference.paired
    assert difference.mean.z < -3
    assert level.differences[0].mean.p > 0.05


def test_modes_with_different_users_are_compared_unpaired():
    ratings = small(users=120, modes=2, mode_shift=1)
    result = run(ratings.take((ratings.users < 45) == ratings.modes), Context(), QUICK)
    assert not result.differences[0].paired
    assert result.differences[0].mean.z < -3
    assert [mixture.users for mixture in result.mixtures] == [45, 45]


def test_without_modes_only_h1_is_testable():
    words = outcomes(run(small(), Context(), QUICK))
    assert [name for name, word in words.items() if word != "not_testable"] == ["H1"]


def test_roles_are_never_guessed():
    ratings = renamed(small(modes=3), "alone", "family", "partner")
    result = run(ratings, Context(), QUICK)
    assert len(result.curves) == 3
    assert outcomes(result)["H3a"] == outcomes(result)["H3b"] == "not_testable"
    assert outcomes(result)["H4"] != "not_testable"
    named = QUICK.model_copy(update={"scanning": "partner", "problemistic": "alone"})
    result = run(ratings, Context(), named)
    assert result.pair == ("partner", "alone")
    assert outcomes(result)["H3b"] != "not_testable"
    with pytest.raises(InputError, match='"Alone", but the modes are: alone, family, partner'):
        run(ratings, Context(), ImSettings(scanning="Alone"))


def test_a_thin_mode_is_left_out_and_one_users_ratings_stay_private():
    ratings = small(modes=2)
    result = run(ratings.take((ratings.modes == 1) | (ratings.users == 0)), Context(), QUICK)
    assert result.left_out == {"problemistic": "few_users"}
    assert (
        [row.mode for row in result.statistics] == [c.mode for c in result.curves] == ["scanning"]
    )
    assert outcomes(result)["H4"] == "not_testable"


@pytest.mark.parametrize(
    ("dials", "reason"),
    [({"implicit": True}, "clicks"), ({"density": 0.2}, "7 ratings"), ({"users": 1}, "has 1")],
)
def test_nothing_is_testable(dials, reason):
    result = run(small(**dials), Context(), ImSettings())
    assert set(outcomes(result).values()) == {"not_testable"}
    assert reason in complete(result).hypotheses["H1"].reason


def test_equal_ratings_support_nothing():
    ratings = small(modes=2)
    ratings = replace(ratings.with_values(np.full(len(ratings), 3.3)), scale=(3.3, 3.3))
    result = run(ratings, Context(), QUICK.model_copy(update={"pilots": True}))
    assert "supported" not in outcomes(result).values()


def test_results_depend_on_the_seed_and_not_on_jobs():
    runners = Runner(jobs=1), Runner(jobs=3), Runner(seed=1)
    one, three, other = (run(small(), Context(runner), QUICK) for runner in runners)
    assert one == three != other


def test_the_pilot_finds_that_small_groups_suit_sharp_tastes():
    settings = ImSettings(sizes=(200,), user_draws=10, item_draws=5)
    sharp, none = (
        run(small(users=200, items=40, density=0.8, taste=taste), Context(), settings).group_sizes[
            0
        ]
        for taste in (1, 0)
    )
    assert 2 * sharp.best["mad"] <= none.best["mad"]


@pytest.mark.parametrize(
    "wrong", [{"sizes": [5]}, {"group_sizes": [9, 8]}, {"scanning": "a", "problemistic": "a"}]
)
def test_inconsistent_settings_are_refused(wrong):
    with pytest.raises(ValidationError):
        ImSettings(**wrong)
