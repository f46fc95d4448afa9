"""Back, two tabs and double clicks, in real browsers. RECPILOT_WALK=N makes the walk N steps."""

import os
import random
from collections import Counter
from contextlib import closing

import pytest
from pilot.harness import KEYS, catalog_of, hosted
from web.browsers import launched

from recpilot.pilot.study import open_pilot
from recpilot.service import schema
from recpilot.service.settings import PilotSettings
from recpilot.web.site import short_key

MODES = "scanning", "problemistic"
SAVE = "#answers > button, #answers > .row > button"
FOUND = "/search?q=item+11"
ACTIONS = {"rate": 9, "delete": 2, "submit": 1, "open": 2, "back": 4, "forward": 1, "reload": 1}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    settings = PilotSettings(minimum=2, set_size=2, limits={"pages_per_minute": 100_000})
    database = str(tmp_path_factory.mktemp("study") / "study.db")
    with closing(open_pilot(database, settings, catalog_of(12))) as pilot, hosted(pilot) as url:
        yield pilot, url


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tabs(request, site, tmp_path_factory):
    with launched(request.param, tmp_path_factory.mktemp("profile")) as new_tab:
        yield new_tab(site[1]), new_tab(site[1])


@pytest.fixture
def pilot(site):
    """With nobody in it."""
    for participant in site[0].records.participants():
        site[0].withdraw(participant.person)
    return site[0]


@pytest.fixture
def tab(tabs, pilot):
    tabs[0].goto("/").click("[name=consent]")
    tabs[0].press("form button")
    name_purpose(tabs[0], "a party")
    return tabs[0]


def name_purpose(tab, text):
    tab.fill("#purpose", text)
    tab.press("main form button")


def stored(pilot):
    rows = {(row.item, row.mode): row.rating for row in pilot.store.read(schema.ratings.select())}
    return {item: tuple(rows[item, mode] for mode in MODES) for item, _ in rows}


def shown(tab):
    return tab.all("[name^=item-]", "value")


def chosen(tab, item=None):
    return tab.all(f".points [name^=rating-{short_key(item) if item else ''}]:checked", "value")


def tap(tab, item, *values):
    for mode, value in zip(MODES, values, strict=False):
        tab.click(f"[name=rating-{short_key(item)}-{short_key(mode)}][value='{value}']")


def keep_out_of_cache(tab):
    """A page that holds a lock is not kept for Back."""
    tab.js("void navigator.locks.request('page', {mode: 'shared'}, () => new Promise(() => {}))")


def test_back_returns_to_the_same_set_and_a_tab_saves(tab, pilot):
    first = shown(tab)
    tap(tab, first[0], 1, 2)
    tap(tab, first[1], 3)
    tab.press(SAVE)
    assert (tab.path, shown(tab)) == ("/finish", first[1:])
    tap(tab, first[1], 3, 4)
    tab.press(SAVE)
    second = shown(tab)
    for page in (first[1:], first):  # through the corrected mistake
        tab.go(-1)
        assert shown(tab) == page
    tab.press(SAVE)
    given = {first[0]: (1, 2), first[1]: (3, 4)}
    assert (stored(pilot), shown(tab), chosen(tab)) == (given, second, [])

    tap(tab, second[0], 5, 6)
    tap(tab, second[1], 2)  # a stray tap
    tap(tab, second[1], "")
    tab.press(".progress .button")
    assert (tab.path, stored(pilot)) == ("/recommendations", given | {second[0]: (5, 6)})
    for question in ("relevance", "novelty"):
        tab.click(f"[name^={question}][value='4']")
    tab.press(SAVE, [60])
    assert tab.path == "/thanks"
    tab.go(-1)
    assert tab.all(":checked", "value") == ["4", "4"]


@pytest.mark.parametrize("cached", [True, False])
def test_older_pages_and_tabs_undo_nothing(tab, tabs, pilot, cached):
    """Back shows a page as it was left, or loads it anew and may fill in the old choices."""
    other = tabs[1].goto(FOUND)
    tab.goto(FOUND)
    for value, query in ((3, "11"), (1, "11 item"), (6, "11")):  # Firefox merges equal addresses
        if not cached:
            keep_out_of_cache(tab)
        tap(tab, "i11", value, value)
        tab.fill("#q", query)
        tab.press(SAVE)
    tab.go(-2)
    tab.press(".search button")
    assert (stored(pilot), chosen(tab)) == ({"i11": (6, 6)}, ["6", "6"])

    other.click("[name^=unseen-]")
    other.press(SAVE)
    assert "older than these saved ratings" in other.text
    assert stored(pilot) == {"i11": (6, 6)}


