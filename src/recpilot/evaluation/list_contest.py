"""Who puts hidden clicks highest in a list drawn from the whole catalogue?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from recpilot.arrays import Floats
from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings
from recpilot.evaluation.contest import Lineup, Measured
from recpilot.evaluation.holdout import Holdout
from recpilot.evaluation.ranking import list_quality
from recpilot.recommenders.implicit_factors import ImplicitFactors
from recpilot.recommenders.item_knn import ItemKNN
from recpilot.recommenders.lists import top_lists
from recpilot.recommenders.popularity import Popularity
from recpilot.recommenders.protocol import Histories, Recommender, Scorer, name_of
from recpilot.recommenders.user_knn import UserKNN

# Each group is one model. Validation data picks among its settings.
_RECENT = tuple(Popularity(periods=periods) for periods in (2, 4, 8, 16, 32, 64, 128, 256))
_CANDIDATES: tuple[Sequence[Recommender], ...] = (
    # The last kNN of each kind leans to popular items. On thin data the others lose to popularity.
    tuple(UserKNN(neighbors=n, shrinkage=s) for n, s in [(25, 0), (120, 10), (600, 10)]),
    tuple(ItemKNN(neighbors=n, shrinkage=s) for n, s in [(20, 10), (160, 10), (160, 300)]),
    (
        ImplicitFactors(factors=128, confidence=1.5, regularization=0.6),
        ImplicitFactors(factors=32, regularization=0.8),
    ),
)


@dataclass(frozen=True)
class ListEntrant:
    recommender: Recommender
    length: int
    seed: int
    merits: Floats

    def refit(self, ratings: Ratings) -> "FittedLister":
        return FittedLister(self.recommender.fit(ratings), ratings, self.length, self.seed)


@dataclass(frozen=True)
class FittedLister:
    scorer: Scorer
    ratings: Ratings
    length: int
    seed: int

    def measure(self, holdout: Holdout) -> Measured:
        return measure_lists(self.scorer, self.ratings, holdout, self.length, self.seed)


def measure_lists(
    scorer: Scorer, ratings: Ratings, holdout: Holdout, length: int, seed: int
) -> Measured:
    """nDCG and its kin. Popular items fill the places that the scorer leaves open."""
    item_count = len(ratings.item_ids)
    queries = holdout.histories._replace(times=holdout.hidden._replace(values=holdout.times))
    own = top_lists(scorer, queries, item_count, length, seed)
    lists = _completed(own, ratings, holdout.histories, length, seed)
    # An item that is hidden in several modes is one item to find.
    owners, items = holdout.hidden.rows, holdout.hidden.columns
    first = (np.diff(owners, prepend=-1) != 0) | (np.diff(items, prepend=-2) != 0) | (items < 0)
    quality = list_quality(lists, holdout.hidden._replace(values=first * 1.0), length, item_count)
    users = max(holdout.size, 1)
    figures = {
        "recall": float(quality.recall.sum() / users),
        "hit_rate": float(quality.hit_rate.sum() / users),
        "catalog_coverage": quality.catalog_coverage,
        "fallback_share": 1 - len(own.columns) / (users * min(length, item_count)),
    }
    return Measured(quality.credit, figures)


def _completed(own: CSR, ratings: Ratings, histories: Histories, length: int, seed: int) -> CSR:
    """Each short list, followed by the popular items that are not in it yet."""
    short = np.flatnonzero(own.lengths < length)
    if not len(short):
        return own
    item_count = len(ratings.item_ids)
    popular = top_lists(Popularity().fit(ratings), histories.take(short), item_count, length, seed)
    listers = np.concatenate([own.rows, short[popular.rows]])
    items = np.concatenate([own.columns, popular.columns])
    new = np.sort(np.unique(listers * item_count + items, return_index=True)[1])
    return CSR.gather(listers[new], items[new], np.zeros(len(new)), own.height)


@dataclass(frozen=True)
class ListContest:
    own: tuple[Recommender, ...] = ()
    timed: bool = False
    length: int = 10
    seed: int = 0  # breaks ties between items
    higher_is_better: ClassVar[bool] = True

    @property
    def measure(self) -> str:
        return f"nDCG@{self.length}"

    @property
    def _groups(self) -> list[Sequence[Recommender]]:
        baselines: list[Sequence[Recommender]] = [(Popularity(),), _RECENT]
        return [*baselines[: 1 + self.timed], *_CANDIDATES, *((model,) for model in self.own)]

    @property
    def names(self) -> tuple[list[str], list[str]]:
        names = [name_of(group[0]) for group in self._groups]
        return names[: 1 + self.timed], names[1 + self.timed :]

    def tune(self, validation: Holdout) -> Lineup[ListEntrant]:
        def enter(model: Recommender) -> ListEntrant:
            ratings = validation.known
            scorer = model.fit(ratings)
            parts = measure_lists(scorer, ratings, validation, self.length, self.seed).parts
            merits = validation.hidden.sums(parts)
            return ListEntrant(model, self.length, self.seed, merits)

        best = [max(map(enter, group), key=lambda e: e.merits.sum()) for group in self._groups]
        return Lineup(best, 1 + self.timed)
