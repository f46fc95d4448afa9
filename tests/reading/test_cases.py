"""Small inputs on which a reader can go wrong in silence, by kind."""

import bz2
import datetime
import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from recpilot.data.building import build_ratings
from recpilot.data.events import Kind
from recpilot.errors import InputError
from recpilot.reading import limits

CSV = "user,item,rating\na,x,4\na,y,2\nb,x,3\n"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def log(name, values):
    rows = (f"u{row % 2},i{row},{value}\n" for row, value in enumerate(values))
    return f"user,item,{name}\n" + "".join(rows)


def sheet(header, rows):
    return "\n".join(",".join(map(str, row)) for row in [header, *rows]) + "\n"


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()


# A column changes what a row means


@pytest.mark.parametrize(
    "header",
    [
        "item_id,order_id,parent_item_id,customer_email,product_id",
        "line_id,invoice,parent_line,customer,product",
    ],
)
def test_a_line_within_a_line_is_no_second_purchase(read, bought, header):
    orders = read(header + "\n1,10,,a@example.com,70\n2,10,1,a@example.com,71\n3,11,,b,72\n")
    assert bought(orders) == [("a@example.com", "70"), ("b", "72")]
    assert set(orders.events.kinds) == {Kind.PURCHASE}


def test_the_column_that_tells_events_apart_is_the_event(read, bought):
    rows = [("u1", "a", "impression"), ("u1", "b", "click"), ("u2", "c", "click")]
    records = ({"event": "interaction", "user": u, "item": i, "type": t} for u, i, t in rows)
    assert bought(read(lines(*records))) == [("u1", "b"), ("u2", "c")]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("what", ["click", "click", "impression"]),
        ("reaction", ["like", "like", "dislike"]),
        ("outcome", ["", "", "Returned"]),
        ("is_cancelled", [0, 0, 1]),
        ("Cancelled at", ["", "", "2024-01-31"]),
        ("order_item_type", ["line_item", "line_item", "shipping"]),
        ("event", ["view_item", "purchase", "view_item_list"]),
    ],
)
def test_a_column_that_rules_rows_out_is_used(read, name, values):
    clicks = read(log(name, values), time_column="none", rating_column="none")
    assert list(clicks.item_ids) == ["i0", "i1"]


def test_a_column_that_may_rule_rows_out_is_asked_about(read, refusal):
    text = log("slot", ["hero"] * 1500 + ["rail", "impression"])
    assert "'slot' holds 'impression'" in refusal(text)
    assert len(read(text, event_column="slot")) == 1501
    assert read(text, ignore_column="slot").account.unused == ("slot",)


@pytest.mark.parametrize("options", [{"feedback": "explicit"}, {"events": "rating"}])
def test_another_events_value_is_no_rating(read, cells, options):
    text = (
        "USER_ID,ITEM_ID,TIMESTAMP,EVENT_TYPE,EVENT_VALUE\nu1,a,1700000000,rating,5\n"
        "u1,a,1700000900,watch,0.25\nu2,b,1700000000,rating,2\n"
    )
    assert cells(read(text, **options)) == {("u1", "a"): 5, ("u2", "b"): 2}
    assert read(text.replace("rating", "click")).implicit


# A placeholder is taken for data


@pytest.mark.parametrize("headed", [True, False])
def test_a_count_of_ratings_is_no_item_and_99_is_asked_about(read, refusal, headed):
    rng = np.random.default_rng(0)
    cells = np.where(rng.random((40, 12)) < 0.4, 99, rng.uniform(-10, 10, (40, 12)).round(2))
    rows = [[(row != 99).sum(), *row] for row in cells]
    text = sheet(["rated", *(f"joke {n}" for n in range(12))], rows)
    text = text if headed else text.partition("\n")[2]
    assert "--missing 99" in refusal(text, layout="user-rows")
    jokes = read(text, layout="user-rows", missing=99)
    assert (len(jokes.item_ids), len(jokes)) == (12, (cells != 99).sum())


@pytest.mark.parametrize("stars", [[0, 0, 3, 4, 5, 5], [0] * 20 + [1, 2] + [3, 4, 5] * 10])
def test_zeros_that_stand_apart_are_asked_about(read, refusal, stars):
    rows = [(f"u{n % 3}", n, star, "read" if star else "to-read") for n, star in enumerate(stars)]
    text = sheet(["user", "Book Id", "My Rating", "Exclusive Shelf"], rows)
    assert "--missing 0" in refusal(text)
    assert len(read(text, missing=0)) == np.count_nonzero(stars)
    assert len(read(text, scale=(0, 5))) == len(stars)


