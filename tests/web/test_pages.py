import csv
import io
import re
from dataclasses import replace

import pytest
from pilot.harness import catalog_of

from recpilot.data.building import build_ratings
from recpilot.data.catalog import Catalog
from recpilot.data.generating import generate
from recpilot.pilot.exports import export
from recpilot.pilot.participation import Participation
from recpilot.pilot.planning import Estimate, Need
from recpilot.pilot.reporting import Report
from recpilot.reading.ratings import read_ratings
from recpilot.service.loading import read_pilot
from recpilot.service.store import Answer, Rating


def visit_of(pilot, person):
    return Participation(pilot, pilot.store.find(person.link.rpartition("/")[2]))


def test_the_steps_come_in_order_and_survive_a_restart(database, start, people):
    pilot = start(database, catalog_of(40))
    person = people(pilot)()
    assert person.get("/rate").url.path == "/"
    assert person.post("/join").status_code == 422
    assert not pilot.store.participants()
    assert person.post("/join", {"consent": "yes"}).url.path == "/purpose"
    link = re.search(r'href="\S+(/return/\S+)"', person.page.text)[1]
    assert person.get("/rate").url.path == "/purpose"
    assert person.post("/purpose", {"purpose": " \0 "}).status_code == 422
    person.post("/purpose", {"purpose": "a party"})
    assert person.get("/recommendations").url.path == "/rate"
    first = person.shown
    person.rate(lambda item: None if item in first[:2] else (0, 6))
    second = person.shown
    assert len({*first, *second}) == 20

    again = start(database)
    back = people(again)()
    back.get(link)
    assert "<strong>8</strong> of the 10" in back.post(link).text
    assert back.shown == second
    assert "a party" in back.post("/purpose", {"purpose": "another"}).text
    back.rate()
    assert back.answer(1, 2, 3).status_code == 422
    assert back.answer(1, 2, 3, 7).status_code == 422
    assert back.answer(1, 2, 3, 4).url.path == "/thanks"
    back.get("/recommendations")
    assert back.answer(6, 2, 3, 0).url.path == "/thanks"
    assert sorted(answer[1:4] for answer in again.store.answers()) == [
        ("problemistic", 3, 0),
        ("scanning", 6, 2),
    ]
    assert len(read_pilot(database)) == 36


def test_half_a_rating_comes_back_and_the_rest_is_saved(start, people):
    pilot = start(catalog=catalog_of(40))
    person = people(pilot)().join()
    half, blank = person.shown[:2]
    page = person.rate(lambda item: {half: (4,), blank: ()}.get(item, (1, 2)))
    assert (page.status_code, person.shown) == (422, [half, blank])
    assert 'name="rating-0-0" value="4" checked' in page.text
    assert len(visit_of(pilot, person).rated) == 8
    assert "The 2 items below are not saved yet" in page.text
    marked = re.findall(r"<legend>([^<]*) <strong>\(not rated", page.text)
    assert marked == ["For “a rainy evening”", "In general", "For “a rainy evening”"]


@pytest.mark.parametrize(("again", "kept"), [({}, True), ({"unseen-0": "on"}, False)])
def test_ratings_with_a_tick_are_asked_about_once(start, people, again, kept):
    pilot = start(catalog=catalog_of(5))
    person = people(pilot)().join()
    fields = {"item-0": "i0", "rating-0-0": "1", "rating-0-1": "2"}
    page = person.post("/rate", fields | {"unseen-0": "on"})
    assert (page.status_code, page.text.count(" checked")) == (422, 2)
    assert 'name="asked-0"' in page.text
    assert person.post("/rate", fields | {"asked-0": "yes"} | again).status_code == 200
    visit = visit_of(pilot, person)
    assert ("i0" in visit.rated) == kept == (not pilot.store.unseen(visit.participant.person))


def test_a_tick_removes_saved_ratings_that_the_browser_sends_along(start, people):
    pilot = start(catalog=catalog_of(5))
    person = people(pilot)().join()
    fields = {"item-0": "i0", "rating-0-0": "1", "rating-0-1": "2"}
    person.post("/search", fields)
    assert person.post("/search", fields | {"unseen-0": "on"}).status_code == 200
    assert not visit_of(pilot, person).rated


@pytest.mark.parametrize(
    ("minimum", "items", "minutes"), [(10, 10, 10), (30, 30, 20), (99, 40, 25)]
)
def test_the_welcome_follows_the_minimum(start, people, minimum, items, minutes):
    text = people(start(catalog=catalog_of(40), minimum=minimum))().get("/").text
    assert f"at least {items} items" in text
    assert f"about {minutes} minutes" in text


