"""The lists that need no CF, and co-visitation, on cases small enough to work out."""

from dataclasses import replace

import pytest

import recpilot as rp

DAY = 86_400
CATALOG = replace(
    rp.Catalog.from_rows(
        [
            ("a", "Red wool scarf", "", ["clothes"]),
            ("b", "Blue wool scarf", "", ["clothes"]),
            ("c", "Red kettle", "", ["kitchen"]),
            ("d", "Toaster", "", ["kitchen"]),
            ("e", "Socks", "thick wool", ["clothes"]),
        ]
    ),
    attributes={"brand": ("x", "y", "x", "", "x")},
)
CLICKS = rp.build_ratings(
    "uuuvvvwwz", "abcabdbce", times=[1, 2, 3, 1, 2, 3, 1, 2, 20 * DAY], catalog=CATALOG
)


def own_list(model, history, ratings=CLICKS):
    fitted = model.fit(ratings)
    return {
        entry.item: entry.score
        for entry in fitted.recommend(history)
        if entry.source == fitted.name
    }


def test_buy_again_lists_the_history_with_the_popular_first():
    assert list(own_list(rp.BuyAgain(), ["d", "a", "b"])) == ["b", "a", "d"]


def test_text_similarity_is_the_cosine_of_tf_idf():
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = map(" ".join, zip(CATALOG.titles, CATALOG.texts, strict=True))
    vectors = TfidfVectorizer().fit_transform(texts).toarray()
    expected = {item: vectors[0] @ vectors["abcde".index(item)] for item in "bce"}
    assert own_list(rp.TextSimilarity(), ["a"]) == pytest.approx(expected)


@pytest.mark.parametrize("model", [rp.TextSimilarity(), rp.BestSellers()], ids=lambda m: m.name)
def test_a_catalogue_from_the_log_offers_nothing_that_only_the_future_shows(model):
    past = CLICKS.take(CLICKS.times < DAY)
    assert "e" in own_list(model, ["a"], past)
    assert "e" not in own_list(model, ["a"], past.with_catalog(replace(CATALOG, from_log=True)))


def test_best_sellers_share_out_the_history_within_each_group():
    near = {"abs": 0.001}
    assert own_list(rp.BestSellers(), ["a"]) == pytest.approx({"b": 3 / 6, "e": 1 / 6}, **near)
    by_brand = own_list(rp.BestSellers(by=["brand"]), ["a", "d"])
    assert by_brand == pytest.approx({"c": 2 / 5, "e": 1 / 5}, **near)
    assert list(own_list(rp.BestSellers(by=["category", "brand"]), ["a"])) == ["e"]
    assert list(own_list(rp.BestSellers(half_life=1), ["a"])) == ["e", "b"]
    with pytest.raises(rp.InputError, match="no attribute 'size'"):
        rp.BestSellers(by=["size"]).fit(CLICKS)


def test_popularity_halves_with_age():
    assert own_list(rp.Popularity(half_life=10), [])["b"] == pytest.approx(3 / 4, abs=1e-4)


def test_covisitation_counts_what_came_next_and_less_what_came_before():
    found = own_list(rp.CoVisitation(window=1), ["b"])
    assert found == pytest.approx({"c": 2 / 3.6, "d": 1 / 3.6, "a": 0.6 / 3.6})
    assert own_list(rp.CoVisitation(window=2), ["a"]) == pytest.approx(
        {"b": 2 / 3, "c": 0.5 / 3, "d": 0.5 / 3}
    )


@pytest.mark.parametrize(
    ("model", "missing"), [(rp.TextSimilarity(), "catalogue"), (rp.CoVisitation(), "times")]
)
def test_what_a_model_needs_is_named(model, missing):
    with pytest.raises(rp.InputError, match=missing):
        model.fit(rp.build_ratings("uv", "ab"))
