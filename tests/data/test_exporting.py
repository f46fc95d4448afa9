import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recpilot.data.exporting import csv_text, unguarded
from recpilot.reading.ratings import read_ratings


def parsed(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", "\r=1", " =1"])
def test_a_formula_stays_text(text):
    assert parsed(csv_text([text], [[text]])) == [["'" + text]] * 2


def test_numbers_stay_numbers():
    row = [-1.5, np.float64(-2.0), np.int32(-3), "-4", None, float("nan")]
    assert parsed(csv_text("abcdef", [row]))[1] == ["-1.5", "-2.0", "-3", "-4", "", ""]


@given(st.text("'=+-@1a,\" \n"))
def test_the_guard_comes_off_again(text):
    assert unguarded(parsed(csv_text(["a"], [[text]]))[1][0]) == text


def test_exported_ratings_read_back_with_the_same_ids():
    ids = ["=1+1", "'=1+1", "<script>", "-5", "@home", "'tis", 'a "b", c', "x\ny", "007", "NA"]
    rows = [(user, item, 1 + place % 5) for place, user in enumerate(ids) for item in ids]
    ratings = read_ratings(io.StringIO(csv_text(["user", "item", "rating"], rows)))
    assert list(ratings.user_ids) == list(ratings.item_ids) == sorted(ids)
