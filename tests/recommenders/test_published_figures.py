import numpy as np
import pandas as pd
import pytest

import recpilot as rp


def folds(ratings, count=5):
    fold = np.random.default_rng(0).permutation(len(ratings)) % count
    return [(ratings.take(fold != n), ratings.take(fold == n)) for n in range(count)]


def ids(ratings):
    users, items = np.array(ratings.user_ids.labels), np.array(ratings.item_ids.labels)
    return users[ratings.users], items[ratings.items]


def test_the_best_model_matches_published_accuracy_on_movielens(ml_100k):
    errors = [
        np.abs(rp.ItemKNN().fit(train).predict_with_sources(*ids(test)).values - test.values).mean()
        for train, test in folds(rp.read_ratings(ml_100k / "ratings.csv"))
    ]
    assert np.mean(errors) <= 0.720


def test_user_knn_agrees_with_surprise(ml_100k):
    surprise = pytest.importorskip("surprise")
    train, test = folds(rp.read_ratings(ml_100k / "ratings.csv"))[0]
    test = test.take(np.arange(len(test)) % 10 == 0)
    frame = pd.DataFrame(dict(zip("uir", (*ids(train), train.values), strict=True)))
    trainset = surprise.Dataset.load_from_df(frame, surprise.Reader()).build_full_trainset()
    peer = surprise.KNNWithMeans(40, sim_options={"name": "pearson"}, verbose=False).fit(trainset)
    model = rp.UserKNN(neighbors=40, similarity="pearson", center="mean", damping=0).fit(train)
    compared = 0
    for user, item, value, source in zip(
        *ids(test), *model.predict_with_sources(*ids(test)), strict=True
    ):
        theirs = peer.predict(user, item)
        if source != "user kNN":
            assert not theirs.details.get("actual_k")
            continue
        raters = [rater for rater, _ in trainset.ir[trainset.to_inner_iid(item)]]
        weights = np.sort(peer.sim[trainset.to_inner_uid(user), raters])[::-1]
        if len(weights) <= 40 or weights[39] - weights[40] > 1e-11 or weights[39] <= 0:
            assert value == pytest.approx(theirs.est, abs=1e-9)
            compared += 1
    assert compared > 0.8 * len(test)
