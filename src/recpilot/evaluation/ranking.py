"""The task of listing: who puts the test items highest in a list from the whole catalogue?"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.csr import CSR
from recpilot.evaluation.evaluator import Metric
from recpilot.evaluation.splits import Split
from recpilot.recommenders.lists import completed, top_lists
from recpilot.recommenders.popularity import Popularity
from recpilot.recommenders.protocol import Recommender, Scorer


class ListQuality(NamedTuple):
    """Every measure counts a user with an empty list as zero."""

    ndcg: Floats  # a user
    recall: Floats
    hit_rate: Floats
    credit: Floats  # each relevant item's part in its user's nDCG
    catalog_coverage: float  # the share of items in any list


def list_quality(lists: CSR, relevant: CSR, n: int, item_count: int) -> ListQuality:
    """`lists` holds items, best first. `relevant` holds items with their linear gains."""
    listers, owners = lists.rows, relevant.rows
    places = np.arange(len(listers)) - lists.starts[listers]
    shown = places < n
    keys = listers[shown].astype(np.int64) * (item_count + 1) + lists.columns[shown]
    order = np.argsort(keys)
    keys, places = (
        np.append(keys[order], np.iinfo(np.int64).max),
        np.append(places[shown][order], 0),
    )
    wanted = owners.astype(np.int64) * (item_count + 1) + relevant.columns
    found = np.searchsorted(keys, wanted)
    hit = (keys[found] == wanted) & (relevant.values > 0)
    ideal_places = np.arange(len(owners)) - relevant.starts[owners]
    ideal_gains = relevant.values[np.lexsort((-relevant.values, owners))] * (ideal_places < n)
    ideal = relevant.sums(ideal_gains / np.log2(ideal_places + 2))
    credit = hit * relevant.values / np.log2(places[found] + 2) / np.maximum(ideal, 1e-300)[owners]
    hits = relevant.sums(hit * 1.0)
    return ListQuality(
        ndcg=relevant.sums(credit),
        recall=hits / np.maximum(relevant.sums((relevant.values > 0) * 1.0), 1),
        hit_rate=np.minimum(hits, 1),
        credit=credit,
        catalog_coverage=len(np.unique(lists.columns[shown])) / item_count,
    )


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
    exclude_seen: bool = True  # False where an item may be wanted again

    def tune(
        self, recommender: Recommender, validation: Split
    ) -> tuple[Callable[[Scorer, Split], RankedLists], RankedLists]:
        return self.predict, self.predict(recommender.fit(validation.train), validation)

    def predict(self, scorer: Scorer, split: Split) -> RankedLists:
        """Popular items fill the places that the scorer leaves open."""
        item_count, test = len(split.train.item_ids), split.test
        queries = split.histories._replace(times=test._replace(values=split.times))
        queries = queries if self.exclude_seen else queries.allowing_repeats()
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
