import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from reference import grouping as reference

from recpilot.kernels.grouping import group


@given(st.lists(st.integers(0, 8)), st.integers(9, 12))
def test_group_is_a_stable_sort(keys, count):
    starts, order = group(np.array(keys, np.int32), count)
    assert (starts.tolist(), order.tolist()) == reference.group(keys, count)