def test_a_git_lfs_pointer(refusal):
    text = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12345\n"
    assert "Git LFS pointer" in refusal(text)


def test_never_is_no_date(read):
    days = [datetime.datetime(2024, 1, 1), datetime.datetime(9999, 12, 31)]
    table = pa.table({"user": ["a", "b"], "item": ["x", "y"], "time": days})
    pyarrow.parquet.write_table(table, out := io.BytesIO(), use_deprecated_int96_timestamps=True)
    written = [["2024-01-01", "1900-01-01"], [1704067200, 253402214400], [1704067200, 0]]
    for source in (out.getvalue(), *(log("date", cells) for cells in written)):
        np.testing.assert_array_equal(read(source).times, [1704067200, np.nan])


# A row holds several items


@pytest.mark.parametrize(
    "cells", [("1× Mug, 2× Tee, Red", "3× Cap"), ("Mug x 1; Tee, Red x 2", "Cap x 3")]
)
def test_a_cell_of_counted_products(read, bought, cells):
    orders = read('Order #,Customer,Product(s)\n101,Ann Ash,"{}"\n102,Bo,"{}"\n'.format(*cells))
    assert bought(orders, "quantities") == [
        ("Ann Ash", "Mug", 1),
        ("Ann Ash", "Tee, Red", 2),
        ("Bo", "Cap", 3),
    ]


@pytest.mark.parametrize(
    "source",
    [
        "customer,products\na,x|y\nb,x\n",
        'customer,items\na,"x, y"\nb,x\n',
        "customer,items\na,\"['x', 'y']\"\nb,['x']\n",
        'customer,items\na,"[{""sku"":""x""},{""sku"":""y""}]"\nb,"[{""sku"":""x""}]"\n',
        lines({"user": "a", "items": ["x", "y"]}, {"user": "b", "items": ["x"]}),
    ],
)
def test_a_list_of_items(read, bought, source):
    assert bought(read(source)) == [("a", "x"), ("a", "y"), ("b", "x")]


def test_a_comma_in_a_title_splits_nothing(read):
    titles = ["Usual Suspects, The", "Birds, The", "Fly, The", "Up"]
    assert len(read({"user": list("abab"), "title": titles}).item_ids) == 4


def test_ga4_lists_its_items(read, bought):
    events = [("purchase", "1.1", "ab"), ("page_view", "1.1", ""), ("view_item", "2.2", "a")]
    records = (
        {"event_name": name, "user_pseudo_id": user, "items": [{"item_id": i} for i in items]}
        for name, user, items in events
    )
    assert bought(read(lines(*records)), "kinds") == [
        ("1.1", "a", Kind.PURCHASE),
        ("1.1", "b", Kind.PURCHASE),
        ("2.2", "a", Kind.VIEW),
    ]


def test_nested_fields_are_columns_in_any_json(read, bought):
    records = [
        {"user": {"id": u}, "item": i, "x": x}
        for u, i, x in (("u1", "a", "k"), ("u2", "b", {"k": 1}))
    ]
    for text in (json.dumps(records), lines(*records), json.dumps({"events": records}, indent=1)):
        assert bought(read(text, user_column="user.id")) == [("u1", "a"), ("u2", "b")]


# A variant does not reach its product

WOO = (
    "ID,Type,SKU,Categories,Parent\n1,variable,tee,Clothing > Shirts,\n2,variation,tee-m,,tee\n"
    "3,variation,tee-l,,id:1\n4,simple,mug,Home,\n"
)


def test_a_variation_is_judged_as_its_parent(read, bought):
    text = "user,sku\na,tee-m\nb,tee-l\nb,mug\n"
    orders = read(text, WOO)
    assert bought(orders) == [("a", "tee"), ("b", "mug"), ("b", "tee")]
    assert orders.catalog.categories == (("Home",), ("Clothing > Shirts",))
    apart = read(text, WOO, keep_variants=True)
    assert apart.catalog.members(apart.item_ids)["Clothing > Shirts"].tolist() == [1, 2]


def test_orders_join_by_a_variants_name(read, bought):
    items = "Handle,Title,Option1 Value,Variant SKU\ntee,Tee,M,\ntee,,L,\nmug,Mug,Default Title,\n"
    text = "Name,Email,Lineitem name,Lineitem sku\n#1,a,Tee - M,\n#2,b,Tee - L,\n#2,b,Mug,\n"
    assert bought(read(text, items)) == [("a", "tee"), ("b", "mug"), ("b", "tee")]
    assert read(text, items, keep_variants=True).summary().catalog.matched == 3


