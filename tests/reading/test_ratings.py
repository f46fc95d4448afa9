import numpy as np
import pytest

HEADER = "user,item,rating\n"
BODY = "a,x,4\na,y,2\nb,x,3\n"


def table(values, header=HEADER):
    return header + "".join(f"u{row % 7},i{row},{value}\n" for row, value in enumerate(values))


@pytest.mark.parametrize(
    "header",
    [
        "userId,movieId,rating",
        "User-ID,ISBN,Book-Rating",
        "reviewerID,asin,overall",
        "customer_id,sku,stars",
        " USER ID , Product ID , Score ",
        "Respondent,Title,Your rating (1-5)",
    ],
)
def test_usual_names(read, header):
    roles = read(header + "\n" + BODY).account.roles
    assert list(roles.values()) == [name.strip() for name in header.split(",")]


def test_an_id_is_preferred_to_a_name(read):
    text = "title,reviewerName,asin,reviewerID,overall,avg_rating\nt,n,x,a,1,3\nt,n,y,b,2,3\n"
    assert read(text).account.roles == {"user": "reviewerID", "item": "asin", "rating": "overall"}


def test_two_columns_for_one_role_need_a_flag(read, refusal):
    text = "user,item,rating,score\na,x,1,7\nb,y,2,9\n"
    assert "'rating', 'score'. Choose with --rating-column" in refusal(text)
    assert read(text, rating_column="Score").scale == read(text, rating_column=4).scale == (7, 9)


def test_unknown_names_need_flags(read, refusal):
    text = "who,what,verdict\n" + BODY
    assert "'who', 'what', 'verdict'. Name one with --user-column" in refusal(text)
    assert len(read(text, user_column="who", item_column="what", rating_column="verdict")) == 3
    assert "no column 'whom'" in refusal(text, user_column="whom")


def test_ids_stay_exact_text(read):
    ids = ["007", "07", "7", "NA", "1225717802.1679841607"]
    rows = "".join(f"{name},{name},{place}\n" for place, name in enumerate(ids))
    ratings = read(HEADER + rows)
    assert list(ratings.item_ids) == list(ratings.user_ids) == sorted(ids)


def test_a_numeric_id_is_found_as_a_number_and_as_text(read):
    users = read(HEADER + "196,1,3\n22,2,4\n").user_ids
    assert users.find([196, "196", 196.0]).tolist() == [0, 0, 0]


def test_ids_that_a_spreadsheet_rounded_are_refused(refusal):
    assert "line 5: '9.78044E+12'" in refusal(HEADER + BODY + "b,9.78044E+12,3\n")


def test_zero_is_a_rating(read):
    summary = read(HEADER + "a,x,0\nb,y,6\n").summary()
    assert (summary.ratings, summary.mean, summary.scale) == (2, 3, (0, 6))


def test_a_repeat_is_the_latest_else_the_last_unless_modes_differ(read, cells):
    rows = "\nu,i,2,2024-02-01\nu,i,5,2024-01-01\nv,j,1,2024-01-01\n"
    assert cells(read("user,item,rating,date" + rows))["u", "i"] == 2
    untimed = read("user,item,rating,date" + rows, time_column="none")
    assert (cells(untimed)["u", "i"], untimed.account.duplicates) == (5, 1)
    assert len(read("user,item,rating,mode" + rows)) == 3


def test_every_row_is_accounted_for_and_no_user_is_named(read):
    account = read(HEADER + "ann,x,1\nann,x,2\nbob,y,3\nbob,z,\nbob,w,NA\n,x,3\ncy,,4\n").account
    assert (account.rows, account.kept, account.duplicates) == (7, 2, 1)
    assert account.skipped == {"no user id": 1, "no item id": 1, "no rating": 2}
    assert not any(user in account.model_dump_json() for user in ("ann", "bob", "cy"))


@pytest.mark.parametrize("cell", ["NaN", "inf", "-Infinity", "four", "1e999", "#DIV/0!", "1_0"])
def test_a_rating_that_is_no_number_is_refused(refusal, cell):
    assert f"line 5: '{cell}'" in refusal(HEADER + BODY + f"b,y,{cell}\n")


def test_an_id_column_is_not_taken_for_ratings(refusal):
    text = table(range(1000, 1040), "user,item,{}\n")
    assert "'order_id' looks like ids" in refusal(text.format("order_id"), rating_column="order_id")
    assert "'rating' looks like ids" in refusal(text.format("rating"))
    assert "'item' holds lists or has another role" in refusal(
        HEADER + BODY, item_column="item", rating_column="item"
    )


