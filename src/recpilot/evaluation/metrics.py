"""The quality of top-n lists, and Im's rank error, which does not depend on the rating scale."""

from typing import NamedTuple

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.csr import CSR
from recpilot.kernels.grouping import rank_distances


class ListQuality(NamedTuple):
    """Every measure counts a user with an empty list as zero."""

    ndcg: Floats  # a user
    recall: Floats
    hit_rate: Floats
    credit: Floats  # each relevant item's part in its user's nDCG
    user_coverage: float  # the share of users with a list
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
        user_coverage=np.count_nonzero(lists.lengths) / max(lists.height, 1),
        catalog_coverage=len(np.unique(lists.columns[shown])) / item_count,
    )


def rank_errors(starts: Ints, actual: Floats, predicted: Floats) -> Floats:
    """For each user, the mean |rank of actual − rank of predicted| among their test items.

    User u has the cells `starts[u]:starts[u + 1]`. Ties share their average rank. A user with no
    cell gets NaN.
    """
    errors = np.empty(len(starts) - 1)
    rank_distances(
        np.require(starts, np.int64, ["C", "W"]),
        np.require(actual, np.float64, ["C", "W"]),
        np.require(predicted, np.float64, ["C", "W"]),
        errors,
    )
    return errors