def test_a_parent_that_names_no_row_is_no_product(read):
    items = "sku,title,parent\nx,Hat,Wear\ny,Cap,Wear\n"
    assert list(read("user,sku\na,x\nb,y\n", items).item_ids) == ["x", "y"]


# A column is chosen by its name alone


def test_a_name_serves_where_the_sku_is_mostly_empty(read, bought):
    text = "Name,Email,Lineitem name,Lineitem sku\n#1,a,Hat,\n#2,b,Mug,\n#3,a,Cap,c1\n"
    assert bought(read(text)) == [("a", "Cap"), ("a", "Hat"), ("b", "Mug")]


@pytest.mark.parametrize("name", ["created_utc", "purchased_on", "ordered_on", "day", "wann"])
@pytest.mark.parametrize("cells", [["2024-01-01", "2024-01-02"], [1704067200, 1704153600]])
def test_times_under_any_name(read, name, cells):
    assert read(log(name, cells)).times.tolist() == [1704067200, 1704153600]


def test_other_forms_of_day(read, refusal):
    assert np.diff(read(log("DAY", [1, 400])).times) == 399 * 86_400
    assert read(log("year,month,day", ["2024,1,1", "2024,1,2"])).times[1] == 1704153600
    assert read(log("signup", ["2024-01-01", "2024-01-02"])).times is None
    assert "'a', 'b'" in refusal(log("a,b", ["2024-01-01,2024-01-02"] * 2))


def test_households_and_descriptions(read, bought):
    assert bought(read("household_id,itemDescription\n1,tea\n2,jam\n")) == [
        ("1", "tea"),
        ("2", "jam"),
    ]


