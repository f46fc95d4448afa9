import numpy as np
import pytest
from reference.least_squares import user_offsets
from reference.sparse import random_table, rows_of

from recpilot.kernels.offsets import split_ratings, sweep_offsets


@pytest.mark.parametrize("seed", range(3))
def test_a_sweep_solves_users_and_totals_items(seed):
    rng = np.random.default_rng(seed)
    table, items = random_table(rng, 30, 12, 0.4), rng.normal(0, 0.5, 12)
    users, totals = np.zeros(30), np.zeros(12)
    squares = sweep_offsets(*rows_of(table), 3.1, items, 2.0, users, totals)
    offsets, residuals = user_offsets(table, 3.1, items, 2.0)
    np.testing.assert_allclose(users, offsets, atol=1e-12)
    np.testing.assert_allclose(totals, np.nansum(residuals + items, axis=0), atol=1e-12)
    assert squares == pytest.approx(np.nansum(residuals**2))


@pytest.mark.parametrize("only_varied", [False, True])
def test_splitting_ratings(only_varied):
    rng = np.random.default_rng(0)
    table, items = random_table(rng, 40, 6, 0.4, (2, 3)), rng.normal(0, 0.5, 6)
    rows = rows_of(table)
    users, left = np.empty(40), np.empty(len(rows.values))
    split_ratings(*rows, 3.1, items, 2.0, only_varied, users, left)
    offsets, residuals = user_offsets(table, 3.1, items, 2.0)
    if only_varied:
        residuals[np.fmax.reduce(table, axis=1) == np.fmin.reduce(table, axis=1)] *= 0
    np.testing.assert_allclose(users, offsets, atol=1e-12)
    np.testing.assert_allclose(left, rows_of(residuals).values, atol=1e-12)
