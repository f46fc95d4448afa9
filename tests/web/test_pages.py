import csv
import io
import re
from dataclasses import replace

import pytest
from pilot.harness import catalog_of

from recpilot.data.building import build_ratings
from recpilot.data.catalog import Catalog
from recpilot.data.generating import generate
from recpilot.pilot.participation import Participation
from recpilot.reading.ratings import read_ratings
from recpilot.service.loading import read_pilot
from recpilot.service.store import Rating


def visit_of(pilot, person):
    return Participation(pilot, pilot.records.find(person.link.rpartition("/")[2]))


def test_the_steps_come_in_order_and_survive_a_restart(database, start, people):
    pilot = start(database, catalog_of(40))
    person = people(pilot)()
    assert person.get("/rate").url.path == "/"
    assert person.post("/join").status_code == 422
    assert not pilot.records.participants()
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
    back.get("/rate")
    back.rate()
    back.get("/recommendations")
    assert back.answer(1).status_code == 422
    assert back.answer(1, 7).status_code == 422
    assert back.answer(1, 2).url.path == "/thanks"
    back.get("/recommendations")
    assert back.answer(6, 0).url.path == "/thanks"
    assert [answer[1:4] for answer in again.records.answers()] == [("scanning", 6, 0)]
    assert len(read_pilot(database)) == 36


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


def test_someone_who_knows_too_few_items_is_not_stuck(start, people):
    person = people(start(catalog=catalog_of(10)))().join()
    person.rate(lambda item: (5, 5) if item == "i0" else None)
    assert person.get("/recommendations").text.count('class="reason"') == 9


def test_lists_hold_catalogue_items_and_true_reasons(start, people):
    ratings = generate(users=100, items=80, density=0.4, modes=2, taste=0.7, scale=(0, 6))
    half = Catalog.from_rows((item, f"<{item}>", "", []) for item in ratings.item_ids.labels[::2])
    pilot = start(catalog=half, ratings=ratings)
    person = people(pilot)().join()
    liked = person.shown[:4]
    person.rate(lambda item: (6, 0) if item in liked else (1, 0))
    visit = visit_of(pilot, person)
    general, specific = (found.suggestions for found in visit.lists(newest=True))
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
            listed = [means[s.item.id] for s in visit.lists(newest=True)[0].suggestions]
            assert listed == sorted(means.values(), reverse=True)[:10]
    reasons = re.findall(r'class="reason">(\w+ \w+)', "".join(pages["cf"] + pages["average"]))
    assert set(reasons) <= {"People rate", "Chosen from"}
    assert "item average" not in "".join(pages["average"])
    assert {answer.source for answer in pilot.records.answers()} == {"cf", "item average"}
    dashboard = visitor().sign_in().page.text
    assert 3.5 < float(re.search(r"Difference</th><td>([\d.]+)", dashboard)[1]) < 4.5


def test_the_scale_and_modes_come_from_the_data_and_the_settings(start, people):
    ratings = build_ratings("uv", "ab", [0.5, 5])
    pilot = start(ratings=ratings, modes=[{"name": "work", "label": "For {purpose} {0}"}])
    person = people(pilot)().join("{x}")
    assert "For {x} {0}" in person.page.text
    person.rate(lambda _: (3.5,))
    assert visit_of(pilot, person).rated == {"a": {"work": 3.5}, "b": {"work": 3.5}}
    assert "nothing new is left" in person.get("/recommendations").text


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
    assert {answer.source for answer in pilot.records.answers()} == {"catalog"}
    person.get("/recommendations?new=1")
    person.answer(1, 2, 3, 4)
    assert {answer.source for answer in pilot.records.answers()} == {"cf"}


def test_an_answered_questionnaire_reopens_as_it_was_left(start, people):
    pilot = start(ratings=generate(users=60, items=60, density=0.5, modes=2, scale=(0, 6)))
    person = people(pilot)().join()
    person.rate()
    assert person.get("/thanks").url.path == "/recommendations"
    judged = re.findall("<h3>.*", person.page.text)
    older = person.tab("/recommendations")
    assert "replaced" not in person.answer(1, 2, 3, 4).text
    person.get("/rate")
    person.rate(lambda item: (0, 6))

    text = person.get("/recommendations").text
    assert re.findall("<h3>.*", text) == judged
    assert re.findall(r'value="(\d)" checked', text) == ["1", "2", "3", "4"]
    stored = pilot.records.answers()
    person.answer()
    older.answer(go="/me")
    assert pilot.records.answers() == stored

    text = person.get("/recommendations?new=1").text
    assert "You gave an earlier list 1 and 2" in text
    assert " checked" not in text
    assert "have replaced your earlier ones" in person.answer(6, 6, go="/me").text
    assert {a.mode: a.scores for a in pilot.records.answers()} == {
        "scanning": "6 6",
        "problemistic": "3 4",
    }


def test_the_same_fallback_list_is_judged_once(start, people):
    pilot = start(catalog=catalog_of(40))
    person = people(pilot)().join()
    person.rate()
    for _ in range(2):
        assert person.get("/recommendations").text.count("How good is this list") == 1
        assert person.answer(1, 2).url.path == "/thanks"
    assert [a[1:5] for a in pilot.records.answers()] == [("scanning", 1, 2, "catalog")]


@pytest.mark.parametrize("others", [0, 40])
def test_someone_who_has_rated_everything_gets_a_questionnaire(start, people, others):
    ratings = others and generate(users=others, items=10, density=0.9, modes=2, scale=(0, 6))
    pilot = start(ratings=ratings) if others else start(catalog=catalog_of(10))
    person = people(pilot)().join()
    person.rate()
    assert person.get("/recommendations").text.count("<h3>") >= 5
    assert person.answer(1, 2, 3, 4).url.path == "/thanks"
    assert {answer.source for answer in pilot.records.answers()} == {"rated"}


def test_a_double_click_makes_one_participant_and_the_next_person_another(start, people):
    pilot = start(catalog=catalog_of(12))
    person = people(pilot)()
    welcome, cookies = person.get("/"), dict(person.client.cookies)
    for _ in range(2):
        person.page, person.client.cookies = welcome, cookies
        assert person.post("/join", {"consent": "yes"}).url.path == "/purpose"
    assert len(pilot.records.participants()) == 1
    person.post("/leave")
    person.page = welcome
    person.post("/join", {"consent": "yes"})
    assert len(pilot.records.participants()) == 2


def test_a_withdrawal_is_confirmed_twice_but_never_falsely(start, people):
    pilot = start(catalog=catalog_of(12))
    person = people(pilot)().join()
    left_open = person.tab("/me")
    person.post("/leave")
    assert "Nothing was changed" in left_open.post("/withdraw", {"sure": "yes"}).text
    page = person.join().get("/me")
    for _ in range(2):
        person.page = page
        assert "You have withdrawn" in person.post("/withdraw", {"sure": "yes"}).text
    assert len(pilot.records.participants()) == 1
