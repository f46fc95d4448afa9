import pytest

from recpilot.pilot.search import SearchIndex
from recpilot.reading.catalog import read_catalog
from recpilot.service.catalog import CatalogIndex, Item

TITLES = [
    "Brotherhood (2001)",
    "Her Alibi (1989)",
    "Destroy the Toys (1970)",
    "Toy Story 2 (1999)",
    "Toy Story (1995)",
    "Her (2013)",
    "Bagdad Café (Out of Rosenheim) (1987)",
    "Misérables, Les (1995)",
    "Wall Street (1987)",
    "WALL·E (2008)",
    "C# at 100%",
    "C++",
    "東京物語",
]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Her", 5),
        ("cafe", 6),
        ("out of rosenheim", 6),
        ("miserables", 7),
        ("les misrables", 7),
        ("toy stroy", 4),
        ("toy story", 4),
        ("toy story 2", 3),
        ("toystory", 4),
        ("wall-e", 9),
        ("walle", 9),
        ("c++", 11),
        ("%", 10),
        ("東京", 12),
    ],
)
def test_the_title_that_was_meant_comes_first(query, first):
    assert SearchIndex(Item(title, title) for title in TITLES).search(query)[0].id == TITLES[first]


def test_search_needs_every_word_and_takes_none_for_a_pattern():
    index = SearchIndex(
        [
            Item("a", "Teams", "Trust in Straße, and their WiFi"),
            Item("b", "TRUST at 100% by Wi-Fi", "", ("Teams",)),
            Item("c", "Crust"),
        ]
    )
    expected = {"trust": "ba", "teams trust": "ab", "STRASSE": "a", "teams crust": "ab"}
    expected |= dict.fromkeys(["wifi", "Wi-Fi", "wi fi", "wi\u2011fi"], "ba")
    expected |= dict.fromkeys(["_", ".*", " ", "trust zebra", "101"], "")
    assert {
        query: "".join(item.id for item in index.search(query)) for query in expected
    } == expected


def test_a_typo_that_the_catalogue_shares_still_finds_the_word():
    items = [Item("typo", "Colaborative"), *(Item(str(n), "Collaborative") for n in range(30))]
    assert SearchIndex(items).search("colaborative") == items
    assert SearchIndex(items).search("collaborative") == items[1:]


def test_real_film_titles(real_data):
    catalog = read_catalog(real_data("ml-latest-small") / "movies.csv")
    index = SearchIndex(CatalogIndex(catalog, catalog.ids).items.values())
    expected = {
        "Her": "Her (2013)",
        "miserables 1995": "Misérables, Les (1995)",
        "toy stroy": "Toy Story (1995)",
        "wall-e": "WALL·E (2008)",
        "the matrix": "Matrix, The (1999)",
        "amelie": "Amelie (Fabuleux destin d'Amélie Poulain, Le) (2001)",
    }
    assert {query: index.search(query)[0].title for query in expected} == expected
    assert "Café" in str(index.search("cafe"))
