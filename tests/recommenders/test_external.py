import pickle
import random

import numpy as np
import pytest

import recpilot as rp
from recpilot.evaluation.ranking import RankingTask
from recpilot.evaluation.splits import eligible, hold_out
from recpilot.recommenders.external import guarded
from recpilot.recommenders.lists import top_lists
from recpilot.seeds import stream
from recpilot.testing import check_recommender, example

QUICK = {"studies": ["accuracy"], "accuracy": {"draws": 1, "details": False}}


class Scoring:
    name = "mine"
    predicts_ratings = True

    def __init__(self, score=None, fit=None):
        self.score, self.on_fit = score, fit

    def fit(self, ratings):
        if self.on_fit:
            self.on_fit(ratings)


class Listing:
    name = "mine"

    def __init__(self, recommend):
        self.recommend = recommend

    def fit(self, ratings):
        return self


class ByIds:
    """A built-in model that shows nothing but its lists."""

    def __init__(self, inner):
        self.inner = inner

    def fit(self, ratings):
        self.model = self.inner.fit(ratings)
        return self

    def recommend(self, history, n):
        return [(entry.item, entry.score) for entry in self.model.recommend(history, n)]


class Rescaled:
    def __init__(self, inner, times=1, plus=0):
        self.inner, self.times, self.plus = inner, times, plus

    def fit(self, ratings):
        self.model = self.inner.fit(ratings)

    def score(self, histories, who, items):
        return self.model.score(histories, who, items) * self.times + self.plus


def fitted(model, ratings):
    return guarded([model])[0].fit(ratings)


def ask(model):
    people = rp.Histories.of(example(), np.arange(3))
    return fitted(model, example()).score(people, np.arange(3), np.arange(3))


def listed(recommend, ratings=None):
    ratings = ratings or example(clicks=True)
    nobody = rp.Histories.of(ratings, np.array([-1]))
    lists = top_lists(fitted(Listing(recommend), ratings), nobody, len(ratings.item_ids), 5)
    return [ratings.item_ids[item] for item in lists.columns]


def holdout(ratings):
    return hold_out(ratings, eligible(ratings, 4), 4, stream(0, "test"))


def scores_of(result):
    return {model.name: model for model in result.accuracy.models}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([1, 2], r"shape \(2,\).*\(3,\)"),
        (np.ones((3, 1)), r"shape \(3, 1\)"),
        (3.0, r"shape \(\)"),
        (None, "nothing"),
        (["1", "2", "3"], "text"),
        (np.array([1, "2", 3], object), "text"),
        ([1j, 2, 3], "complex"),
        ([[1], [2, 3], 4], "array of numbers"),
        ({0: 1}, "array of numbers"),
        ([1, -np.inf, 3], "infinity"),
    ],
)
def test_a_bad_answer_is_named(answer, message):
    with pytest.raises(rp.InputError, match=f"'mine' .*{message}"):
        ask(Scoring(lambda *_: answer))


@pytest.mark.parametrize(
    "answer", [[1, None, 3], (1, np.nan, 3), np.ma.masked_equal([1, 2, 3], 2)], ids=repr
)
def test_gaps_become_nan(answer):
    np.testing.assert_array_equal(ask(Scoring(lambda *_: answer)), [1, np.nan, 3])


@pytest.mark.parametrize("method", ["fit", "score"])
def test_an_exception_stops_the_study_with_its_cause(method):
    model = Scoring(**{method: lambda *_: {}["key"]})
    with pytest.raises(rp.InputError, match=f"'mine' failed in {method}: KeyError") as caught:
        rp.assess(example(), recommenders=[model], **QUICK)
    assert isinstance(caught.value.__cause__, KeyError)


def test_an_unsuitable_model_does_not_make_the_study_skip():
    with pytest.raises(rp.InputError, match=r"'reference group' .*needs ratings"):
        rp.assess(example(clicks=True), recommenders=[rp.ReferenceGroup()], **QUICK)


@pytest.mark.parametrize(
    "model",
    [
        Scoring(fit=lambda ratings: ratings.by_user.values.fill(0)),
        Scoring(fit=lambda ratings: ratings.by_item.columns.sort()),
        Scoring(fit=lambda ratings: ratings.values.fill(0)),
        Scoring(lambda histories, who, items: histories.rated.values.fill(0)),
        Scoring(lambda histories, who, items: items.fill(0)),
        Listing(lambda history, n: history.clear() or []),
    ],
)
def test_changing_the_input_is_an_error_and_harms_nothing(model):
    before = example().digest(), example().by_user.values.copy()
    with pytest.raises(rp.InputError, match=r"'mine' .*(changed its input|read-only)"):
        ask(model)
    assert example().digest() == before[0]
    np.testing.assert_array_equal(example().by_user.values, before[1])


@pytest.mark.parametrize(
    ("recommenders", "message"),
    [
        (rp.Bias(), "must be a list"),
        ([rp.Bias], r"Give an instance: Bias\(\)"),
        ([rp.Bias().fit(example())], "no method fit"),
        ([Scoring()], "neither score"),
    ],
)
def test_what_is_no_recommender_is_refused(recommenders, message):
    with pytest.raises(rp.InputError, match=message):
        rp.assess(example(), recommenders=recommenders, **QUICK)


