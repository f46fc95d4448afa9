import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.models import ndcg
from sklearn.metrics import ndcg_score, recall_score

import recpilot as rp
from recpilot.data.csr import CSR
from recpilot.evaluation.ranking import RankingTask, list_quality
from recpilot.evaluation.splits import Split
from recpilot.recommenders.lists import top_lists
from recpilot.recommenders.protocol import Histories


def rows(people):
    cells = [(n, item, gain) for n, gains in enumerate(people) for item, gain in gains.items()]
    who, items, gains = np.array(cells).reshape(-1, 3).T
    return CSR.gather(who.astype(int), items.astype(int), gains, len(people))


def quality(lists, relevant, n, items=30):
    return list_quality(
        rows([dict.fromkeys(listed, 0) for listed in lists]), rows(relevant), n, items
    )


def test_an_empty_list_counts_as_zero():
    found = quality([[1, 2], []], [{1: 1, 2: 1}, {3: 1}], 2)
    assert (found.ndcg.mean(), found.recall.mean()) == (0.5, 0.5)


def test_the_ideal_list_is_cut_at_n():
    assert quality([[1, 2, 0]], [{0: 3, 1: 5, 2: 4}], 2).ndcg == pytest.approx([1])


def test_the_ideal_list_includes_unlisted_items():
    gains = dict(enumerate([3, 2, 3, 0, 1, 2, 3, 2]))
    assert quality([range(6)], [gains], 6).ndcg == pytest.approx([0.785], abs=5e-4)


def test_a_constant_scorer_hits_by_chance_alone():
    class Constant:
        def score(self, histories, who, items):
            return np.zeros(len(who))

    nobody = rp.Histories(rows([{}]), np.array([-1], np.int32))
    lists = [top_lists(Constant(), nobody, 100, 10, seed).columns for seed in range(400)]
    for relevant in (0, 99):
        found = quality(lists, [{relevant: 1}] * 400, 10, 100)
        assert found.hit_rate.mean() == pytest.approx(0.1, abs=0.045)


item = st.integers(0, 11)
person = st.tuples(st.lists(item, unique=True), st.dictionaries(item, st.integers(0, 5)))


@given(st.lists(person, min_size=1, max_size=5), st.integers(1, 12))
def test_ndcg_equals_its_twin(people, n):
    lists, relevant = zip(*people, strict=True)
    assert quality(lists, relevant, n, 12).ndcg == pytest.approx([ndcg(*p, n) for p in people])


def test_measures_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    scores, gains = (
        rng.random((200, 30)),
        rng.integers(1, 4, (200, 30)) * (rng.random((200, 30)) < 0.3),
    )
    lists = np.argsort(-scores)[:, :10]
    found = quality(lists, [dict(enumerate(row)) for row in gains], 10)
    shown = np.argsort(np.argsort(-scores)) < 10
    assert found.ndcg.mean() == pytest.approx(ndcg_score(gains, scores, k=10))
    assert found.recall.mean() == pytest.approx(recall_score(gains > 0, shown, average="samples"))


@pytest.mark.parametrize(("exclude_seen", "hit"), [(True, 0), (False, 1)])
def test_whether_seen_items_are_listed_belongs_to_the_task(exclude_seen, hit):
    train, first = rp.build_ratings("aabbc", "xyxzx"), np.zeros(1, np.int32)
    again = CSR.gather(first, first, np.ones(1), 1)  # a wants x, the most popular, once more
    split = Split(train, Histories.of(train, first), again, first, np.full(1, np.nan))
    lists = RankingTask(1, exclude_seen=exclude_seen).predict(rp.Popularity().fit(train), split)
    assert lists.quality.hit_rate == [hit]
