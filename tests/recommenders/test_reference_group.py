import numpy as np
import pytest
from reference import reference_group as twin

from recpilot.data.building import build_ratings
from recpilot.data.generating import generate
from recpilot.errors import UnsuitableDataError
from recpilot.recommenders.lists import tie_breaks
from recpilot.recommenders.protocol import Histories
from recpilot.recommenders.reference_group import ReferenceGroup


def ratings_of(table):
    rows = [(user, item, value) for user, rated in table.items() for item, value in rated.items()]
    return build_ratings(*zip(*rows, strict=True), scale=(0, 10))


@pytest.mark.parametrize("size", [1, 4, 70, 10**12])
def test_equals_the_twin(size):
    ratings = generate(users=30, items=20, density=0.3, activity=0.6, seed=size)
    who, items = np.random.default_rng(size).integers(0, [[30], [20]], (2, 150))
    scores = (
        ReferenceGroup(size=size)
        .fit(ratings)
        .score(Histories.of(ratings, np.arange(30)), who, items)
    )
    table = twin.table_of(ratings.by_user)
    expected = [
        twin.predict(table, user, item, size, tie_breaks(30), ratings.scale)
        for user, item in zip(who, items, strict=True)
    ]
    np.testing.assert_allclose(scores, np.array(expected, float), atol=1e-9)


def test_one_group_serves_all_items_and_the_item_average_fills_in():
    ratings = ratings_of(
        {
            "me": {"a": 1, "b": 2, "c": 3},
            "twin": {"a": 2, "b": 3, "c": 4, "x": 7},
            "cousin": {"a": 1, "b": 3, "c": 3, "y": 9},
            "opposite": {"a": 3, "b": 2, "c": 1, "x": 0, "y": 1},
        }
    )
    values, sources = (
        ReferenceGroup(size=1).fit(ratings).predict_with_sources(["me"] * 2, ["x", "y"])
    )
    assert values.tolist() == pytest.approx([2 + (7 - 4), (9 + 1) / 2])
    assert sources.tolist() == ["reference group", "item average (no opinion)"]
    assert ReferenceGroup(size=2).fit(ratings).predict(["me"], ["y"]) == pytest.approx(2 + (9 - 4))


def test_a_visitor_who_rates_everything_alike_gets_the_item_average():
    model = ReferenceGroup().fit(generate(users=40, items=30, density=0.5))
    found = model.recommend(dict.fromkeys(["item01", "item02", "item03"], 3.3), n=5)
    assert [entry.source for entry in found] == ["item average"] * 5


def test_clicks_are_refused():
    with pytest.raises(UnsuitableDataError, match="clicks"):
        ReferenceGroup().fit(generate(users=20, implicit=True))
