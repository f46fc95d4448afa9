"""Small inputs that have broken other recommender tools."""

import subprocess
import sys

import numpy as np
import pytest
from reference.models import offsets

import recpilot as rp

RATING_MODELS = [
    rp.ItemAverage(),
    rp.Bias(),
    rp.Bias(slopes=True),
    rp.UserKNN(),
    rp.ItemKNN(),
    rp.Factors(),
]


def table(**users):
    rows = [(user, item, value) for user, rated in users.items() for item, value in rated.items()]
    return rp.build_ratings(*zip(*rows, strict=True))


def similarity(ratings, **settings):
    """Of the first user to the others."""
    histories = rp.Histories.of(ratings, np.array([0]))
    return rp.UserKNN(**settings).fit(ratings).nearest(histories, 5).values.tolist()


@pytest.mark.parametrize("kind", ["pearson", "shrunk"])
@pytest.mark.parametrize(("value", "count"), [(0.7, 5), (3.3, 7)])
def test_a_constant_rater_is_like_nobody_and_gets_a_labelled_fallback(kind, value, count):
    ratings = table(A=dict.fromkeys(range(count), value), B={n: n % 3 for n in range(count + 1)})
    assert similarity(ratings, similarity=kind) == []
    values, sources = rp.UserKNN(similarity=kind).fit(ratings).predict_with_sources(["A"], [count])
    assert np.isfinite(values).all()
    assert sources.tolist() == ["bias (no opinion)"]


def test_a_lone_zero_has_no_cosine():
    assert similarity(table(A={1: 0}, B={1: 4, 2: 3}), similarity="cosine") == []


def test_pearson_uses_the_means_of_the_shared_items():
    ratings = table(A={1: 1, 2: 2, 3: 3, 4: 5, 5: 5}, B={1: 2, 2: 3, 3: 4})
    assert similarity(ratings, similarity="pearson") == [1]


@pytest.mark.parametrize("kind", ["pearson", "shrunk"])
def test_heavy_raters_who_share_one_item_are_not_similar(kind):
    a, b = {n: n % 5 for n in range(50)}, {n: n % 5 for n in range(49, 99)}
    assert similarity(table(A=a, B=b), similarity=kind) == []


def test_a_rating_at_the_users_mean_survives_centering():
    ratings = table(A={1: 0, 2: 6, 3: 3}, B={1: 0, 2: 6, 3: 3, 4: 3})
    model = rp.UserKNN(similarity="pearson", center="mean").fit(ratings)
    values, sources = model.predict_with_sources(["A"], [4])
    assert (values.tolist(), sources.tolist()) == ([3], ["user kNN"])


@pytest.mark.parametrize("model", RATING_MODELS, ids=lambda model: model.name)
@pytest.mark.parametrize(("scale", "shift"), [((0, 1), 7), ((-10, 10), 10)])
def test_adding_a_constant_to_ratings_adds_it_to_predictions(model, scale, shift):
    ratings = rp.generate(users=60, items=40, density=0.4, scale=scale)
    users = np.array(ratings.user_ids.labels)[ratings.users]
    items = np.array(ratings.item_ids.labels)[ratings.items]
    before, after = (
        model.fit(rp.build_ratings(users, items, ratings.values + c))
        .predict_with_sources(users, items[::-1])
        .values
        for c in (0, shift)
    )
    assert after == pytest.approx(before + shift, abs=1e-3)


@pytest.mark.parametrize("model", RATING_MODELS, ids=lambda model: model.name)
def test_a_number_and_its_text_are_one_id_and_unknown_ids_are_labelled(model):
    rng = np.random.default_rng(0)
    users, items = np.divmod(np.arange(400), 20)
    fitted = model.fit(rp.build_ratings(users + 190, items, rng.integers(1, 6, 400)))
    values, sources = fitted.predict_with_sources(
        [196, "196", 196.0, "x", 196], [3, "3", 3, 3, "x"]
    )
    assert values[0] == values[1] == values[2]
    assert sources[0] == model.name
    assert ["unknown user" in sources[3], "unknown item" in sources[4]] == [True, True]
    with pytest.warns(rp.FallbackWarning, match="1 to .*unknown user"):
        assert np.isfinite(fitted.predict(["x"], [3])).all()


