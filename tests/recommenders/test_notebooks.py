import pickle

import pandas as pd
import pytest

import recpilot as rp

RATINGS = rp.generate(users=80, items=40, density=0.3)
LIKES = RATINGS.likes(4)
USER, (FIRST, SECOND) = RATINGS.user_ids[0], RATINGS.item_ids.labels[:2]
EXPORTED = [kind for kind in map(rp.__getattr__, rp.__all__) if hasattr(kind, "fit")]
ON_RATINGS = [rp.Bias, rp.Factors, rp.ItemKNN, rp.UserKNN, rp.ModeAware, rp.ReferenceGroup]
ON_CLICKS = [rp.ItemKNN, rp.UserKNN, rp.ImplicitFactors, rp.Popularity, rp.ModeAware]
CASES = [(kind, RATINGS) for kind in ON_RATINGS] + [(kind, LIKES) for kind in ON_CLICKS]


def items(listed):
    return [entry[0] for entry in listed]


def test_a_list_has_titles_and_is_still_a_list_of_triples():
    catalog = rp.Catalog.from_rows([("a", "<b>Tea</b>", "", ())])
    model = rp.Popularity().fit(rp.build_ratings("xyz", "aab", catalog=catalog))
    listed = model.recommend([])
    assert listed == [("a", 2, "popularity"), ("b", 1, "popularity")]
    assert listed.titles == [entry.title for entry in listed] == ["<b>Tea</b>", "b"]
    assert pickle.loads(pickle.dumps(listed)).titles == listed.titles
    assert listed.to_frame().iloc[0].to_dict() == {
        "rank": 1, "item": "a", "title": "<b>Tea</b>", "score": 2, "source": "popularity"
    }  # fmt: skip
    assert repr(listed).splitlines()[1].split() == ["1", "a", "<b>Tea</b>", "2", "popularity"]
    assert "<td>&lt;b&gt;Tea&lt;/b&gt;</td>" in listed._repr_html_()
    everyone = model.recommend_all().to_frame()
    assert everyone[["user", "item"]].values.tolist() == [["x", "b"], ["y", "b"], ["z", "a"]]
    assert repr(model) == "<popularity fitted on 3 clicks, 3 users × 2 items>"


@pytest.mark.parametrize(("kind", "data"), CASES)
def test_excluded_items_make_room_for_others(kind, data):
    model = kind().fit(data)
    best = items(model.recommend(USER, 3))
    others = model.recommend(USER, 3, exclude=[*best, "unknown"])
    assert len(others) == 3
    assert not set(items(others)) & set(best)
    assert items(model.recommend_all(3, exclude=best)[USER]) == items(others)


@pytest.mark.parametrize("kind", ON_CLICKS)
def test_a_model_of_likes_can_leave_out_what_was_rated_low(kind):
    model, rows = kind().fit(LIKES), RATINGS.to_columns()
    rated = set(zip(rows["user"], rows["item"], strict=True))

    def listed(**options):
        return {
            (u, i) for u, found in model.recommend_all(5, **options).items() for i in items(found)
        }

    assert listed() & rated
    renumbered = rp.build_ratings([*rows["user"], "!"], [*rows["item"], "!"])
    assert listed(exclude=RATINGS) == listed(exclude=renumbered)
    assert not listed(exclude=RATINGS) & rated
    assert {(USER, i) for i in items(model.recommend(USER, 5, exclude=RATINGS))} <= listed(
        exclude=RATINGS
    )


@pytest.mark.parametrize(
    ("kind", "clicks"),
    [(rp.ItemKNN, False), (rp.Factors, False), (rp.ModeAware, False), (rp.UserKNN, True)],
)
def test_similar_items_are_those_of_the_same_taste(kind, clicks):
    cells = [(user, item) for user in range(60) for item in range(10) if (user + 3 * item) % 7]
    stars = [5 if user % 2 == item % 2 else 1 for user, item in cells]
    ratings = rp.build_ratings(*zip(*cells, strict=True), stars)
    similar = kind().fit(ratings.likes(4) if clicks else ratings).similar_items(4)
    assert sorted(items(similar[0])) == ["2", "4", "6", "8"]
    assert list(similar.to_frame()) == ["item", "rank", "similar", "title", "similarity"]


@pytest.mark.parametrize("kind", [rp.ItemKNN, rp.Bias, rp.ModeAware])
def test_a_data_frame_fits_as_its_ratings_do(kind):
    frame = pd.DataFrame(RATINGS.to_columns())
    assert kind().fit(frame).recommend(USER) == kind().fit(rp.read_ratings(frame)).recommend(USER)


@pytest.mark.parametrize("kind", EXPORTED)
def test_every_model_is_documented_and_checks_what_it_is_given(kind):
    assert "Example:" in kind.__doc__
    for setting in getattr(kind, "model_fields", ()):
        assert f"{setting}:" in kind.__doc__
    with pytest.raises(rp.InputError):
        kind().fit(5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.recommend({FIRST: 50}), "not on the scale"),
        (lambda model: model.recommend({FIRST: "good"}), "not a finite number"),
        (lambda model: model.recommend([FIRST]), "item: rating"),
        (lambda model: model.recommend(None), "item: rating"),
        (lambda model: model.recommend(USER, n=2.5), "whole number"),
        (lambda model: model.recommend(USER, exclude=SECOND), "list of ids"),
        (lambda model: model.recommend({FIRST: 3}, exclude=RATINGS), "list of items"),
        (lambda model: model.similar_items(FIRST), "whole number"),
        (lambda model: model.predict(USER, None), "list of users"),
        (lambda _: rp.ItemKNN(neighbors=0), "neighbors"),
        (lambda _: rp.Factors(k=3), "k: "),
        (lambda _: rp.ModeAware(pooling="half"), "pooling"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    for kind in rp.ItemKNN, rp.ModeAware:
        with pytest.raises(rp.InputError, match=message):
            call(kind().fit(RATINGS))
