import numpy as np
import pandas as pd
import pytest

import recpilot as rp
from recpilot.adapters import Surprise
from recpilot.evaluation.splits import hold_out
from recpilot.seeds import stream
from recpilot.testing import example

surprise = pytest.importorskip("surprise")
RATINGS = rp.generate(users=150, items=50, density=0.5, taste=0.7)
BY_ITEM, BASELINE = {"user_based": False}, {"name": "pearson_baseline"}


def table(model, histories):
    who, items = np.divmod(np.arange(histories.rated.height * 50), 50)
    return model.score(histories, who, items)


def test_fitted_users_get_surprises_own_predictions():
    frame = pd.DataFrame(RATINGS.to_columns())
    trainset = surprise.Dataset.load_from_df(frame, surprise.Reader()).build_full_trainset()
    algorithm = surprise.KNNBaseline(k=200, sim_options=dict(BASELINE), verbose=False)
    users, items = frame.user[:300], frame.item[-300:]
    ours = Surprise(algorithm).fit(RATINGS).predict(users, items)
    algorithm.fit(trainset)
    theirs = [algorithm.predict(*pair).est for pair in zip(users, items, strict=True)]
    np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize(
    ("algorithm", "distance"),
    [
        (surprise.SVD(n_factors=8, n_epochs=60, init_std_dev=0.01), 0.2),
        (surprise.SVDpp(n_factors=8, init_std_dev=0.03), 0.15),
        (surprise.NMF(), 0.2),
        (surprise.BaselineOnly(), 1e-9),
        (surprise.BaselineOnly(bsl_options={"method": "sgd"}), 0.05),
        (surprise.SlopeOne(), 1e-9),
        (surprise.KNNBasic(sim_options=dict(BY_ITEM)), 1e-9),
        (surprise.KNNBaseline(sim_options=BY_ITEM | BASELINE), 1e-9),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_newcomer_is_scored_like_the_fitted_user_with_that_history(algorithm, distance):
    model, people = Surprise(algorithm).fit(RATINGS), rp.Histories.of(RATINGS, np.arange(20))
    fitted, new = table(model, people), table(model, people._replace(users=np.full(20, -1)))
    assert np.abs(fitted - new).mean() < distance < fitted.reshape(20, -1).std(axis=0).mean() / 2


def test_svd_errs_as_much_for_newcomers_as_for_fitted_users():
    test = hold_out(RATINGS, np.arange(150), 8, stream(0, "test"))
    model = Surprise(surprise.SVD(init_std_dev=0.2)).fit(test.train)
    errors = [
        np.abs(model.score(people, test.test.rows, test.test.columns) - test.test.values).mean()
        for people in (test.histories, test.histories._replace(users=np.full(150, -1)))
    ]
    assert errors[1] == pytest.approx(errors[0], rel=0.04)


@pytest.mark.parametrize("kind", [surprise.KNNBasic, surprise.KNNWithMeans, surprise.KNNWithZScore])
def test_user_knn_folds_in_as_if_refitted_with_that_one_user(kind):
    adapter = Surprise(kind(sim_options={"name": "pearson"}))
    people = rp.Histories.of(RATINGS, np.arange(10))
    folded = table(adapter.fit(RATINGS.take(RATINGS.users >= 10)), people)[-50:]
    refitted = table(adapter.fit(RATINGS.take(RATINGS.users >= 9)), people)[-50:]
    unseen = np.setdiff1d(np.arange(50), RATINGS.items[RATINGS.users == 9])
    np.testing.assert_allclose(folded[unseen], refitted[unseen])


def test_an_unrated_item_is_a_labelled_fallback():
    model = Surprise(surprise.SVD(n_epochs=1)).fit(RATINGS.take(RATINGS.items > 0))
    sources = model.predict_with_sources(["user001"] * 2, ["item00", "item01"]).sources
    assert sources.tolist() == ["bias (no opinion)", "Surprise SVD"]


def test_clicks_and_algorithms_without_folding_in_are_refused():
    with pytest.raises(rp.InputError, match=r"'Surprise SVD' .* these are clicks"):
        rp.assess(example(clicks=True), recommenders=[surprise.SVD()])
    with pytest.raises(rp.InputError, match="not of CoClustering"):
        Surprise(surprise.CoClustering())