@pytest.mark.parametrize("model", RATING_MODELS, ids=lambda model: model.name)
def test_someone_who_has_seen_nearly_everything_gets_the_rest(model):
    ratings = rp.generate(users=50, items=20, density=0.3)
    *seen, last, very_last = ratings.item_ids
    listed = model.fit(ratings).recommend({item: 1 + n % 5 for n, item in enumerate(seen)}, n=10)
    assert sorted(entry.item for entry in listed) == [last, very_last]


def test_popularity_counts_users():
    model = rp.Popularity().fit(rp.build_ratings("abcdef", [3, 5, 3, 7, 3, 5]))
    for n in (1, 2, 3):
        assert [entry[:2] for entry in model.recommend([], n)] == [("3", 3), ("5", 2), ("7", 1)][:n]


@pytest.mark.parametrize("cells", [3, 6, 1000])
def test_popularity_is_the_same_at_any_batch_size(monkeypatch, cells):
    monkeypatch.setattr("recpilot.recommenders.lists._CELLS_AT_ONCE", cells)
    model = rp.Popularity().fit(rp.build_ratings("abcdef", [3, 5, 3, 7, 3, 5]))
    found = {entry[:2] for listed in model.recommend_all(3).values() for entry in listed}
    assert found == {("3", 3), ("5", 2), ("7", 1)}


def test_recent_popularity_forgets_old_hits():
    clicks = rp.build_ratings("abcde", ["old"] * 3 + ["new"] * 2, times=[0, 0, 0, 9e6, 9e6])
    assert rp.Popularity().fit(clicks).recommend([], 1)[0].item == "old"
    assert rp.Popularity(days=14).fit(clicks).recommend([], 1)[0].item == "new"


def test_popularity_by_period_follows_the_time_of_the_query():
    clicks = rp.build_ratings(np.arange(100), np.arange(100) // 50, times=np.arange(100.0))
    model, nobody = rp.Popularity(periods=4).fit(clicks), rp.Histories.of(clicks, np.full(2, -1))
    assert model.top(nobody.at(np.array([10.0, 90.0])), 1).columns.tolist() == [0, 1]
    assert model.top(nobody, 1).columns.tolist() == [1, 1]
    assert [entry.source for entry in model.recommend([], 2)] == ["recent popularity", "popularity"]


def test_bias_is_the_joint_ridge_fit():
    ratings = rp.generate(users=80, items=50, density=0.3)
    fitted = rp.Bias().fit(ratings).offsets
    mean, _, items = offsets(ratings, fitted.user_shrinkage, fitted.item_shrinkage)
    assert fitted.mean == pytest.approx(mean, abs=1e-3)
    assert fitted.items[:-1] == pytest.approx(items, abs=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.predict(["a"], ["b", "c"]), "1 users for 2 items"),
        (lambda m: m.predict("a", "b"), "list of users"),
        (lambda m: m.recommend({"item01": float("nan")}), "finite"),
        (lambda m: m.recommend(["item01"]), "item: rating"),
        (lambda m: m.recommend({}, n=0), "at least 1"),
    ],
)
def test_bad_calls_get_a_clear_error(call, message):
    with pytest.raises(rp.InputError, match=message):
        call(rp.Bias().fit(rp.generate(users=20, items=20)))


def test_150_000_users_fit_in_bounded_memory():
    """A dense user × user table would take 180 GB. A new process, so that the peak is its own."""
    script = """
import numpy as np, recpilot as rp
rng = np.random.default_rng(0)
users, items = np.arange(150_000).repeat(6), (rng.random(900_000) ** 2 * 10_000).astype(int)
ratings = rp.build_ratings(users, items, rng.integers(1, 6, 900_000))
for recommender in (rp.UserKNN(), rp.ItemKNN()):
    found = recommender.fit(ratings).predict_with_sources(users[::45], items[::-45])
    assert np.isfinite(found.values).all()
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    if sys.platform != "linux":
        pytest.skip("Peak memory is read from /proc")
    kilobytes = int(subprocess.check_output([sys.executable, "-c", script]))
    assert kilobytes < 1_000_000
