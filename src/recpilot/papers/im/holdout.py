"""Predict a draw's hidden ratings "as if the data in the holdout set were not known"."""

from typing import NamedTuple

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.csr import CSR
from recpilot.kernels.reference_group import raters_in
from recpilot.papers.im.draws import Draw, Panel
from recpilot.recommenders.reference_group import Raters


class Holdout(NamedTuple):
    """A row for each hidden rating: by draw of items, then by test user, then by item."""

    actual: Floats
    average: Floats  # "the average evaluations of everybody"
    predicted: Floats  # a column a group size
    fell_back: Bools  # like `predicted`


def predict(panel: Panel, draw: Draw, group_sizes: Ints) -> Holdout:
    """What `ReferenceGroup` would say if it were fitted on each draw of items in turn.

    The draws differ only in what the test users show, so one table serves them all. An item has
    one list of raters for the rest of the sample, and a further list of test users for each draw.
    A query looks at the common lists and at those of its own draw.
    """
    draws, testers = len(draw.hidden), draw.tested.height
    # Only the items that a test user rated can enter a similarity or a prediction.
    items, item_of = np.unique(draw.tested.columns, return_inverse=True)
    numbers = np.full(panel.items, len(items), np.int32)
    numbers[items] = np.arange(len(items))
    rest = draw.sample[testers:]
    common = CSR(*raters_in(rest, panel.profiles, numbers, len(items)))

    # Both lists of each rating of a test user, in each draw.
    rows = np.empty((*draw.hidden.shape, 2), np.int32)
    rows[..., 0] = item_of
    rows[..., 1] = item_of + len(items) * np.arange(1, draws + 1)[:, None]
    rows, hidden = rows.reshape(-1, 2), draw.hidden.ravel()
    shown, targets = rows.compress(~hidden, axis=0), rows.compress(hidden, axis=0)
    all_values = np.tile(draw.tested.values, draws)
    values, actual = all_values[~hidden], all_values[hidden]

    a_query = len(actual) // (draws * testers)
    lengths = np.tile(draw.tested.lengths - a_query, draws)
    starts = np.concatenate([[0], np.cumsum(lengths)])
    totals = np.add.reduceat(values, starts[:-1])
    means = totals / lengths
    query = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    own = CSR.gather(shown[:, 1] - len(items), query, values, draws * len(items))
    selves = np.tile(np.arange(testers, dtype=np.int32), draws)
    lists = CSR(
        np.concatenate([common.starts, common.starts[-1] + own.starts[1:]]),
        np.concatenate([common.columns + testers, selves.take(own.columns)]),
        np.concatenate([common.values, own.values]),
    )
    centers = np.concatenate([panel.means[rest].take(common.columns), means.take(own.columns)])

    queries = CSR(2 * starts, shown.ravel(), np.repeat(values, 2))
    predicted = Raters(lists, centers, len(draw.sample)).shifts(
        queries, selves, (np.arange(0, len(actual) + 1, a_query), targets), group_sizes
    )
    predicted += np.repeat(means, a_query)[:, None]

    counts = panel.counts.ravel()[rest]
    overall = (counts @ panel.means[rest] + totals.reshape(draws, -1).sum(axis=1)) / (
        counts.sum() + lengths[:testers].sum()
    )
    raters, total = (
        part[targets].sum(axis=1) for part in (lists.lengths, lists.sums(lists.values))
    )
    average = np.divide(total, raters, out=np.repeat(overall, testers * a_query), where=raters > 0)
    fell_back = np.isnan(predicted)
    np.copyto(predicted, average[:, None], where=fell_back)
    return Holdout(actual, average, predicted.clip(*panel.scale), fell_back)
