import numpy as np
import pytest

from recpilot.data.building import build_ratings
from recpilot.data.catalog import Catalog
from recpilot.errors import InputError
from recpilot.kernels.shopper import MATCH
from recpilot.shop import strips
from recpilot.shop.goals import demand
from recpilot.shop.options import Costs, Goal
from recpilot.shop.store import Menu, rankings, shelve, sort_keys, with_swaps

CATALOG = Catalog.from_rows(
    [
        ("a", "Red Shoes", "", ["Shoes"]),
        ("b", "Blue shoes", "for running", ["Shoes", "Sport"]),
        ("c", "Ball", "red", ["Sport"]),
        ("d", "Reddish hat", "", ["Hats"]),
    ]
)
# a is rated most, b is liked most, and c has the best average.
ROWS = ["1a1", "2a2", "3a4", "4a3", "1b4", "2b4", "3b4", "1c5", "2c5", "4d2"]
USERS, ITEMS, VALUES = zip(*ROWS, strict=True)
RATINGS = build_ratings(USERS, ITEMS, list(map(int, VALUES)), catalog=CATALOG)
MENU = Menu.of(CATALOG, RATINGS.item_ids, ["RED", "running shoes"])


def letters(products):
    return "".join("abcd|"[product] for product in products)


@pytest.mark.parametrize(
    ("sort", "shelves"),
    [
        ("likes", "d|ba|bc|bcad|ca|b|"),
        ("rating", "d|ba|cb|cbad|ca|b|"),
        ("popularity", "d|ab|bc|abcd|ac|b|"),
    ],
)
def test_categories_all_products_and_search_results_are_sorted(sort, shelves):
    order = rankings(sort_keys(RATINGS, sort, 4), np.random.default_rng(0))
    assert letters(shelve(MENU, order, Costs()).shelves[0]) == shelves


def test_an_unsorted_shelf_comes_in_several_orders():
    orders = rankings(sort_keys(RATINGS, "unsorted", 4), np.random.default_rng(0), 8)
    assert len(set(map(letters, orders))) > 4


def test_a_swap_exchanges_two_products_within_each_shelf():
    store = shelve(MENU, np.arange(4)[None], Costs())
    swapped = with_swaps(store, 1, np.random.default_rng(0))
    pairs = zip(*(letters(s.shelves[0]).split("|") for s in (store, swapped)), strict=True)
    for before, after in pairs:
        assert sorted(before) == sorted(after)
        assert sum(map(str.__ne__, before, after)) == 2 * (len(before) > 1)


@pytest.mark.parametrize(
    ("strip", "lists"),
    [
        (strips.BEST_SELLERS, ["bc", "ac", "ab", "ab"]),
        (strips.BEST_UNOPENED, ["bc|", "ca|", "ba|", "bca"]),
        (strips.SAME_CATEGORY, ["b|", "ca", "b|", "||"]),
        (strips.CO_OCCURRENCE, ["b|", "ca", "b|", "||"]),
    ],
)
def test_strips_by_hand(strip, lists):
    inputs = strips.StripInputs(RATINGS, 4, MENU, 2, np.random.default_rng(0))
    assert list(map(letters, strip.make(inputs))) == lists


def test_goals_decide_the_matches_the_routes_and_who_can_shop():
    liked = np.array([[1, 1, 1, 1], [1, 0, 0, 1]], bool)
    goal = Goal(categories=("Shoes", "Sport"), searched=("Sport",), keywords=("RED",), count=2)
    wants = demand(liked, MENU, [goal, Goal(kind="scanning", count=1)])
    assert [letters(np.flatnonzero(row == MATCH)) for row in wants.shoppers.marks] == [
        *("abc", "a"),
        *("abcd", "ad"),
    ]
    assert [MENU.names[shelf] for shelf in wants.shoppers.routes[0, :2]] == ["Sport", "Search: RED"]
    assert wants.shoppers.route_counts.tolist() == [2, 2, 4, 3]
    assert wants.able.tolist() == [True, False]


def test_a_category_or_a_search_that_finds_nothing_is_named():
    with pytest.raises(InputError, match=r"'shoe'.*Hats, Shoes, Sport"):
        MENU.find(["shoe"])
    with pytest.raises(InputError, match="'green'"):
        Menu.of(CATALOG, RATINGS.item_ids, ["green"])


def test_ratings_told_to_the_store_define_no_match():
    revealed = np.array([[1, 0, 0, 1]], bool)
    wants = demand(np.ones((1, 4), bool), MENU, [Goal(kind="scanning")], known=revealed)
    assert letters(np.flatnonzero(wants.shoppers.marks[0] == MATCH)) == "bc"


def test_the_catalogs_text_and_columns_give_rivals():
    brands = [(item, "brand", "x" if item in "ad" else "y") for item in "abcd"]
    rows = zip(CATALOG.ids, CATALOG.titles, CATALOG.texts, CATALOG.categories, strict=True)
    catalog = Catalog.from_rows(rows, attributes=brands)
    # Everyone keeps to one brand, whatever the category.
    clicks = build_ratings(np.arange(200) // 2, list("adbc" * 50), catalog=catalog)
    inputs = strips.StripInputs(clicks, 1, MENU, 2, np.random.default_rng(0))
    text, alike = strips.from_catalog(catalog)
    assert (text.kind, alike.kind, alike.id) == ("simple", "simple", "alike:brand")
    assert letters(alike.make(inputs)[:, 0]) == "dcba"
    assert set(letters(text.make(inputs)[0])) == set("bc|")