def test_the_visits_of_guests_are_kept(read):
    rows = [(n // 2, f"u{n // 2}" if n < 10 else "NA", n % 7) for n in range(26)]
    summary = read(sheet(["session_id", "user_id", "item_id"], rows).replace(",", ";")).summary()
    assert (summary.users, summary.events, summary.visits) == (5, 26, 13)


def test_qualtrics_display_order_is_no_rating(read):
    text = "ResponseId,Q1_1,Q1_2,Q1_DO_1,Q1_DO_2\nR_1,5,3,1,2\nR_2,2,4,2,1\n"
    assert list(read(text).item_ids) == ["Q1_1", "Q1_2"]


@pytest.mark.parametrize("form", ["{}", "How would you rate {}?", "Rate these [{}]"])
def test_questions_about_the_person_are_no_items(read, form):
    films = [form.format(t) for t in ("Who Framed Roger Rabbit?", *"ABCDEFGHIJK")]
    habits = ["How often do you go to the cinema?", "How often do you stream?"]
    answers = np.random.default_rng(0).integers(1, 6, (9, 14))
    ratings = read(sheet(["user", *films, *habits], [[n, *row] for n, row in enumerate(answers)]))
    assert set(ratings.item_ids) == set(films)
    assert all(question in ratings.account.notes[0] for question in habits)


# Ids, and containers


def test_long_ids_in_a_workbooks_numbers_are_refused(read, refusal):
    def book(cell):
        book = openpyxl.Workbook()
        book.active.append(["user", "item"])
        for n in range(10):
            book.active.append([cell(1234567890123456789 + 100 * n), n])
        return saved(book)

    assert "lost digits" in refusal(book(int))
    assert len(read(book(str)).user_ids) == 10


def test_a_few_rounded_ids_are_skipped_and_counted(read):
    rows = "".join(f"u{n % 9};{'9,78292E+12' if n < 3 else n}\n" for n in range(2000))
    assert read("user;item\n" + rows).account.skipped == {"an id that lost digits": 3}


def test_a_json_id_that_looks_like_a_date_is_unchanged(read):
    text = lines(*({"user": {"id": f"2024-01-0{n}"}, "item": f"2024-01-0{n}"} for n in (1, 2)))
    clicks = read(text)
    assert list(clicks.user_ids) == list(clicks.item_ids) == ["2024-01-01", "2024-01-02"]


def test_several_files_are_one_table(read, refusal, save, tmp_path):
    whole = read(CSV).digest()
    (tmp_path / "parts").mkdir()
    save(b"", "parts/_SUCCESS")
    frame = pd.read_csv(io.StringIO(CSV))
    save(frame[:1].to_parquet(), "parts/part-0.parquet")
    save(frame[1:].astype({"rating": float}).to_parquet(), "parts/part-1.parquet")
    may = save("user,item,rating\na,x,4\n", "m-05.csv")
    june = save("rating,user,item\n2,a,y\n3,b,x\n", "m-06.csv")
    save("user,item,rating\n", "m-07.csv")
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as out:
        out.writestr("export.csv", CSV)
        out.writestr("README.txt", "About this export")
    for source in (tmp_path / "parts", tmp_path / "m-*.csv", [may, june], archive.getvalue()):
        assert read(source).digest() == whole
    assert "line 3 of bad.csv: 'x'" in refusal(
        [may, save("user,item,rating\nc,x,1\nc,y,x\n", "bad.csv")]
    )


def test_a_folders_name_may_hold_a_column(read, save, tmp_path):
    for day in (1, 2):
        (tmp_path / f"log/date=2024-01-0{day}").mkdir(parents=True)
        save(f"user,item\nu{day},i{day}\n", f"log/date=2024-01-0{day}/part-0.csv")
    assert read(tmp_path / "log").times.tolist() == [1704067200, 1704153600]


def test_rarer_containers(read):
    book = openpyxl.Workbook()
    for page in (book.active, book.create_sheet("old")):
        for row in CSV.splitlines():
            page.append(row.split(","))
    book["old"].sheet_state = "veryHidden"
    hive = CSV.replace(",", "\x01")
    found = [read(bz2.compress(CSV.encode(), 1)), read(saved(book)), read(hive)]
    found += [read(hive, separator=spelled) for spelled in ("\x01", r"\x01", r"\001")]
    assert {ratings.digest() for ratings in found} == {read(CSV).digest()}


@pytest.mark.parametrize("keys", [25_000, 9_000])
def test_json_with_ids_for_keys_is_refused_before_it_is_parsed(refusal, keys):
    assert "past the limit" in refusal(lines(*({"user": n, f"k{n}": 1} for n in range(keys))))


def test_a_bomb_is_refused_by_its_start(refusal, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    monkeypatch.setattr(limits, "BYTES", 50_000_000)
    assert "expands" in refusal(gzip.compress(b"0" * 1_000_000) * 5000)


@pytest.mark.parametrize(
    ("last", "fault"), [(99, "far outside"), (1e308, "past"), ("x", "numbers")]
)
def test_ratings_in_memory_are_checked_too(last, fault):
    with pytest.raises(InputError, match=fault):
        build_ratings(range(6), range(6), [1, 2, 3, 4, 5, last])


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("user,item,price,label\na,x,3,1\nb,y,3,0\n", "'label' runs from 0 to 1"),
        ("user,item,event,value\na,x,vote,1\nb,y,vote,-1\n", "'value' runs from -1 to 1"),
        ("user,item,event,liked\na,x,view,yes\nb,y,view,no\n", "'liked' seems to hold opinions"),
        (
            "order,user,item,rating\n"
            + "".join(f"{n},{n % 7},{n % 3},{3 + n % 3}\n" for n in range(40)),
            "no user's own",
        ),
    ],
    ids=range(4),
)
def test_an_opinion_in_a_shops_log_is_asked_about(refusal, text, fault):
    assert fault in refusal(text)


def test_a_rating_that_nobody_gave_is_skipped(read):
    text = "user,item,rating,source\na,x,4,form\nb,y,2,form\nb,x,1,impression\n"
    assert read(text).account.skipped == {"no rating, by 'source'": 1}


@pytest.mark.parametrize(
    ("text", "items"),
    [
        (
            "item_id,order,user,product_name\n1,1,a,Hat\n2,1,a,Mug\n3,2,b,Hat\n4,3,b,Mug\n",
            "Hat/Mug",
        ),
        ("Order Number,Email,SKU,Item #\n1,a,hat,1\n1,a,mug,2\n2,b,cap,1\n", "cap/hat/mug"),
        ("user,items.item_id,items.item_name\na,(not set),Hat\na,h,Hat\nb,m,Mug\n", "h/m"),
        ("user,item\na,Frame 10 x 15\nb,Frame 20 x 30\n", "Frame 10 x 15/Frame 20 x 30"),
        ('user,items\na,"Mug (2), Tee (1)"\nb,Mug (1)\n', "Mug/Tee"),
        ("user,product\na,Mug; Tee\nb,Mug\nb,Tee; Cap; Mug\nc,Cap; Tee\n", "Cap/Mug/Tee"),
        ("user,item\na,A | Red\nb,A | Tan\nb,B | Red\n", "A | Red/A | Tan/B | Red"),
        ("order,user,item,qty,returned\n1,a,x,2,2\n2,b,y,3,0\n3,a,z,3,1\n", "y/z"),
    ],
    ids=range(8),
)
def test_the_items_are_the_products(read, text, items):
    assert "/".join(read(text).item_ids) == items