def test_titles_link_to_web_addresses_only(database, start, people):
    links = [(n, f'https://kb.example/{n}?a="><b>') for n in range(20)]
    rows = [(n, f"Article {n}", "", []) for n in range(21)]
    start(database, Catalog.from_rows(rows, [*links, (20, "javascript:alert(1)")]))
    person = people(start(database))().join()
    pages = [person.page, person.rate(), person.get("/recommendations")]
    for page in (*pages, person.get("/search?q=article")):
        tags = re.findall(r'<a class="away" ([^>]*)>Article', page.text)
        assert len(tags) >= 9
        assert all(
            '&#34;&gt;&lt;b&gt;" target="_blank" rel="noopener noreferrer"' in t for t in tags
        )
    assert ">Article 20</h2>" in person.get("/search?q=article+20").text


@pytest.mark.parametrize("fault", [{"item-0": "i99"}, {"rating-0-0": "7"}, {"rating-0-0": "nan"}])
def test_a_form_with_impossible_values_stores_nothing(start, people, fault):
    pilot = start(catalog=catalog_of(5))
    fields = {"item-0": "i0", "rating-0-0": "1", "rating-0-1": "1"} | fault
    assert people(pilot)().join().post("/rate", fields).status_code == 422
    assert pilot.live.current() is None


def test_search_can_change_and_remove_a_rating(database, start, people):
    pilot = start(database, catalog_of(30))
    person = people(pilot)().join()
    person.get("/search?q=item+17")
    for values in ((1, 2), (3, 4), None, (5, 6), None):
        person.rate(lambda _, values=values: values, "/search?q=item+17")
        expected = (
            {"i17": dict(zip(("scanning", "problemistic"), values, strict=True))} if values else {}
        )
        assert visit_of(pilot, person).rated == expected
        assert export(pilot.store.engine, "ratings").count(b"i17") == 2 * len(expected)


def test_someone_who_knows_too_few_items_is_not_stuck(start, people):
    person = people(start(catalog=catalog_of(10)))().join()
    person.rate(lambda item: (5, 5) if item == "i0" else None)
    assert person.get("/recommendations").text.count('class="reason"') == 18


def test_lists_hold_catalogue_items_and_true_reasons(start, people):
    ratings = generate(users=100, items=80, density=0.4, modes=2, taste=0.7, scale=(0, 6))
    half = Catalog.from_rows((item, f"<{item}>", "", []) for item in ratings.item_ids.labels[::2])
    pilot = start(catalog=half, ratings=ratings)
    person = people(pilot)().join()
    liked = person.shown[:4]
    person.rate(lambda item: (6, 0) if item in liked else (1, 0))
    visit = visit_of(pilot, person)
    general, specific = visit.suggestions("scanning"), visit.suggestions("problemistic")
    assert len(general) == len(specific) == 10
    assert {s.item.id for s in general} <= set(half.ids) - set(visit.rated)
    named = set(re.findall("<(.*?)>", " ".join(s.reason for s in general)))
    assert set() < named <= set(liked)
    assert not any("liked" in s.reason for s in specific)


def test_the_split_is_random_blind_and_reported(start, people):
    ratings = generate(users=80, items=40, density=0.4, modes=2, taste=0.7, scale=(0, 6))
    pilot = start(ratings=ratings, split=True)
    visitor, pages = people(pilot), {"cf": [], "average": []}
    while min(map(len, pages.values())) < 5:
        person = visitor().join()
        person.rate(lambda item: (int(item[-1]) % 7, 5))
        visit = visit_of(pilot, person)
        arm = visit.participant.arm
        pages[arm].append(person.get("/recommendations").text)
        person.answer(*[4 * (arm == "cf") + len(pages[arm]) % 2] * 4)
        if arm == "average":
            general = ratings.take(ratings.modes == ratings.mode_ids.numbers["scanning"])
            means = {
                item: general.values[general.items == number].mean()
                for number, item in enumerate(ratings.item_ids)
                if item not in visit.rated
            }
            listed = [means[s.item.id] for s in visit.suggestions("scanning")]
            assert listed == sorted(means.values(), reverse=True)[:10]
    reasons = re.findall(r'class="reason">(\w+ \w+)', "".join(pages["cf"] + pages["average"]))
    assert set(reasons) <= {"People rate", "Chosen from"}
    assert {answer.source for answer in pilot.store.answers()} == {"cf", "item average"}
    dashboard = visitor().sign_in().page.text
    assert 3.5 < float(re.search(r"Difference</th><td>([\d.]+)", dashboard)[1]) < 4.5


def test_the_scale_and_modes_come_from_the_data_and_the_settings(start, people):
    ratings = build_ratings("uv", "ab", [0.5, 5])
    pilot = start(ratings=ratings, modes=[{"name": "work", "label": "For {purpose} {0}"}])
    person = people(pilot)().join("{x}")
    assert "For {x} {0}" in person.page.text
    person.rate(lambda _: (3.5,))
    assert visit_of(pilot, person).rated == {"a": {"work": 3.5}, "b": {"work": 3.5}}
    assert "nothing is left" in person.get("/recommendations").text


