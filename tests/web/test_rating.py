"""The cards, as old pages and other tabs send them. test_history.py does so in real browsers."""

import re

import pytest
from pilot.harness import catalog_of

from recpilot.service import schema
from recpilot.web.site import short_key


@pytest.fixture
def pilot(start):
    return start(catalog=catalog_of(40))


@pytest.fixture
def person(pilot, people):
    return people(pilot)().join()


def stored(pilot):
    """{item: ratings in the order of the modes}, from the database."""
    ratings = {}
    for row in pilot.store.read(schema.ratings.select().order_by(schema.ratings.c.mode.desc())):
        ratings[row.item] = (*ratings.get(row.item, ()), row.rating)
    return ratings


def give(*values):
    return lambda _: values


FOUND = "/search?q=item+17"
REMOVE = {f"remove-{short_key('i17')}": "yes"}
UNSEEN = {f"unseen-{short_key('i17')}": "yes"}


def test_a_set_has_its_own_address(pilot, person):
    address, first = person.page.url, person.shown
    person.rate()
    assert person.page.url != address
    person.get(str(address))
    assert (person.shown, person.page.text.count(">Saved<")) == (first, 10)


def test_half_a_rating_comes_back_and_the_rest_is_saved(pilot, person):
    half, blank = person.shown[:2]
    page = person.rate(lambda item: {half: (4,), blank: ()}.get(item, (1, 2)))
    assert (page.url.path, person.shown, len(stored(pilot))) == ("/finish", [half, blank], 8)
    assert page.text.count('value="4" checked') == 1
    marked = re.findall(r"<legend>([^<]*) <strong>\(not rated", page.text)
    assert marked == ["For “a rainy evening”", "In general", "For “a rainy evening”"]
    assert person.rate(lambda item: (None, 5) if item == half else ()).url.path == "/rate"
    assert (stored(pilot)[half], blank in stored(pilot)) == ((4, 5), False)


def test_a_stray_tap_can_be_cleared_or_left_for_later(pilot, person):
    person.get(FOUND)
    assert person.rate(give(3), go="/me").url.path == "/finish"
    assert person.rate(give(), go="/me").url.path == "/me"
    assert "Finish 1 unsaved item" in person.get("/rate").text
    person.get("/finish")
    assert "unsaved" not in person.rate(give("")).text
    assert not stored(pilot)


@pytest.mark.parametrize(("again", "kept"), [({}, {"i17": (1, 2)}), (UNSEEN, {})])
def test_ratings_with_a_tick_are_asked_about_once(pilot, person, again, kept):
    person.get(FOUND)
    assert "You rated this and also ticked" in person.rate(give(1, 2), **UNSEEN).text
    assert not stored(pilot)
    assert person.rate(give(), **again).url.path == "/search"
    assert stored(pilot) == kept


@pytest.mark.parametrize("browse", ["sets", "search"])
def test_ones_own_ratings_can_be_changed_and_removed(database, start, people, browse):
    pilot = start(database, catalog_of(30), browse=browse)
    person = people(pilot)().join()
    person.get("/search?q=item")
    first, second, third, fourth = person.shown[:4]
    person.rate()
    person.get("/ratings")
    changes = {first: (None, 0), second: None, third: ("", "")}
    page = person.rate(lambda item: changes.get(item, ()), **{f"remove-{short_key(fourth)}": "y"})
    assert (page.url.path, person.shown[-1]) == ("/ratings", second)
    assert sorted(stored(pilot).values()) == [(5, 0), *[(5, 2)] * 6]
    assert len(pilot.live.current()) == 14
    person.rate(give(), **{f"unseen-{short_key(second)}": None})
    assert second not in person.shown


def test_an_untouched_card_is_no_answer(pilot, person):
    person.get(FOUND)
    person.rate(give(1, 1))
    older, half_touched = person.tab(FOUND), person.tab(FOUND)
    person.rate(give(6, 6))
    assert older.rate(give(), find="").url.path == "/search"
    assert stored(pilot) == {"i17": (6, 6)}
    half_touched.rate(give(3))
    assert stored(pilot) == {"i17": (3, 6)}


@pytest.mark.parametrize(("later", "kept"), [((6, 6), {"i17": (6, 6)}), (("", ""), {})])
def test_a_page_that_is_sent_again_says_only_what_is_new_on_it(pilot, person, later, kept):
    first = person.get(FOUND)
    person.rate(give(1, 1))
    person.rate(give(*later))
    for values in ((1, 1), ()):
        person.page = first
        person.rate(give(*values))
        assert stored(pilot) == kept
    person.page = first
    person.rate(give(2, 2))
    assert stored(pilot) == {"i17": (2, 2)}


@pytest.mark.parametrize("how", [UNSEEN, REMOVE])
def test_another_tab_cannot_delete_a_rating_that_it_did_not_show(pilot, person, how):
    other = person.tab(FOUND)
    person.get(FOUND)
    person.rate(give(6, 5))
    assert "older than these saved ratings" in other.rate(give(), **how).text
    assert stored(pilot) == {"i17": (6, 5)}
    other.rate(give(), **how)
    assert not stored(pilot)


def test_a_set_is_not_stored_under_a_purpose_changed_in_another_tab(pilot, person):
    person.tab("/purpose").post("/purpose", {"purpose": "a funeral"})
    page = person.rate()
    assert (page.text.count("before your purpose"), stored(pilot)) == (10, {})
    assert "For “a funeral”" in page.text
    person.rate(give())
    assert list(stored(pilot).values()) == [(5, 2)] * 10


@pytest.mark.parametrize("go", ["/recommendations", "/me", "https://elsewhere.example/"])
def test_a_tab_saves_the_page_and_stays_on_the_site(pilot, person, go):
    assert '<a class="link"' not in person.page.text
    page = person.rate(go=go)
    assert (page.url.host, page.url.path) == ("localhost", go if go[0] == "/" else "/rate")
    assert len(stored(pilot)) == 10


@pytest.mark.parametrize(
    ("field", "value"), [("item-{}", "i99"), ("rating-{}-{}", "7"), ("shown-{}", "{")]
)
def test_a_form_with_impossible_values_stores_nothing(pilot, person, field, value):
    name = field.format(short_key(person.shown[0]), short_key("scanning"))
    assert person.rate(**{name: value}).status_code == 422
    assert not stored(pilot)


@pytest.mark.parametrize(
    ("change", "saved"),
    [({"set_size": 4}, 10), ({"modes": [{"name": "problemistic"}, {"name": "x"}]}, 0)],
)
def test_a_page_left_open_over_a_restart_is_saved_whole_or_asked_about(
    start, people, person, change, saved
):
    again, cookies = start(**change), person.client.cookies
    person.client = people(again)().client
    person.client.cookies = cookies
    assert person.rate().url.path == ("/rate" if saved else "/finish")
    assert len(stored(again)) == saved
