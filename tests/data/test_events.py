import pickle

import numpy as np

from recpilot.data.events import Kind
from recpilot.reading.ratings import read_ratings

LOG = {
    "user": ["ann", "ann", "bob", None, "guest", "bob"],
    "item": ["b", "b", "c", "a", "c", "b"],
    "event": ["view", "purchase", "cart", "view", "view", "impression"],
    "timestamp": [1, 2, 3, 4, 5, 6],
}


def rows(events):
    users = [*events.user_ids, None]
    columns = events.times, events.users, events.items, events.kinds
    return sorted((t, users[u], events.item_ids[i], k) for t, u, i, k in zip(*columns, strict=True))


def test_the_log_keeps_guests_repeats_and_kinds():
    clicks = read_ratings(LOG)
    assert (len(clicks), list(clicks.item_ids)) == (2, ["b", "c"])
    assert rows(pickle.loads(pickle.dumps(clicks)).events) == [
        (1, "ann", "b", Kind.VIEW),
        (2, "ann", "b", Kind.PURCHASE),
        (3, "bob", "c", Kind.CART),
        (4, None, "a", Kind.VIEW),
        (5, None, "c", Kind.VIEW),
    ]


def test_ratings_after_a_split_keep_the_numbering():
    events = read_ratings(LOG).events
    later = events.take(events.times > 1).ratings()
    assert later.item_ids == events.item_ids
    assert (later.items.tolist(), later.times.tolist()) == ([1, 2], [2, 3])
    assert len(events.take(events.times > 3).ratings()) == 0


def test_a_cut_gives_only_its_own_rows():
    clicks = read_ratings(LOG)
    assert rows(clicks.take(clicks.users == 0).events) == [(1, "ann", "b", Kind.UNSTATED)]


def test_replaced_ratings_stay_in_the_log():
    table = {name: LOG[name][:5] for name in ("user", "item", "timestamp")}
    ratings = read_ratings(table | {"rating": [1, 5, 3, 4, 2]})
    events = ratings.events
    assert [row[:3] for row in rows(events)] == [row[:3] for row in rows(read_ratings(LOG).events)]
    assert events.values[np.argsort(events.times)].tolist() == [1, 5, 3, 4, 2]
    assert events.ratings().values.tolist() == ratings.values.tolist() == [5, 3]


def test_plain_ratings_share_their_columns_with_the_events():
    ratings = read_ratings({"user": ["a", "b"], "item": ["x", "y"], "rating": [1, 5]})
    assert np.shares_memory(ratings.values, ratings.events.values)
