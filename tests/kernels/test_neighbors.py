from contextvars import copy_context
from functools import partial

import numpy as np
import pytest
from reference import neighbors as reference
from reference.sparse import assert_same_lists, lists_of, random_table, rows_of

from recpilot.kernels.threads import BUDGET, CoreBudget
from recpilot.recommenders import similarity
from recpilot.recommenders.lists import tie_breaks
from recpilot.recommenders.similarity import Candidates, NeighborSettings

MEASURES = [("pearson", 0), ("shrunk", 0), ("shrunk", 5), ("cosine", 0), ("cosine", 3)]
# Dense with many ties, sparse, and real numbers.
TABLES = [(45, 8, 0.6, (0, 1, 2)), (70, 40, 0.06, (1, 2, 3, 4, 5)), (40, 20, 0.5, None)]


def candidates_of(table, method, shrinkage, **more):
    settings = NeighborSettings(similarity=method, shrinkage=shrinkage, **more)
    return Candidates(settings, rows_of(table.T), len(table))


def rankings(table, selves, method, shrinkage):
    ties = tie_breaks(len(table))
    pairs = zip(table, selves, strict=True)
    return [reference.ranking(row, me, table, method, shrinkage, ties) for row, me in pairs]


@pytest.mark.parametrize(("method", "shrinkage"), MEASURES)
@pytest.mark.parametrize("shape", TABLES)
def test_neighbors_and_their_means_match_the_twin(shape, method, shrinkage):
    rng = np.random.default_rng(1)
    table, lists = random_table(rng, *shape), random_table(rng, 6, shape[0], 0.6, None)
    selves = np.where(rng.random(len(table)) < 0.7, np.arange(len(table)), -1)
    ranked = rankings(table, selves, method, shrinkage)
    assert any(ranked)
    query, listed = rng.integers(0, len(table), 100), rng.integers(0, len(lists), 100)
    for k, damping in (1, 0), (3, 0.4), (17, 0), (1000, 2):
        candidates = candidates_of(table, method, shrinkage, neighbors=k, damping=damping)
        assert_same_lists(candidates.nearest(rows_of(table), selves, k), [r[:k] for r in ranked])
        means = candidates.weighted_means(rows_of(table), selves, query, rows_of(lists), listed)
        expected = [
            reference.weighted_mean(ranked[q], lists[row], k, damping)
            for q, row in zip(query, listed, strict=True)
        ]
        np.testing.assert_allclose(means, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("method", ["pearson", "shrunk", "cosine"])
def test_exactly_k_of_thousands_of_equal_candidates_are_used(method):
    table, values = np.tile([1.0, 2.0, 4.0], (5000, 1)), np.arange(5000.0)
    candidates = candidates_of(table, method, 0, neighbors=7, damping=0)
    winners, zero = np.argsort(-tie_breaks(5000))[:7], np.zeros(1, int)
    visitor = rows_of(table[:1]), zero - 1
    assert candidates.nearest(*visitor, 7).columns.tolist() == winners.tolist()
    mean = candidates.weighted_means(*visitor, zero, rows_of(values[None]), zero)
    assert mean[0] == pytest.approx(winners.mean())


@pytest.mark.parametrize("constant", [0.7, 3.3, 1e6 + 0.1])
def test_a_constant_row_correlates_with_nothing(constant):
    table = np.array([[constant] * 7, [1, 2, 3, 4, 5, 6, 9], [9, 6, 5, 4, 3, 2, 1]])
    nearest = candidates_of(table, "pearson", 0).nearest(rows_of(table), np.arange(3), 2)
    assert lists_of(nearest) == [[], [], []]


def by_panels(monkeypatch, table, shrinkage, n):
    monkeypatch.setattr(similarity, "panels_pay", lambda *_: True)
    monkeypatch.setattr(similarity, "_CELLS_A_BAND", 0)
    return candidates_of(table, "cosine", shrinkage).nearest_to_each(None, n)


@pytest.mark.parametrize("levels", [(1,), (0.5, 3, 4.5, 5), (-2, -1, 0, 1, 2)])
@pytest.mark.parametrize("shape", [(1, 30), (31, 30), (41, 2048), (64, 4500), (330, 30), (900, 30)])
@pytest.mark.parametrize(("shrinkage", "n"), [(0, 5), (2, 100)])
def test_panels_give_exactly_what_sparse_visits_give(monkeypatch, levels, shape, shrinkage, n):
    table, height = random_table(np.random.default_rng(0), *shape, 0.2, levels), shape[0]
    table[0, 0] = 1
    visits = candidates_of(table, "cosine", shrinkage).nearest(rows_of(table), np.arange(height), n)
    assert lists_of(by_panels(monkeypatch, table, shrinkage, n)) == lists_of(visits)


def test_panels_are_close_on_real_numbers(monkeypatch):
    table = random_table(np.random.default_rng(2), 70, 200, 0.5, None)
    expected = [row[:10] for row in rankings(table, range(70), "cosine", 0)]
    assert_same_lists(by_panels(monkeypatch, table, 0, 10), expected, 1e-6)


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_values_beyond_float32_give_the_same_cosines(unit):
    table = random_table(np.random.default_rng(3), 40, 200, 0.8)
    plain, scaled = (
        candidates_of(t, "cosine", 0).nearest_to_each(partial(rows_of, t), 5)
        for t in (table, table * unit)
    )
    assert_same_lists(scaled, lists_of(plain))


@pytest.mark.parametrize("method", ["shrunk", "cosine"])
def test_results_do_not_depend_on_threads(monkeypatch, method):
    monkeypatch.setattr(similarity, "_VISITS_A_BLOCK", 1000)
    table = random_table(np.random.default_rng(4), 700, 100, 0.4, None)

    def nearest(idle):
        BUDGET.set(CoreBudget(idle))
        return lists_of(
            candidates_of(table, method, 1).nearest_to_each(partial(rows_of, table), 20)
        )

    assert copy_context().run(nearest, 0) == copy_context().run(nearest, 3)