def test_a_built_in_model_of_other_ratings_is_refused():
    class Prefitted:
        def fit(self, ratings):
            return rp.ItemKNN().fit(rp.generate(users=40, items=20))

    with pytest.raises(rp.InputError, match="other ratings"):
        rp.assess(example(), recommenders=[Prefitted()], **QUICK)


def test_nan_is_a_counted_fallback_and_names_are_distinct():
    half = Scoring(lambda histories, who, items: np.where(who % 2, np.nan, 3))
    models = [half, rp.UserKNN(), rp.UserKNN(neighbors=3)]
    scores = scores_of(rp.assess(example(), recommenders=models, **QUICK))
    assert scores["mine"].figures["fallback_share"] == pytest.approx(0.5)
    assert len({scores[name].score for name in ("user kNN", "user kNN (2)", "user kNN (3)")}) == 3


def test_a_model_that_serves_only_fitted_users_gets_a_warning():
    people = rp.Histories.of(example(), np.arange(80))
    model = Scoring(lambda histories, who, items: np.where(histories.users[who] < 30, 3, np.nan))
    with pytest.warns(UserWarning, match="only the users that it was fitted on"):
        fitted(model, example().take(example().users < 30)).score(
            people, people.users, people.users * 0
        )


def test_global_generators_give_the_same_results_on_any_threads():
    def noise(histories, who, items):
        return 2 + random.random() + np.random.rand(len(who))  # noqa: NPY002

    state = random.getstate()
    one, three = (
        scores_of(rp.assess(example(), recommenders=[Scoring(noise)], jobs=jobs, **QUICK))
        for jobs in (1, 3)
    )
    assert one == three
    assert random.getstate() == state


def test_the_guard_can_be_pickled():
    guard = pickle.loads(pickle.dumps(guarded([rp.Bias()], taken={"bias"})[0]))
    assert guard.name == "bias (2)"
    np.testing.assert_array_equal(ask(guard), ask(rp.Bias()))


@pytest.mark.parametrize(
    "answer",
    [
        ["item07", "item02", "item07", "item30"],
        np.array(["item07", "item02", "item30"]),
        [("item07", 0.1), ("item01", np.nan), ("item02", 0.5), ("item30", 0.9)],
    ],
)
def test_a_list_keeps_its_order(answer):
    assert listed(lambda history, n: iter(answer)) == ["item07", "item02", "item30"]


@pytest.mark.parametrize(
    ("answer", "message"),
    [([7], "'7', which is neither"), (None, "NoneType"), ("item07", "str"), ({"item07"}, "set")],
)
def test_a_bad_list_is_named(answer, message):
    with pytest.raises(rp.InputError, match=f"'mine' .*{message}"):
        listed(lambda history, n: answer)


def test_a_catalog_item_that_nobody_rated_is_passed_over():
    catalog = rp.Catalog.from_rows((item, "", "", []) for item in "abc")
    ratings = rp.build_ratings(["u", "v"], ["a", "b"], catalog=catalog)
    assert listed(lambda history, n: ["c", "b"], ratings) == ["b"]


def test_lists_by_id_score_as_the_model_behind_them():
    test = holdout(example(clicks=True))
    scorers = fitted(ByIds(rp.ImplicitFactors()), test.train), rp.ImplicitFactors().fit(test.train)
    outside, inside = (RankingTask().predict(scorer, test) for scorer in scorers)
    np.testing.assert_array_equal(outside.parts, inside.parts)
    check_recommender(ByIds(rp.ItemKNN()), example(clicks=True))


def test_a_rating_model_has_no_opinion_of_clicks():
    test = holdout(example(clicks=True))
    measured = RankingTask().predict(fitted(rp.Factors(), test.train), test)
    assert measured.fallback_share == 1


@pytest.mark.parametrize(("taste", "gain"), [(0.7, (0.05, 1)), (0, (-0.02, 0.01))])
def test_scores_that_only_rank_become_ratings(taste, gain):
    test = holdout(rp.generate(users=400, items=80, density=0.4, taste=taste))
    questions = test.histories, test.test.rows, test.test.columns
    with pytest.warns(UserWarning, match="taken as a ranking"):
        scores = fitted(Rescaled(rp.Factors(), 100, -7), test.train).score(*questions)
    bias = rp.Bias().fit(test.train).score(*questions)
    errors = [np.abs(predicted - test.test.values).mean() for predicted in (scores, bias)]
    assert gain[0] < 1 - errors[0] / errors[1] < gain[1]


@pytest.mark.filterwarnings("error")
def test_poor_ratings_stay_as_they_are():
    np.testing.assert_array_equal(ask(Rescaled(rp.Bias(), 0, 4)), [4, 4, 4])


def test_ratings_give_their_rows_to_an_outside_fit():
    ratings = rp.build_ratings(["b", "a", "a"], ["007", "7", "007"], [1, 2, 3])
    columns = {name: column.tolist() for name, column in ratings.to_columns().items()}
    assert columns == {"user": ["a", "a", "b"], "item": ["007", "7", "007"], "rating": [3, 2, 1]}
    ratings.to_sparse().data[:] = 0
    assert ratings.to_sparse().toarray().tolist() == [[3, 2], [1, 0]]
    assert list(rp.generate(users=5, modes=2, timed=True).to_columns())[3:] == ["mode", "time"]
