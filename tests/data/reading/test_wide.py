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
    assert "line 3, under 'Ran': 'four'" in refusal(BY_USER.replace("4", "four"))


def test_ticks_are_asked_about(read, refusal):
    text = "user,Heat,Up\nann,1,0\nbob,1,1\n"
    assert "--feedback implicit" in refusal(text)
    assert len(read(text, feedback="implicit")) == 3
    assert len(read(text, feedback="explicit")) == 4


def test_users_in_the_header_stay_out_of_the_account(read):
    ratings = read("movie,ann,bob,cy\nHeat,5,1,unsure\nUp,2,3,unsure\n")
    assert not any(user in ratings.account.model_dump_json() for user in ("ann", "bob", "cy"))
