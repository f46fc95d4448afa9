import sys

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from recpilot.reading.table import Column, arrow_file, tidy

serial = st.integers(0, 12).map(str)
awkward = st.sampled_from(["07", "00", "0x7", "-1", " 7", "7 ", "'=7", "é", "9" * 30, "", None])


@settings(max_examples=150)
@given(st.lists(serial, min_size=6), st.lists(serial | awkward, max_size=2))
def test_codes_give_back_each_cell(first, second):
    coded = Column("item", pa.chunked_array([first, [], second], pa.string())).coded()
    assert [coded.texts[code] for code in coded.codes] == [tidy(c or "") for c in first + second]


def test_arrows_readers_hold_no_python_memory():
    content = bytes(range(100))
    holders = sys.getrefcount(content)
    file = arrow_file(content)
    assert sys.getrefcount(content) == holders
    assert file.read() == content
