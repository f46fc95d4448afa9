import numpy as np
import pytest
from reference import shortlists as twin
from scipy import sparse, special

from recpilot.data.csr import CSR
from recpilot.kernels.profiles import add_by_profiles
from recpilot.recommenders import blend
from recpilot.recommenders.blend import Shortlists, alone, regress, tune


def rows(table):
    return CSR.of(sparse.csr_array(table * 1.0))


def gathered(scores, seen, barred, allowed, depth):
    signals = [lambda first, last, to, own=own: np.copyto(to, own[first:last]) for own in scores]
    return Shortlists.gather(signals, rows(seen), rows(barred), allowed, depth)


@pytest.mark.parametrize("seed", range(25))
def test_shortlists_and_their_blend_equal_the_twin(seed, monkeypatch):
    monkeypatch.setattr(blend, "_CELLS_AT_ONCE", 150)
    rng = np.random.default_rng(seed)
    signals, queries, width, depth, n = rng.integers(1, [5, 9, 30 + 500 * (seed % 2), 6, 8])
    scores = rng.integers(-2, 6 + 300 * (seed % 4 == 1), (signals, queries, width)).astype(
        np.float32
    )
    scores[rng.random(scores.shape) < 0.2] = np.nan
    seen, barred = rng.random((2, queries, width)) < [[[0.3]], [[0.1]]]
    allowed, groups = rng.random(width) < 0.8, rng.integers(0, 2, queries)
    weights = rng.normal(size=(2, signals, 2)) * (rng.random((2, signals, 1)) < 0.7)
    found = gathered(scores, seen, barred, allowed, depth)
    lists = found.lists(found.scores(weights, groups), n)
    for query in range(queries):
        met, off = (set(np.flatnonzero(table[query])) for table in (seen, barred))
        expected = twin.shortlist(scores[:, query], met, off, allowed, depth)
        own = found.where(found.queries == query)
        bits = {item: sum(1 << s for s in named) for item, (named, _) in expected.items()}
        assert dict(zip(own.items, own.sources, strict=True)) == bits
        assert own.seen.tolist() == [item in met for item in own.items]
        best, row = twin.blended_list(expected, met, weights[groups[query]], n), lists.rows == query
        assert lists.columns[row].tolist() == [item for item, _ in best]
        assert lists.values[row] == pytest.approx([score for _, score in best], abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_regression_equals_a_general_optimiser(seed):
    rng = np.random.default_rng(seed)
    features = [rng.random((size, 3)) * 2 for size in rng.integers(2, 12, 60)]
    shares = [rng.multinomial(2, special.softmax(f @ [2, -1, 0])) / 2 for f in features]
    starts = np.cumsum([0, *map(len, features)])
    found = regress(np.vstack(features).astype(np.float32), starts, np.concatenate(shares))
    assert found == pytest.approx(twin.softmax_weights(features, shares, 0.1), abs=0.02)


def test_a_blend_that_falls_below_its_best_signal_is_not_used(monkeypatch):
    scores = np.random.default_rng(0).random((3, 80, 15), np.float32)
    nothing = np.zeros((80, 15), bool)
    found = gathered(scores, nothing, nothing, np.ones(15, bool), 5)
    gains = 1.0 * (found.items == scores[2].argmax(axis=1)[found.queries])
    monkeypatch.setattr(blend, "regress", lambda features, *_: -np.ones(features.shape[1]))
    assert np.array_equal(tune(found, gains, np.ones(3, bool), 3), alone(2, 3))
    assert not tune(found, gains, np.array([True, True, False]), 3)[2].any()


@pytest.mark.parametrize("seed", range(10))
def test_profiles_equal_two_products(seed):
    rng = np.random.default_rng(seed)
    people, items, features = rng.integers(1, 12, 3)
    shapes = (people, items), (items, features), (features, items)
    tables = [rng.random(shape) * (rng.random(shape) < 0.4) for shape in shapes]
    totals = np.ones((people, items), np.float32)
    add_by_profiles(*(rows(table)[:] for table in tables), totals)
    assert totals == pytest.approx(1 + tables[0] @ tables[1] @ tables[2], rel=1e-5)
