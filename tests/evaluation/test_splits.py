from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recpilot as rp
from recpilot.evaluation.models import ranking_evaluator, rating_evaluator
from recpilot.evaluation.rating import Calibration
from recpilot.evaluation.splits import TemporalSplitter, eligible, hold_out, validation
from recpilot.studies.modes import predict_arms


def pairs(users, items):
    return set(zip(users.tolist(), items.tolist(), strict=True))


@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 4))
def test_an_item_is_hidden_in_all_modes_and_nothing_is_lost(seed, modes, count):
    ratings = rp.generate(users=15, items=20, density=0.5, activity=0.5, modes=modes, seed=seed)
    users = eligible(ratings, count)
    test = hold_out(ratings, users, count, np.random.default_rng(seed))
    hidden = pairs(users[test.test.rows], test.test.columns)
    assert len(hidden) == count * len(users)
    assert not hidden & pairs(test.train.users, test.train.items)
    assert len(test.train) + len(test.test.values) == len(ratings)
    assert (test.histories.rated.lengths >= 3).all()


def test_changing_hidden_ratings_in_any_mode_changes_no_prediction():
    ratings = rp.generate(users=80, items=40, density=0.4, modes=2, mode_effect=0.5)

    def holdout(ratings):
        return hold_out(ratings, eligible(ratings, 4), 4, np.random.default_rng(0))

    def predictions(ratings):
        test = holdout(ratings)
        tuning = validation(test.train, np.random.default_rng(1))
        selection = rating_evaluator().select(tuning)
        pooled = [tuned.fit(test.train)(test).values for tuned in selection.tuned]
        return np.vstack([*pooled, predict_arms(rating_evaluator(), tuning, test, [0, 1])[0]])

    hidden = holdout(ratings.with_values(np.arange(len(ratings)))).test.values.astype(int)
    changed = ratings.values.copy()
    changed[hidden] = 6 - changed[hidden]
    assert np.array_equal(predictions(ratings), predictions(ratings.with_values(changed)))
    assert not np.array_equal(
        predictions(ratings), predictions(ratings.with_values(6 - ratings.values))
    )


@pytest.mark.parametrize("implicit", [False, True])
def test_an_item_from_after_the_split_affects_no_prediction(implicit):
    ratings = rp.generate(users=80, items=40, density=0.4, timed=True)
    users = np.array(ratings.user_ids.labels)[ratings.users]
    items = np.array(ratings.item_ids.labels)[ratings.items]
    late = ratings.times > np.quantile(ratings.times, 0.95)

    def scores(newcomer):
        data = rp.build_ratings(
            users, np.where(late, newcomer, items), ratings.values, times=ratings.times
        )
        data = replace(data, implicit=True, values=np.ones(len(data))) if implicit else data
        test = TemporalSplitter(0.2, 1000).split(data, np.random.default_rng(0))
        assert newcomer not in test.train.item_ids.labels
        evaluator = ranking_evaluator(timed=True) if implicit else rating_evaluator()
        selection = evaluator.select(validation(test.train, np.random.default_rng(1)))
        return [test.test.sums(e.fit(test.train)(test).parts) for e in selection.tuned]

    # The two names sort first and last, so any leak through the numbering would show.
    assert np.allclose(scores("a"), scores("z"), rtol=0, atol=1e-12)


@given(st.integers(0, 10**6), st.integers(0, 300))
def test_calibration_is_monotone_and_stays_on_the_scale(seed, count):
    predicted, actual = np.random.default_rng(seed).uniform(1, 5, (2, count))
    mapped = Calibration.fit(predicted, actual, (1, 5))(np.linspace(0, 6, 50))
    assert (np.diff(mapped) >= -1e-12).all()
    assert 1 <= mapped.min() <= mapped.max() <= 5


def test_calibration_learns_a_ceiling():
    rng = np.random.default_rng(0)
    predicted = rng.uniform(1, 5, 5000)
    actual = np.minimum(predicted + 1, 4.5) + rng.normal(0, 0.3, 5000)
    mapped = Calibration.fit(predicted, actual, (1, 5))(np.array([2, 4.5]))
    assert mapped == pytest.approx([3, 4.5], abs=0.1)


def test_an_item_that_no_model_knows_stays_in_the_score():
    ratings = rp.generate(users=60, items=30, density=0.5)
    test = hold_out(ratings, eligible(ratings, 1), 1, np.random.default_rng(0))
    unknown = replace(test, test=test.test._replace(columns=test.test.columns * 0 - 1))
    for tuned in rating_evaluator().select(validation(test.train, np.random.default_rng(1))).tuned:
        measured = tuned.fit(test.train)(unknown)
        assert measured.silent.all()
        assert np.count_nonzero(measured.parts > 0) == test.size


@pytest.mark.parametrize(("scale", "shift"), [((0, 1), 3), ((-10, 10), 10)])
def test_adding_a_constant_to_ratings_leaves_every_mad_alone(scale, shift):
    ratings = rp.generate(users=80, items=40, density=0.4, scale=scale)
    moved = replace(ratings, values=ratings.values + shift, scale=tuple(np.add(scale, shift)))

    def errors(ratings):
        selection = rating_evaluator().select(validation(ratings, np.random.default_rng(0)))
        return [tuned.scores.mean() for tuned in selection.tuned]

    assert errors(moved) == pytest.approx(errors(ratings), abs=1e-4)


def test_undated_rows_train_and_are_never_tested():
    ratings = rp.generate(users=80, items=40, density=0.4, timed=True)
    undated = np.arange(len(ratings)) % 3 == 0
    ratings = replace(ratings, times=np.where(undated, np.nan, ratings.times))
    split = TemporalSplitter(0.2, 1000).split(ratings, np.random.default_rng(0))
    assert np.isnan(split.train.times).sum() == undated.sum()
    assert split.times.min() > np.nanmax(split.train.times)