@pytest.mark.parametrize("mark", [99, 9, -1, -99, 999])
def test_an_isolated_value_is_refused(read, refusal, mark):
    text = table([1, 2, 3, 4, 5] * 8 + [mark])
    assert f"line 42: '{mark}'" in refusal(text)
    assert f"--missing {mark}" in refusal(text)
    assert read(text, missing=mark).account.skipped == {"no rating": 1}
    assert len(read(text, scale=(-100, 1000))) == 41


@pytest.mark.parametrize(
    "levels",
    [(0, 1), (-1, 1), (1, 4, 5), (1, 2, 5), (1, 7, 8, 9, 10), range(-10, 11), range(0, 101, 20)],
)
def test_ordinary_scales_pass(read, levels):
    assert read(table(list(levels) * 20)).scale == (levels[0], levels[-1])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (HEADER + "a,x,1\na,y,2\n", {}, "only one user"),
        (HEADER + "a,x,1\nb,x,2\n", {}, "only one item"),
        (HEADER + "a,x,4\nb,y,4\n", {}, "Every rating in ratings.csv is 4"),
        (HEADER + "a,x,\nb,y,\n", {}, "no usable rows (no rating: 2)"),
        ("user,rating\na,1\nb,2\n", {}, "--item-column"),
        ("user,item\na,x\nb,y\n", {"feedback": "explicit"}, "--rating-column"),
        (HEADER + BODY, {"scale": (1, 3)}, "line 2: '4' in 'rating' is outside --scale 1 3"),
        (HEADER + BODY, {"scale": (5, 1)}, "lowest"),
        (HEADER + BODY, {"colour": "red"}, "colour"),
        (table(range(300), "user,item,mode\n"), {}, "300 modes"),
    ],
    ids=range(10),
)
def test_bad_input_gets_one_message(refusal, text, options, message):
    assert message in refusal(text, **options)


def test_row_order_does_not_matter(read):
    rows = table(np.arange(50) % 5, "").splitlines(keepends=True)
    assert read(HEADER + "".join(rows)).digest() == read(HEADER + "".join(rows[::-1])).digest()


@pytest.mark.parametrize(
    ("name", "catalog", "users", "items", "rows"),
    [
        ("ml-latest-small/ratings.csv", "ml-latest-small/movies.csv", 671, 9066, 100_004),
        ("movietweetings-100k/ratings.dat", "movietweetings-100k/movies.dat", 16554, 10506, 10**5),
        ("insteval/ratings.csv", "insteval/items.csv", 2972, 1128, 73_421),
        ("depaulmovie/ratings.txt", None, 97, 79, 5043),
        ("citeulike-a/saves.csv.gz", None, 5551, 16980, 204_986),
    ],
)
def test_real_files_read_with_no_flags(read, real_data, name, catalog, users, items, rows):
    summary = read(real_data(name), catalog and real_data(catalog)).summary()
    assert (summary.users, summary.items) == (users, items)
    assert summary.ratings + summary.account.duplicates == summary.account.rows == rows
    assert (summary.feedback == "implicit") == ("citeulike" in name)
    assert not catalog or summary.catalog.matched == items


def test_movielens_100k(read, ml_100k):
    summary = read(ml_100k / "ratings.csv", ml_100k / "items.csv").summary()
    assert (summary.users, summary.items, summary.ratings) == (943, 1682, 100_000)
    assert summary.catalog.matched == 1682


def test_depaulmovie_is_offered_its_contexts_as_modes(read, real_data):
    path = real_data("depaulmovie/ratings.txt")
    ratings = read(path)
    assert ratings.times is None
    assert "'Time', 'Location', 'Companion'" in ratings.account.notes[-1]
    assert "--mode-column" in ratings.account.notes[-1]
    assert list(read(path, mode_column="Time").mode_ids) == ["(no mode)", "Weekday", "Weekend"]
    assert "Weekend / Home" in list(read(path, mode_column=("Time", "Location")).mode_ids)


def test_emails_that_differ_in_case_are_one_person(read):
    ratings = read("email,sku\nann@example.com,a\nAnn@example.com,b\nBob@example.com,a\n")
    assert list(ratings.user_ids) == ["Bob@example.com", "ann@example.com"]
