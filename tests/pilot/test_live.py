import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pilot.harness import catalog_of

from recpilot.data.generating import generate
from recpilot.service import live
from recpilot.service.changes import Change, cells_of, merged
from recpilot.service.store import Rating

keys = st.tuples(st.sampled_from("wxyz"), st.sampled_from("mn"))
cells = st.dictionaries(keys, st.tuples(st.integers(0, 6), st.integers(0, 9)))
changes = st.dictionaries(st.sampled_from("abcd"), st.builds(Change, cells, st.booleans()))


@given(st.lists(changes, min_size=1, max_size=4))
def test_merging_equals_plain_dictionaries(rounds):
    ratings, plain = None, {person: {} for person in "abcd"}
    for batch in rounds:
        for person, change in batch.items():
            plain[person] = ({} if change.whole else plain[person]) | change.cells
        assert {person: cells_of(ratings, person, batch.get(person)) for person in plain} == plain
        ratings = merged(ratings, batch, ["m", "n"], (0, 6))
        assert {person: cells_of(ratings, person, None) for person in plain} == plain
        assert list(ratings.user_ids if ratings else []) == [p for p in plain if plain[p]]


def test_a_rating_that_arrives_during_a_refresh_is_kept(start, monkeypatch):
    pilot, fit = start(catalog=catalog_of(5)), live.Models

    def interrupted(*arguments):
        pilot.add_ratings([Rating("u", "i1", "scanning", 2)])
        return fit(*arguments)

    pilot.add_ratings([Rating("u", "i0", "scanning", 1), Rating("v", "i0", "scanning", 1)])
    monkeypatch.setattr(live, "Models", interrupted)
    pilot.live.refresh()
    assert list(pilot.live.state.changes) == ["u"]
    assert set(pilot.live.state.cells("u")) == {("i0", "scanning"), ("i1", "scanning")}


def test_the_background_refresh_survives_a_failure(start, monkeypatch, caplog):
    pilot, fit = start(catalog=catalog_of(5), refresh_seconds=0.01), live.Models

    def fails_once(*_):
        monkeypatch.setattr(live, "Models", fit)
        raise MemoryError

    monkeypatch.setattr(live, "Models", fails_once)
    pilot.add_ratings([Rating("u", "i0", "scanning", 1)])
    deadline = time.monotonic() + 120
    while pilot.live.state.changes and time.monotonic() < deadline:
        time.sleep(0.01)
    assert len(pilot.live.state.ratings) == 1
    assert "A refresh failed" in caplog.text


@pytest.mark.parametrize("mode", ["scanning", None])
def test_stored_and_waiting_ratings_give_the_same_list(start, mode):
    pilot = start(ratings=generate(users=60, items=40, modes=2, density=0.3, timed=True))
    stored = pilot.ranker.recommend("user07", {}, mode, 10)
    pilot.live.add("user07", {})
    waiting = pilot.ranker.recommend("user07", {}, mode, 10)
    assert waiting[1:] == stored[1:]
    assert [e.item for e in waiting.entries] == [e.item for e in stored.entries]
    assert [e.score for e in waiting.entries] == pytest.approx([e.score for e in stored.entries])
