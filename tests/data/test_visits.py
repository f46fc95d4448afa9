from dataclasses import replace

import numpy as np
import pytest

import recpilot as rp
from recpilot.data.events import Events
from recpilot.data.ids import Ids
from recpilot.data.visits import DAY, Visits

NAN = float("nan")


def log(users, **columns):
    """Event k is of item k."""
    count = len(users)
    ids, zeros = Ids(tuple(map(str, range(count)))), np.zeros(count, np.int32)
    columns = {n: np.array(c, np.int32 if n == "visits" else float) for n, c in columns.items()}
    users, items = np.array(users, np.int32), np.arange(count, dtype=np.int32)
    return Events(ids, ids, Ids(("",)), users, items, zeros, zeros.astype(np.int8), **columns)


def contents(visits):
    return [sorted(part.tolist()) for part in np.split(visits.events.items, visits.starts[1:-1])]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (log([0, 0, 0, 1], times=[0, 1800, 3601, 5]), [[0, 1], [3], [2]]),
        (log([0, 0, 0], times=[0, DAY, 0]), [[0, 2], [1]]),
        (log([0, 0, 0], times=[9, NAN, NAN]), [[1, 2], [0]]),
        (log([-1, -1], times=[1, 2]), [[0], [1]]),
        (log([0, 0, 0], times=[0, 9 * DAY, 1], visits=[0, 0, 1]), [[0, 1], [2]]),
        (log([0, 1], visits=[0, 0]), [[0], [1]]),
        (log([0, 0, 0], times=[0, 1, 2], visits=[0, -1, -1]), [[0], [1, 2]]),
    ],
    ids=["gap", "dates", "undated", "guests", "ids", "one id, two users", "some ids"],
)
def test_events_form_visits(events, expected):
    assert contents(Visits.of(events)) == expected


def test_signing_in_claims_the_whole_visit_and_each_guest_is_a_person():
    visits = Visits.of(log([-1, 2, -1, -1], visits=[0, 0, 1, 2], times=[0, 1, 2, 3]))
    assert contents(visits) == [[0, 1], [2], [3]]
    assert visits.people.tolist() == [2, 4, 5]


def test_steps_order_a_visit_and_ids_do_not():
    stepped = Visits.of(log([0] * 3, visits=[0] * 3, times=[0] * 3, steps=[3, 1, 2]))
    assert stepped.events.items.tolist() == [1, 2, 0]
    assert stepped.ordered_share() == 1
    at_once = Visits.of(log([0] * 400, visits=np.arange(400) // 2, times=[0] * 400))
    assert at_once.ordered_share() == 0
    assert 0.3 < np.mean(np.diff(at_once.events.items)[::2] > 0) < 0.7


@pytest.mark.parametrize("named", [True, False])
def test_the_order_of_the_rows_does_not_matter(named):
    events = rp.generate_log(users=50, guests=0.2, days=3).events
    events = events if named else replace(events, visits=None)
    shuffled = events.take(np.random.default_rng(0).permutation(len(events)))
    first, second = Visits.of(events), Visits.of(shuffled)
    assert np.array_equal(first.events.items, second.events.items)
    assert np.array_equal(first.people, second.people)
