import itertools
import threading
from contextlib import suppress
from importlib import import_module

import numpy as np
import pytest

import recpilot as rp
from recpilot import testing
from recpilot.testing import CHECKS, check_recommender, example

FOR_BOTH = [rp.UserKNN(), rp.ItemKNN(), rp.Popularity(), rp.ModeAware(), rp.Auto()]
FOR_CLICKS = [rp.ImplicitFactors(), rp.EASE(), rp.EASE(max_items=9), rp.RP3beta()]
FOR_RATINGS = [
    rp.ItemAverage(),
    rp.Bias(),
    rp.Bias(slopes=True),
    rp.Factors(),
    rp.ReferenceGroup(),
    rp.UserKNN(similarity="pearson", center="mean"),
    rp.ItemKNN(similarity="cosine"),
]


@pytest.mark.parametrize("model", FOR_BOTH + FOR_RATINGS, ids=repr)
def test_built_in_models_keep_the_contract_on_ratings(model):
    check_recommender(model)


@pytest.mark.parametrize("model", FOR_BOTH + FOR_CLICKS, ids=repr)
def test_built_in_models_keep_the_contract_on_clicks(model):
    check_recommender(model, example(clicks=True))


def test_mode_aware_keeps_the_contract_on_several_modes():
    check_recommender(rp.ModeAware(), rp.generate(users=60, items=40, density=0.4, modes=2))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("SVD", {"n_factors": 8}),
        ("SVD", {"n_factors": 8, "biased": False}),
        ("SVDpp", {"n_factors": 4, "n_epochs": 5}),
        ("NMF", {"n_epochs": 10}),
        ("SlopeOne", {}),
        ("BaselineOnly", {}),
        ("KNNBasic", {}),
        ("KNNWithMeans", {"sim_options": {"user_based": False}}),
        ("KNNWithZScore", {}),
        ("KNNBaseline", {"sim_options": {"name": "pearson_baseline"}}),
    ],
)
def test_surprise_keeps_the_contract(name, settings):
    check_recommender(getattr(pytest.importorskip("surprise"), name)(**settings))


@pytest.mark.filterwarnings("ignore:OpenBLAS", "ignore:Method expects CSR")
@pytest.mark.parametrize("clicks", [True, False])
@pytest.mark.parametrize(
    ("module", "name", "settings"),
    [
        ("als", "AlternatingLeastSquares", {"factors": 4}),
        ("bpr", "BayesianPersonalizedRanking", {"factors": 4}),
        ("lmf", "LogisticMatrixFactorization", {"factors": 4}),
        ("nearest_neighbours", "BM25Recommender", {}),
    ],
)
def test_implicit_keeps_the_contract(module, name, settings, clicks):
    pytest.importorskip("implicit")
    model = getattr(import_module(f"implicit.{module}"), name)(**settings)
    check_recommender(model, example(clicks))


@pytest.mark.parametrize(
    ("module", "name", "settings", "clicks"),
    [
        ("knn", "UserKNNScorer", {}, False),
        ("knn", "ItemKNNScorer", {}, False),
        ("knn", "ItemKNNScorer", {"feedback": "implicit"}, True),
        ("als", "BiasedMFScorer", {"embedding_size": 4}, False),
        ("als", "ImplicitMFScorer", {"embedding_size": 4}, True),
        ("als", "ImplicitMFScorer", {"embedding_size": 4}, False),
    ],
)
def test_lenskit_keeps_the_contract(module, name, settings, clicks):
    pytest.importorskip("lenskit", reason="LensKit is too large for the usual environment")
    scorer = getattr(import_module(f"lenskit.{module}"), name)(**settings)
    check_recommender(scorer, example(clicks))


class Sound:
    """The item's mean, moved by the mean of the history."""

    def fit(self, ratings):
        self.ratings, self.averages = ratings, rp.ItemAverage().fit(ratings).scores
        return self

    def score(self, histories, who, items):
        rated = histories.rated
        means = rated.sums(rated.values) / np.maximum(rated.lengths, 1)
        return (self.averages[items] + means[who]) / 2


class Silent(Sound):
    def score(self, histories, who, items):
        return np.full(len(who), np.nan)


class Drifting(Sound):
    fits = itertools.count()

    def fit(self, ratings):
        super().fit(ratings).averages += next(self.fits)
        return self


class SharedState(Sound):
    def fit(self, ratings):
        type(self).averages = rp.ItemAverage().fit(ratings).scores
        return self


class BatchScaled(Sound):
    def score(self, histories, who, items):
        scores = super().score(histories, who, items)
        return scores - scores.mean()


class Sorting(Sound):
    def score(self, histories, who, items):
        return super().score(histories, np.sort(who), items)


class MembersOnly(Sound):
    def score(self, histories, who, items):
        return np.where(histories.users[who] < 0, np.nan, super().score(histories, who, items))


class IgnoresHistory(Sound):
    def score(self, histories, who, items):
        return super().score(rp.Histories.of(self.ratings, histories.users), who, items)


class WrapsAround(Sound):
    def score(self, histories, who, items):
        return super().score(histories, who, items) + histories.users[who] / 10


class NeedsEveryItem(Sound):
    def fit(self, ratings):
        super().fit(ratings)
        self.averages = self.averages[: ratings.items.max() + 1]
        return self


class Racing(Sound):
    thread_safe = True
    together = threading.Barrier(2)

    def fit(self, ratings):
        Racing.scratch = ratings
        if threading.current_thread() is not threading.main_thread():
            with suppress(threading.BrokenBarrierError):
                self.together.wait(5)
        return super().fit(Racing.scratch)


BROKEN = [
    (testing.gives_scores, Silent, "no opinion"),
    (testing.repeats, Drifting, "seed"),
    (testing.keeps_fits_apart, SharedState, "later fit"),
    (testing.scores_each_person_alone, BatchScaled, "who else"),
    (testing.scores_each_person_alone, Sorting, "order"),
    (testing.scores_newcomers, MembersOnly, "hardly any"),
    (testing.scores_newcomers, IgnoresHistory, "all newcomers the same"),
    (testing.scores_newcomers, WrapsAround, "not scored like"),
    (testing.copes_with_gaps, NeedsEveryItem, "IndexError"),
    (testing.survives_threads, Racing, "threads"),
]


@pytest.mark.parametrize(("check", "model", "reason"), BROKEN)
def test_each_check_fails_on_a_model_that_breaks_it(check, model, reason):
    check(Sound(), example())
    with pytest.raises(AssertionError, match=reason):
        check(model(), example())


def test_every_check_has_a_broken_model():
    assert {check for check, _, _ in BROKEN} == set(CHECKS)


def test_the_whole_suite_names_every_failure():
    with pytest.raises(AssertionError, match=r"(?s)repeats: .*survives_threads: "):
        check_recommender(Drifting())
