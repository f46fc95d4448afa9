import pytest

from recpilot.data.ids import Ids
from recpilot.errors import InputError
from recpilot.shop.strip_file import read_strips

ITEMS, PRODUCTS = Ids(("007", "1", "2", "7")), Ids(("007", "1", "2"))


def read(tmp_path, content):
    (tmp_path / "strips.csv").write_bytes(content)
    rows = read_strips(tmp_path / "strips.csv", ITEMS, PRODUCTS)
    return [(PRODUCTS[a], PRODUCTS[b]) for a, b in zip(rows.rows, rows.columns, strict=True)]


@pytest.mark.parametrize(
    "content",
    [
        b"item,recommended item,rank\n1,2,2\n1,007,10\n2,1,1\n",
        b"1,2,1\n1,007,2\n2,1,1\n",
        "item;recommended;rank\r\n2;1;1\r\n1;007;2\r\n1;2;1\r\n".encode("utf-16"),
        b"rank,similar_item,item,score\n2,007,1,0.1\n1,2,1,0.9\n1,1,2,0.5\n",
        b",item,recommended,rank\n0,1,2,1.0\n1,1,007,2.0\n2,2,1,1.0\n",
        # Itself, an item outside the store, an unknown one and a repeat are left out.
        b"item,recommended,rank\n1,1,0\n1,7,1\n1,2,2\n1,99,3\n1,007,4\n1,2,5\n2,1,1\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == [("1", "2"), ("1", "007"), ("2", "1")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"item,recommended\n1,2\n", "three columns"),
        (b"item,recommended,score\n1,2,9\n", "three columns"),
        (b"item,recommended,rank\n1,2,1\n1,007,0.8\n", "line 3.*not a rank"),
        (b"item,recommended,rank\n1,2,1\n1,007,\n", "line 3.*not a rank"),
        (b"item,recommended,rank\n1,2,1\n1,,2\n", "line 3.*empty"),
        (b"item,recommended,rank\nA1,A2,1\n", "'A1' where they have '007'"),
        (b"item,recommended,rank\n7,1,1\n", "links no two"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
