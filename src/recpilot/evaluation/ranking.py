"""The task of listing: who puts the test items highest in a list from the whole catalogue?"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recpilot.arrays import Floats
from recpilot.evaluation.evaluator import Metric
from recpilot.evaluation.metrics import ListQuality, list_quality
from recpilot.evaluation.splits import Split
from recpilot.recommenders.lists import completed, top_lists
from recpilot.recommenders.popularity import Popularity
from recpilot.recommenders.protocol import Recommender, Scorer


class RankedLists(NamedTuple):
    quality: ListQuality
    fallback_share: float  # of the places, those that popular items filled

    @property
    def parts(self) -> Floats:
        """Each test item's part in its user's nDCG."""
        return self.quality.credit


@dataclass(frozen=True)
class RankingTask:
    length: int = 10
    seed: int = 0  # breaks ties between items

    def tune(
        self, recommender: Recommender, validation: Split
    ) -> tuple[Callable[[Scorer, Split], RankedLists], RankedLists]:
        return self.predict, self.predict(recommender.fit(validation.train), validation)

    def predict(self, scorer: Scorer, split: Split) -> RankedLists:
        """Popular items fill the places that the scorer leaves open."""
        item_count, test = len(split.train.item_ids), split.test
        queries = split.histories._replace(times=test._replace(values=split.times))
        how = queries, item_count, self.length, self.seed
        own = top_lists(scorer, *how)
        lists = completed(own, Popularity().fit(split.train), *how)
        # An item that is held out in several modes is one item to find.
        owners, items = test.rows, test.columns
        first = (np.diff(owners, prepend=-1) != 0) | (np.diff(items, prepend=-2) != 0) | (items < 0)
        relevant = test._replace(values=first * 1.0)
        quality = list_quality(lists, relevant, self.length, item_count)
        places = max(split.size, 1) * min(self.length, item_count)
        return RankedLists(quality, 1 - len(own.columns) / places)


def ranking_metrics(length: int) -> list[Metric[RankedLists]]:
    return [
        Metric(f"nDCG@{length}", lambda made, _: made.quality.ndcg),
        Metric("recall", lambda made, _: made.quality.recall),
        Metric("hit_rate", lambda made, _: made.quality.hit_rate),
        Metric("catalog_coverage", lambda made, _: made.quality.catalog_coverage),
        Metric("fallback_share", lambda made, _: made.fallback_share, higher_is_better=False),
    ]
