import pytest
from reference.shops import shop, study

from recpilot.errors import UnsuitableDataError
from recpilot.papers.ahn import run
from recpilot.reading.ratings import read_ratings
from recpilot.studies.shopping.scenario import Goal


def test_ml_100k_gives_both_figures_and_table_3(ml_100k):
    ratings = read_ratings(ml_100k / "ratings.csv", items=ml_100k / "items.csv")
    result = study(ratings, run=run, full=True)
    assert (result.setup.users, result.setup.products, result.setup.shoppers) == (300, 300, 50)
    assert result.searched == ("Drama", "Romance", "Action", "Children's", "Comedy", "Musical")
    neither, strip, sorting, both = result.conditions[:4]
    assert neither.best_seen > strip.best_seen > max(sorting.best_seen, both.best_seen)
    assert both.best_seen < 0.9 * both.rerun.estimate
    assert both.full_trust + both.some_trust + both.no_trust == 50
    assert [point.swaps for point in result.noise] == list(range(0, 71, 10))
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
