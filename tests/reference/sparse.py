"""Dense tables, with NaN in their empty cells, and the same as `CSR`."""

import numpy as np

from recpilot.data.csr import CSR


def random_table(rng, height, width, density, levels=(1, 2, 3, 4, 5)):
    """With uneven rows, some of them empty. No `levels` gives real numbers of both signs."""
    shape = height, width
    values = rng.choice(levels, shape) if levels else rng.standard_normal(shape)
    chances = density * rng.choice([0, 0.3, 1, 1, 2], (height, 1))
    return np.where(rng.random(shape) < chances, values, np.nan)


def rows_of(table):
    rows, columns = np.nonzero(~np.isnan(table))
    starts = np.searchsorted(rows, np.arange(len(table) + 1))
    return CSR(starts, columns.astype(np.int32), table[rows, columns])


def lists_of(rows):
    """Each row as a list of (column, value)."""
    cells = list(zip(rows.columns.tolist(), rows.values.tolist(), strict=True))
    return [cells[rows.starts[row] : rows.starts[row + 1]] for row in range(rows.height)]


def assert_same_lists(rows, expected, tolerance=1e-11):
    found = lists_of(rows)
    assert [[c for c, _ in row] for row in found] == [[c for c, _ in row] for row in expected]
    values = [value for row in expected for _, value in row]
    np.testing.assert_allclose(rows.values, values, rtol=0, atol=tolerance)
