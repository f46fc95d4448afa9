import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import logistic as twin

import recpilot as rp
from recpilot.kernels.offsets import logistic_sums


@given(st.integers(0, 10**6))
def test_sums_match_the_twin(seed):
    rated = rp.generate(users=9, items=12, density=0.4, activity=0.5, seed=seed).by_user
    rng = np.random.default_rng(seed)
    model = 2.0, 2.5, rng.normal(), rng.normal(size=9), *rng.normal(size=(2, 12))
    by_user, by_item = np.zeros((9, 2)), np.zeros((12, 4))
    noise = logistic_sums(rated[:], *model, by_user, by_item)
    expected = twin.logistic_sums(zip(rated.rows, *rated[1:], strict=True), *model)
    for found, wanted in zip((by_user, by_item, noise), expected, strict=True):
        assert found == pytest.approx(wanted)