def test_a_purpose_changed_in_another_tab(tab, tabs, pilot):
    tap(tab, shown(tab)[0], 1, 2)
    name_purpose(tabs[1].goto("/purpose"), "a funeral")
    tab.press(SAVE)
    assert (stored(pilot), "For “a funeral”" in tab.text) == ({}, True)


@pytest.mark.parametrize("pause", [0, 40])
def test_double_clicks_on_join_and_withdraw(tabs, pilot, pause):
    tab = tabs[0].goto("/")
    tab.click("[name=consent]")
    tab.press("form button", [pause])
    assert (tab.path in ("/purpose", "/rate"), len(pilot.records.participants())) == (True, 1)
    tab.goto("/me").click("[name=sure]")
    tab.press(".danger", [pause])
    assert ("You have withdrawn" in tab.text, pilot.records.participants()) == (True, [])


def test_the_organizer_signs_out_after_joining_in_another_tab(tabs, pilot):
    organizer, other = tabs[1].goto("/organizer"), tabs[0].goto("/")
    organizer.fill("#password", KEYS.organizer_password)
    organizer.press("main button")
    other.click("[name=consent]")
    other.press("form button")
    organizer.press("nav button")
    assert organizer.path == organizer.goto("/organizer").path == "/organizer/sign-in"


def test_a_random_walk_leaves_only_what_was_last_given(tab, tabs, pilot):
    rng, given, done = random.Random(int(os.environ.get("RECPILOT_SEED", 0))), {}, Counter()
    pages = ["/rate", FOUND, FOUND, "/search?q=item+1", "/ratings"]
    behind, ahead = [0, 0], [0, 0]  # pages of the walk in each tab's history
    for each in tabs:
        each.goto(FOUND)

    def submit(tab):
        buttons = [
            SAVE,
            SAVE,
            "nav [value='/ratings']",
            *[".search button"] * (tab.path == "/search"),
        ]
        button = rng.choice(buttons if shown(tab) else buttons[2:])
        # The second click must not land on the next page, where it would be a new answer.
        tab.press(button, [0] * (button != SAVE and rng.random() < 0.4))

    which, action = 0, "open"
    for _ in range(int(os.environ.get("RECPILOT_WALK", 20))):
        if action in ("back", "forward") and rng.random() < 0.7:
            action = "submit"  # an old page is dangerous only when it is sent
        else:
            which = (which + (rng.random() < 0.2)) % 2
            action = rng.choices(list(ACTIONS), list(ACTIONS.values()))[0]
        tab = tabs[which]
        if rng.random() < 0.3:
            keep_out_of_cache(tab)
        items = shown(tab)
        if action in ("back", "forward", "reload"):
            steps = {"back": -min(behind[which], rng.randint(1, 3)), "reload": 0}.get(action, 1)
            tab.go(steps := min(steps, ahead[which]))
            behind[which], ahead[which] = behind[which] + steps, ahead[which] - steps
        else:
            address, item, values = tab.js("location.href"), None, None
            if action in ("rate", "delete") and items:
                key = short_key(item := rng.choice(items))
                ticked = f".tick [name$='{key}']:checked"
                if tab.all(ticked):
                    tab.click(ticked)
                    action = "rate"
                if action == "rate":
                    new = sorted(set(range(7)) - set(map(int, chosen(tab, item))))
                    tap(tab, item, *(values := (rng.choice(new), rng.choice(new))))
                else:
                    tab.click(f"[name={rng.choice(tab.all(f'.tick [name$={key!r}]', 'name'))}]")
            if action == "open":
                tab.goto(rng.choice(pages))
            else:
                submit(tab)
            # A page that leads to its own address may take its own place in the history.
            behind[which] = min(behind[which] + (tab.js("location.href") != address), 20)
            ahead[which] = 0
            if item and tab.path == "/finish" and tab.all(f".item:has(#title-{key}) .fault"):
                action = "asked"
            elif item:
                given = {i: v for i, v in (given | {item: values}).items() if v}
        done[action] += 1
        assert stored(pilot) == given, action
    print(dict(done))
    assert done["rate"] > done["asked"]
