from dataclasses import replace

import numpy as np
import pytest

import recpilot as rp
from recpilot.data.csr import CSR
from recpilot.data.periods import Periods, spans_time


@pytest.fixture
def clicks():
    """Item 0 is clicked at the times 0 to 49, and item 1 at 50 to 99."""
    return rp.build_ratings(np.arange(100), np.arange(100) // 50, times=np.arange(100.0))


def test_periods_hold_equally_many_rows(clicks):
    table = Periods(clicks, 4).totals()
    assert table.tolist() == [[25, 0], [25, 0], [0, 25], [0, 25]]


def test_a_time_weighs_its_two_nearest_periods(clicks):
    times = np.array([-5, 25, 1000, np.nan])
    visits = Periods(clicks, 4).weights(CSR(np.arange(5), np.zeros(4, np.int32), times))
    weights = np.zeros((4, 4))
    weights[visits.rows, visits.columns] = visits.values
    assert weights.tolist() == [[1, 0, 0, 0], [0.5, 0.5, 0, 0], [0, 0, 0, 1], [0, 0, 0, 0]]


def test_rows_without_a_time_are_in_no_period(clicks):
    undated = replace(clicks, times=np.where(clicks.items == 1, np.nan, clicks.times))
    assert Periods(undated, 2).totals().tolist() == [[25, 0], [25, 0]]
    assert Periods(undated, 2).counts().values.tolist() == [25, 25]
    assert spans_time(undated)
    assert not spans_time(replace(clicks, times=np.where(clicks.items == 1, np.nan, 7.0)))
