import numpy as np
import pytest
from reference.shops import shop, study

from recpilot.errors import UnsuitableDataError
from recpilot.papers.ahn import _questions, run, scenario_of, store_of
from recpilot.reading.ratings import read_ratings
from recpilot.shop.core import dense_core
from recpilot.studies.shopping.scenario import Goal, ShoppingSettings


def test_ml_100k_gives_both_figures_and_table_3(ml_100k):
    ratings = read_ratings(ml_100k / "ratings.csv", items=ml_100k / "items.csv")
    result = study(ratings, run=run, full=True, swaps=(0, 70))
    assert (result.setup.users, result.setup.products, result.setup.shoppers) == (943, 1000, 50)
    assert result.searched == ("Drama", "Romance", "Action", "Children's", "Comedy", "Musical")
    neither, strip, sorting, both = result.conditions[:4]
    assert neither.best_seen > strip.best_seen > max(sorting.best_seen, both.best_seen)
    assert both.best_seen < 0.9 * both.rerun.estimate
    assert both.full_trust + both.some_trust + both.no_trust == 50
    assert [point.swaps for point in result.noise] == [0, 70]
    assert result.noise[0].best_seen_without == sorting.best_seen
    assert result.noise[-1].best_seen_without > sorting.best_seen


def test_a_catalog_without_ahns_categories_needs_a_goal():
    with pytest.raises(UnsuitableDataError, match="no_ahn_goal") as raised:
        study(shop(), run=run)
    assert "Category 1" in raised.value.evidence["largest"]
    goal = Goal(categories=("Category 1", "Category 2"), count=3)
    result = study(shop(), run=run, goals=(goal,))
    assert result.searched == goal.categories
    assert not result.noise


def test_only_a_product_on_a_shelf_pays_for_selecting():
    settings = ShoppingSettings(goals=(Goal(count=3),))
    store = store_of(scenario_of(dense_core(shop()), settings, (), 0), 1, 1, 0)
    assert (store.visit, store.strip_visit, store.switch) == pytest.approx((24.3, 21.3, 1.3))


def test_the_questions_follow_from_a_planted_effect_and_from_none():
    rng = np.random.default_rng(0)

    def answers(gain):
        """`gain(sorted, swaps)` is the share of each shopper's time that the strip saves."""
        outcomes = {}
        for store in [(0, 0), (1, 0), (1, 10), (1, 20)]:
            seconds = rng.uniform(500, 900, 50)
            outcomes[0, *store] = {"rerun": seconds}
            outcomes[1, *store] = {"rerun": seconds * (1 - gain(*store) + rng.normal(0, 0.01, 50))}
        return _questions(outcomes, [0, 10, 20], "rerun")

    planted = answers(lambda is_sorted, swaps: 0.3 - 0.2 * is_sorted + 0.002 * swaps)
    assert (planted.useful_for_all, planted.depends_on_sorting) == ("yes", "yes")
    assert planted.sorting_effect.estimate == pytest.approx(0.2, abs=0.01)
    assert planted.noise_effect.estimate == pytest.approx(0.02, abs=0.003)
    absent = answers(lambda *_: 0)
    assert (absent.useful_for_all, absent.depends_on_sorting) == ("no", "cannot_tell")
