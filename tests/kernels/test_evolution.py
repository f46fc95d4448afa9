import numpy as np
import pytest
from reference import evolution

from recpilot.kernels.evolution import offspring


@pytest.mark.parametrize("seed", range(10))
def test_equals_its_twin(seed):
    rng = np.random.default_rng(seed)
    searches, count, genes, size = rng.integers(1, 9, 4)
    parents, steps = rng.random((searches, count, genes)), rng.random((searches, count))
    lots = rng.integers(2**62, size=(searches, size))
    noise = rng.standard_normal((1 + genes, searches, size), np.float32)
    arguments = parents, steps, lots, noise, (0.02, 0.5)
    for found, expected in zip(offspring(*arguments), evolution.offspring(*arguments), strict=True):
        assert found == pytest.approx(expected)
