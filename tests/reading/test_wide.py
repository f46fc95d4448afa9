import pandas as pd
import pytest

BY_USER = "user,Heat,Up,Ran\nann,5,,1\nbob,,0,4\ncy,2,3,\n"
BY_ITEM = "movie,ann,bob,cy\nHeat,5,,2\nUp,,0,3\nRan,1,4,\n"
CELLS = {
    ("ann", "Heat"): 5,
    ("ann", "Ran"): 1,
    ("bob", "Up"): 0,
    ("bob", "Ran"): 4,
    ("cy", "Heat"): 2,
    ("cy", "Up"): 3,
}


@pytest.mark.parametrize("text", [BY_USER, BY_ITEM, BY_USER + ",,,\nAverage,3.5,1.5,2.5\n"])
def test_a_labelled_sheet_needs_no_flag(read, cells, text):
    assert cells(read(text)) == CELLS


def test_an_unlabelled_sheet_needs_its_direction(read, refusal, cells):
    text = BY_ITEM.removeprefix("movie")
    assert "--layout item-rows" in refusal(text)
    assert cells(read(text, layout="item-rows")) == CELLS


def test_a_pivoted_frame(read, cells):
    assert cells(read(pd.Series(CELLS).rename_axis(["user", "item"]).unstack())) == CELLS


def test_a_survey_leaves_out_its_other_questions(read, cells):
    ratings = read(
        "Timestamp,Email Address,Age,Heat,Up,Ran,Comments\n"
        "2024/01/13 10:00,ann,34,5,,1,Fun\n2024/01/14 10:00,bob,51,,0,4,\n"
        "2024/01/15 10:00,cy,28,2,3,,Long\n"
    )
    assert cells(ratings) == CELLS
    assert ratings.times is not None
    assert "'Age', 'Comments'" in " ".join(ratings.account.notes)


def test_a_sheet_with_no_ids_loses_no_column(read):
    ratings = read("Heat,Up\n5,1\n5,2\n4,1\n", layout="user-rows")
    assert (list(ratings.item_ids), len(ratings)) == (["Heat", "Up"], 6)


@pytest.mark.parametrize("mark", ["99", "0"])
def test_a_mark_for_not_rated_needs_its_flag(read, refusal, mark):
    text = "user,Heat,Up,Ran\nann,5,?,1\nbob,?,3,4\ncy,2,3,?\n".replace("?", mark)
    assert f"--missing {mark}" in refusal(text)
    assert len(read(text, missing=mark)) == 6


def test_a_bad_cell_is_located(refusal):
    assert "line 3, under 'Ran': 'four'" in refusal(
        BY_USER.replace("4", "four"), layout="user-rows"
    )


def test_ticks_are_asked_about(read, refusal):
    text = "user,Heat,Up,Ran\nann,1,0,0\nbob,1,1,0\n"
    assert "--feedback implicit" in refusal(text)
    assert len(read(text, feedback="implicit")) == 3
    assert len(read(text, feedback="explicit")) == 6


def test_users_in_the_header_stay_out_of_the_account(read):
    ratings = read("movie,ann,bob,cy\nHeat,5,1,unsure\nUp,2,3,unsure\n", layout="item-rows")
    assert not any(user in ratings.account.model_dump_json() for user in ("ann", "bob", "cy"))


def test_a_long_table_with_an_unknown_item_name_is_not_taken_for_a_sheet(refusal):
    rows = "".join(f"{row % 1500},{row % 7},{row % 5},{row % 3}\n" for row in range(3000))
    assert "--item-column" in refusal("user,lecture,grade,term\n" + rows)


def test_numbers_far_above_the_scale_are_another_question(read):
    rows = "".join(f"u{row},{40 + row},{1 + row % 5},4,{5 - row % 3}\n" for row in range(9))
    assert list(read("user,Seconds,Heat,Up,Ran\n" + rows).item_ids) == ["Heat", "Ran", "Up"]


def test_thousands_of_columns(read):
    header = "user," + ",".join(f"m{item}" for item in range(2000))
    rows = [
        f"u{user}," + ",".join(["", "3", "4.5"][item * user % 3] for item in range(2000))
        for user in (1, 2, 4, 5)
    ]
    assert len(read("\n".join([header, *rows]))) == 4 * 1333


def test_a_marked_cell_is_no_purchase(read):
    text = "user,Heat,Up,Ran\nann,1,NA,9\nbob,2,1,\n"
    assert len(read(text, feedback="implicit", missing=9)) == 3
