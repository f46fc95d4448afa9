import numpy as np
import pytest
from reference.mode_evidence import normal_evidence
from reference.sparse import random_table, rows_of

from recpilot.kernels.mode_evidence import add_normal_evidence


@pytest.mark.parametrize("seed", range(3))
def test_the_evidence_is_the_normal_log_density(seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng, 20, 12, 0.4)
    table[0], table[1] = np.nan, 3
    means, loadings = rng.normal(3, 1, (3, 12)), rng.normal(0, 0.3, (3, 12, 5))
    noise, before = rng.uniform(0.3, 2, 3), rng.normal(0, 1, (20, 3))
    found, work = before.copy(), np.full((13, 12), np.nan)
    add_normal_evidence(rows_of(table)[:], means, loadings, noise, 0.2, work, found)
    modes = list(zip(means, loadings, noise, strict=True))
    expected = [[normal_evidence(row, *mode, 0.2) for mode in modes] for row in table]
    np.testing.assert_allclose(found - before, expected, atol=1e-9)
