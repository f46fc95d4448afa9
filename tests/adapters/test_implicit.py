import numpy as np
import pytest

import recpilot as rp
from recpilot.adapters import Implicit

pytest.importorskip("implicit")
from implicit.als import AlternatingLeastSquares
from implicit.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import BM25Recommender

pytestmark = pytest.mark.filterwarnings("ignore:OpenBLAS", "ignore:Method expects CSR")
CLICKS = rp.generate(users=300, items=60, density=0.3, selection=1.5, popularity=0.3, implicit=True)
PEOPLE = rp.Histories.of(CLICKS, np.arange(20))


def als():
    return AlternatingLeastSquares(factors=4, random_state=1)


@pytest.mark.parametrize("make", [als, BM25Recommender])
def test_fitted_users_get_implicits_own_lists(make):
    model, matrix = make(), CLICKS.to_sparse()
    model.fit(matrix, show_progress=False)
    theirs, _ = model.recommend(np.arange(20), matrix[:20], N=5)
    ours = Implicit(make()).fit(CLICKS).top(PEOPLE, 5)
    np.testing.assert_array_equal(ours.columns, theirs.ravel())


@pytest.mark.parametrize("model", [als(), BayesianPersonalizedRanking(factors=4)])
def test_a_newcomer_is_scored_like_the_fitted_user_with_that_history(model):
    model = Implicit(model).fit(CLICKS)
    tables = model.score_all(PEOPLE), model.score_all(PEOPLE._replace(users=np.full(20, -1)))
    personal = [(table - table.mean(axis=0)).ravel() for table in tables]
    assert np.corrcoef(personal)[0, 1] > 0.9


def test_an_earlier_fit_leaves_no_trace():
    used = als()
    used.fit(CLICKS.to_sparse(), show_progress=False)
    scores = [Implicit(model).fit(CLICKS).score_all(PEOPLE) for model in (used, als())]
    np.testing.assert_array_equal(*scores)


def test_of_ratings_it_sees_only_the_likes():
    ratings = rp.generate(users=100, items=40, density=0.5)
    on_ratings, on_likes = (Implicit(als()).fit(data) for data in (ratings, ratings.likes(4)))
    assert on_ratings.recommend({"item01": 5, "item02": 1}, 1) == on_likes.recommend(["item01"], 1)
