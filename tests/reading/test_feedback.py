import numpy as np
import pytest

PLAYS = np.random.default_rng(0).zipf(1.7, 300).clip(max=900)
FEW_PLAYS = [1] * 30 + [2] * 10 + [3] * 5 + [4, 4, 5]
STARS = [1] * 3 + [2] * 5 + [3] * 12 + [4] * 18 + [5] * 10
ORDERS = """Order ID,Customer ID,Product ID,SKU,Quantity,Price,Order Date
1,c1,shirt,shirt-s,2,9.5,2024-01-05
2,c1,shirt,shirt-m,1,9.5,2024-01-02
3,,mug,mug-1,1,4,2024-01-06
4,,hat,hat-1,1,4,2024-01-06
5,c2,mug,mug-1,-1,4,2024-01-07
6,c2,hat,hat-1,5,4,2024-01-08
7,Guest,hat,hat-1,1,4,2024-01-08
"""


def table(name, values):
    header = f"user,item,{name}\n" if name else ""
    return header + "".join(f"u{row % 7},i{row},{value}\n" for row, value in enumerate(values))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("count", STARS),
        ("play_count", PLAYS),
        ("Qty", FEW_PLAYS),
        ("event_type", ["view", "purchase"]),
        ("timestamp", [1704067200, 1704067201]),
        ("price", STARS),
        ("", [1704067200, 1704067201]),
        ("", [1, 1, 1]),
        ("", ["view", "buy"]),
    ],
)
def test_interactions_are_recognised(read, name, values):
    ratings = read(table(name, values))
    assert ratings.implicit
    assert ratings.values.tolist() == [1] * len(values)


@pytest.mark.parametrize(("name", "values"), [("", STARS), ("score", STARS), ("stars", FEW_PLAYS)])
def test_ratings_are_recognised(read, name, values):
    assert not read(table(name, values)).implicit


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("", FEW_PLAYS),
        ("", range(1, 40)),
        ("", PLAYS),
        ("rating", PLAYS),
        ("value", STARS),
        ("liking", STARS),
    ],
)
def test_a_column_that_could_be_either_is_asked_about(read, refusal, name, values):
    text = table(name, values)
    assert "could be ratings or counts" in refusal(text)
    assert read(text, feedback="implicit").implicit
    assert read(text, feedback="explicit", scale=(1, 900)).values.sum() == sum(values)


def test_a_count_of_zero_is_no_interaction_but_zero_stars_is(read):
    assert len(read(table("clicks", [0, 1, 2, 3]))) == 3
    assert len(read(table("rating", [0, 1, 1, 1]), feedback="implicit")) == 3
    assert len(read(table("rating", [0, 1, 2, 3]), feedback="implicit")) == 4


def test_an_order_export(read, cells):
    orders = read(ORDERS)
    assert set(cells(orders)) == {("c1", "shirt"), ("c2", "hat")}
    assert read(ORDERS.replace("Product ID", "Product name")).rows_digest() == orders.rows_digest()
    assert (orders.account.guests, orders.account.duplicates) == (3, 1)
    assert orders.account.skipped == {"a return or a negative count": 1}
    assert orders.times[0] == np.datetime64("2024-01-02", "s").astype(int)


def test_customer_zero_is_a_guest_only_if_it_outweighs_everyone(read):
    text = table("qty", [1] * 21)
    assert "0" in list(read(text + "0,i1,1\n").user_ids)
    assert read(text + "0,i1,1\n" * 40).account.guests == 40


def test_events_and_statuses(read, refusal):
    text = table("event", ["view", "purchase", "remove_from_cart", "Purchase", "refund"])
    assert list(read(text).item_ids) == ["i0", "i1", "i3"]
    assert list(read(text, events="purchase").item_ids) == ["i1", "i3"]
    assert "no event is 'buy'" in refusal(text, events="buy")
    orders = read(table("status", ["paid", "Cancelled", "partially_refunded"]))
    assert orders.account.skipped == {"returned or cancelled": 1}


@pytest.mark.parametrize("name", ["liked", "vote"])
def test_opinions_in_words_are_not_all_taken_for_interest(read, refusal, name):
    text = table(name, ["yes", "no", "yes", "no"])
    assert f"'{name}'" in refusal(text)
    assert len(read(text, feedback="implicit")) == 4