def test_text_stays_text_in_pages_and_exports(database, start, people, tmp_path):
    nasty = '=1+1"><script>{{7*7}}</script>'
    catalog = Catalog.from_rows((f"{nasty}\n%20{n}", nasty, nasty, [nasty]) for n in range(12))
    catalog = replace(catalog, links={catalog.ids[0]: f"https://kb.example/{nasty}"})
    pilot = start(database, catalog, texts={"title": nasty, "thanks": nasty})
    people(pilot)().join().rate()
    person = people(pilot)().join(nasty)
    pages = [person.page, person.rate(), person.get("/recommendations"), person.answer(1, 2, 3, 4)]
    pages += [person.get(f"/search?q={nasty[4:]}"), person.get("/me"), person.sign_in().page]
    for page in pages:
        assert page.status_code == 200
        assert "&lt;script&gt;{{7*7}}" in page.text
        assert "<script" not in page.text
    for name in ("participants", "items", "ratings"):
        content = person.get(f"/organizer/export/{name}.csv").content
        cells = [c for row in csv.reader(io.StringIO(content.decode("utf-8-sig"))) for c in row]
        assert any(cell.startswith(f"'{nasty}") for cell in cells)
        assert not any(cell.startswith("=") for cell in cells)
        assert person.link.rpartition("/")[2] not in content.decode()
        (tmp_path / f"{name}.csv").write_bytes(content)
    exported, stored = (
        read_ratings(tmp_path / "ratings.csv", tmp_path / "items.csv"),
        read_pilot(database),
    )
    assert (exported.item_ids, exported.mode_ids) == (stored.item_ids, stored.mode_ids)
    assert exported.values.tolist() == stored.values.tolist()
    assert exported.catalog == stored.catalog


def test_an_answer_is_filed_under_the_list_that_was_read(start, people):
    pilot = start(catalog=catalog_of(40))
    person = people(pilot)().join()
    person.rate()
    assert "too few people have rated" in person.get("/recommendations").text
    modes = pilot.settings.mode_names
    pilot.add_ratings([Rating("u", f"i{n}", mode, n % 7) for n in range(40) for mode in modes])
    pilot.live.refresh()  # while they read
    person.answer(1, 2, 3, 4)
    assert {answer.source for answer in pilot.store.answers()} == {"catalog"}
    person.get("/recommendations")
    person.answer(1, 2, 3, 4)
    assert {answer.source for answer in pilot.store.answers()} == {"cf"}


@pytest.mark.parametrize(
    ("change", "status", "saved"),
    [({"set_size": 4}, 200, 10), ({"modes": [{"name": "problemistic"}, {"name": "x"}]}, 403, 0)],
)
def test_a_page_left_open_over_a_restart_is_saved_whole_or_refused(
    start, people, change, status, saved
):
    person = people(start(catalog=catalog_of(40)))().join()
    again, cookies = start(**change), person.client.cookies
    person.client = people(again)().client
    person.client.cookies = cookies
    assert person.rate().status_code == status
    assert len(visit_of(again, person).rated) == saved


def test_a_withdrawal_takes_the_report_with_it(start, people):
    pilot = start(catalog=catalog_of(12))
    person, organizer = people(pilot)().join(), people(pilot)().sign_in()
    person.rate()
    pilot.report.result = Report("<p>with their ratings", "Build it.", [], 1, 20, 0)
    assert "with their ratings" in organizer.get("/organizer/report").text
    person.post("/withdraw", {"sure": "yes"})
    assert "Someone has withdrawn" in organizer.get("/organizer/report").text


def test_the_dashboard_counts_those_who_rated_a_catalogue_below_the_minimum(start, people):
    person = people(start(catalog=catalog_of(5)))().join()
    person.rate()
    assert "rated the minimum</dt><dd>1<" in person.sign_in().page.text


def test_an_assessment_says_when_it_is_out_of_date(start, people):
    pilot = start(catalog=catalog_of(12))
    people(pilot)().join().rate()
    organizer = people(pilot)().sign_in()
    pilot.report.result = Report("", "Build it.", [], 1, 20, 0)
    assert "out of date" not in organizer.get("/organizer/assessment").text
    people(pilot)().join().rate()
    text = organizer.get("/organizer/assessment").text
    assert text.index("There are now 40 by 2") < text.index("Build it.")


def test_table_3_has_the_participants_labels_and_a_finding(start, people):
    pilot = start(catalog=catalog_of(5))
    for person in "abcdefgh":
        modes = {"scanning": 2, "problemistic": 5}
        pilot.store.answer([Answer(person, mode, n, 3, "cf") for mode, n in modes.items()])
    text = " ".join(people(pilot)().sign_in().page.text.split())
    assert "<em>For “their purpose”</em> higher, 5.00 against 2.00" in text
    assert "Novelty:</strong> no clear difference" in text
    assert ">In general</th><td>2.00" in text


def test_the_estimate_explains_its_total(start, people):
    pilot = start(catalog=catalog_of(5))
    pilot.estimate.result = Estimate(150, 0.5, [Need(30, 400, 24_000)])
    text = people(pilot)().sign_in().get("/organizer/estimate").text
    assert text.index("24,000") < text.index("participants × items × 2 modes")
