import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.ranks import rank_error

from recpilot.evaluation.rating import rank_errors


@pytest.mark.parametrize(
    ("predicted", "error"),
    [
        ([10, 20, 30, 40], 0),
        ([4, 3, 2, 1], 2),
        ([3, 3, 3, 3], 1),
        ([0.1 + 0.2, 0.3, 1, 2], 0.25),
    ],
)
def test_known_errors(predicted, error):
    assert rank_errors(np.array([0, 4]), np.arange(4), np.array(predicted)) == [error]


def test_a_user_without_hidden_items_has_no_error():
    errors = rank_errors(np.array([0, 0, 2]), np.array([1, 2]), np.array([2, 1]))
    np.testing.assert_array_equal(errors, [np.nan, 1])


@given(st.lists(st.integers(1, 12), min_size=1, max_size=8), st.integers(0, 1000))
def test_equals_the_twin(lengths, seed):
    starts = np.cumsum([0, *lengths])
    actual, predicted = np.random.default_rng(seed).integers(0, 5, (2, starts[-1])) / 3
    rows = zip(np.split(actual, starts[1:-1]), np.split(predicted, starts[1:-1]), strict=True)
    expected = [rank_error(*row) for row in rows]
    np.testing.assert_allclose(rank_errors(starts, actual, predicted), expected)
