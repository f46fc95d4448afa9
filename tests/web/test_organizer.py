import csv
import io
from datetime import UTC, datetime

import openpyxl
import pytest
from pilot.harness import catalog_of, take_part

from recpilot.data.catalog import Catalog
from recpilot.pilot.planning import Estimate, Need
from recpilot.pilot.records import Answer
from recpilot.pilot.reporting import Report, fingerprint
from recpilot.service.loading import read_pilot
from recpilot.service.store import Rating
from recpilot.web.site import short_key


def words(page):
    return " ".join(page.text.split())


def give_report(pilot, **more):
    """As if the assessment had just run."""
    ratings = read_pilot(pilot.design().source)
    report = Report(
        page="<header><h1>With their ratings</h1></header>",
        results="{}",
        headline="Build it.",
        findings=[],
        people=len(ratings.user_ids),
        ratings=len(ratings),
        made_at=86_400,
        basis=fingerprint(ratings, pilot.design()),
        **more,
    )
    pilot.report.adopt(report)


def give_estimate(pilot):
    needs = [Need(items_each=30, participants=400, ratings=24_000)]
    pilot.estimate.adopt(
        Estimate(items=9, known_share=0.5, needs=needs, basis=pilot.design().basis)
    )


def test_a_closed_study_takes_nothing_new_and_lets_people_take_theirs_away(database, start, people):
    pilot = start(database, catalog_of(40))
    person, late = people(pilot)().join(), people(pilot)()
    person.rate()
    lists = person.tab("/recommendations")
    late.get("/")
    assert "The study is closed" in people(pilot)().sign_in().post("/organizer/close").text
    for page in (person.rate(), lists.answer(1, 2), late.post("/join", {"consent": "yes"})):
        assert "Nothing was saved: the study has closed" in page.text
    assert person.get("/rate").url.path == "/ratings"
    person.rate(lambda _: (), **{f"remove-{short_key(person.shown[0])}": "yes"})
    assert (len(read_pilot(database)), pilot.records.answers()) == (18, [])

    visitor = people(start(database))
    assert "This study has closed" in visitor().get("/").text
    visitor().sign_in().post("/organizer/reopen")
    assert visitor().join().rate().url.path == "/rate"


def test_the_planned_number_closes_it_to_newcomers(start, people):
    visitor = people(start(catalog=catalog_of(40)))
    organizer = visitor().sign_in()
    for wrong in ("0", "2.5", "many"):
        assert organizer.post("/organizer/plan", {"planned": wrong}).status_code == 422
    organizer.post("/organizer/plan", {"planned": "2"})
    visitor = people(start())
    first, second, slow = (visitor().join() for _ in range(3))
    first.rate()
    assert "Join the study" in visitor().get("/").text
    second.rate()
    assert "all the participants that it needs" in visitor().get("/").text
    assert "<strong>10</strong> items" in slow.rate().text
    organizer = visitor().sign_in()
    assert "The study is full" in organizer.page.text
    assert "The study is open" in organizer.post("/organizer/reopen").text


def test_results_survive_a_restart_and_the_report_no_withdrawal(database, start, people):
    pilot = start(database, catalog_of(12))
    person = take_part(pilot, {"i0": {"scanning": 1, "problemistic": 2}})
    give_report(pilot)
    give_estimate(pilot)
    organizer = people(pilot := start(database))().sign_in()
    assert "needs about 400 participants who rate 30" in organizer.page.text
    for path, text in (("report", "With their ratings"), ("estimate", "24,000")):
        assert text in organizer.get(f"/organizer/{path}").text
        assert "out of date" not in organizer.page.text
    pilot.withdraw(person)
    assert "Someone has withdrawn" in organizer.get("/organizer/report").text
    organizer = people(start(database, minimum=5))().sign_in()
    assert organizer.get("/organizer/report").url.path == "/organizer/assessment"
    assert "out of date" in organizer.get("/organizer/estimate").text


def test_a_changed_rating_marks_the_assessment_and_the_report(start, people):
    pilot = start(catalog=catalog_of(12))
    person, organizer = people(pilot)().join(), people(pilot)().sign_in()
    person.rate(lambda _: (5, 2))
    give_report(pilot)
    paths = "/organizer/assessment", "/organizer/report", "/organizer/report?download=1"
    for changed in (False, True):
        for path in paths:
            assert ("out of date" in organizer.get(path).text) == changed
            assert "1970-01-02 00:00 UTC" in organizer.page.text
        person.get("/ratings")
        person.rate(lambda item: (2, 5) if item == person.shown[0] else ())
    assert "report-1970-01-02.html" in organizer.page.headers["content-disposition"]
    assert organizer.get("/organizer/results.json").json() == {}
    people(pilot)().join().rate()
    assert "There are now 40 ratings by 2" in organizer.get(paths[0]).text


def test_an_answer_from_the_real_ratings_outweighs_the_estimate(start, people):
    pilot = start(catalog=catalog_of(12))
    organizer = people(pilot)().join().sign_in()
    organizer.tab("/rate").rate()
    give_estimate(pilot)
    for settled in (False, True):
        give_report(pilot, settled=settled)
        assert ("needs about 400" in organizer.get("/organizer").text) != settled
        assert ("already has an answer" in organizer.get("/organizer/estimate").text) == settled


def test_a_rerun_shows_its_progress_above_the_old_result(start, people):
    pilot = start(catalog=catalog_of(12))
    organizer = people(pilot)().sign_in()
    assert "no ratings yet" in organizer.post("/organizer/assessment").text
    people(pilot)().join().rate()
    assert "no ratings yet" not in organizer.get("/organizer/assessment").text
    give_report(pilot)
    pilot.report.running = True
    page = organizer.get("/organizer/assessment")
    assert page.text.index("<progress") < page.text.index("Build it.")
    assert page.headers["refresh"] == "3"
    assert "refresh" not in organizer.get("/organizer/assessment?still=1").headers


def test_the_empty_dashboard_gives_the_steps_and_warns_of_a_local_link(start, people):
    pilot = start(catalog=catalog_of(5))
    text = people(pilot)().sign_in().page.text
    assert "How to run the study" in text
    assert "works only on this machine" in text
    person = people(pilot, "http://pilot.example")().join()
    person.rate()
    text = person.sign_in().page.text
    assert "How to run" not in text
    assert "only on this machine" not in text
    assert "rated the minimum</dt><dd>1<" in text  # of a catalogue below the minimum


def judge(pilot, source, **scores):
    for _ in range(8):
        person = take_part(pilot)
        pilot.answer(person, "", [("", Answer(person, m, n, 3, source)) for m, n in scores.items()])


def test_table_3_has_the_participants_labels_and_a_finding(start, people):
    judge(pilot := start(catalog=catalog_of(5)), "cf", scanning=2, problemistic=5)
    text = words(people(pilot)().sign_in().page)
    assert "<em>For “their purpose”</em> higher, 5.00 against 2.00" in text
    assert "Novelty:</strong> no clear difference" in text
    assert ">In general</th><td>2.00" in text


@pytest.mark.parametrize(
    ("modes", "source", "why"),
    [(["a"], "cf", "has one mode"), (["a", "b"], "catalog", "nobody has judged a CF list")],
)
def test_answers_show_even_where_modes_cannot_be_compared(start, people, modes, source, why):
    judge(pilot := start(catalog=catalog_of(5), modes=[{"name": m} for m in modes]), source, a=2)
    text = words(people(pilot)().sign_in().page)
    assert "<td>8</td><td>2.00</td><td>3.00</td>" in text
    assert why in text


def test_signing_out_works_after_joining_in_another_tab(start, people):
    organizer = people(start(catalog=catalog_of(5)))().sign_in()
    organizer.tab("/").join()
    assert organizer.post("/organizer/sign-out").status_code == 200
    assert organizer.get("/organizer").url.path == "/organizer/sign-in"


def test_the_sign_in_says_where_the_password_is(start, people, monkeypatch):
    person = people(start(catalog=catalog_of(5)))()
    assert "the file that holds it" in person.get("/organizer").text
    monkeypatch.setenv("RECPILOT_ORGANIZER_PASSWORD", "from-the-environment")
    assert "RECPILOT_ORGANIZER_PASSWORD" in person.get("/organizer").text
    assert "file" not in person.page.text


def test_exports_open_as_a_spreadsheet(start, people):
    ids = ["007", "1-2", "=1+1", "{=1}", "12345678901234567890", "https://a.example", "Ünï"]
    pilot = start(catalog=Catalog.from_rows((item, item, "", []) for item in ids))
    pilot.add_ratings([Rating("007", item, "scanning", 2.5, 86_461) for item in ids])
    organizer = people(pilot)().join().sign_in()
    book = openpyxl.load_workbook(io.BytesIO(organizer.get("/organizer/export/study.xlsx").content))
    assert book.sheetnames == ["ratings", "items", "participants", "answers", "unseen"]
    when = datetime(1970, 1, 2, 0, 1, 1)
    assert list(book["ratings"].values)[1:] == [
        ("007", i, 2.5, "scanning", when) for i in sorted(ids)
    ]
    assert {cell.data_type for cell in book["ratings"]["B"]} == {"s"}

    def first_row(name):
        text = organizer.get(f"/organizer/export/{name}.csv").content.decode("utf-8-sig")
        return next(csv.DictReader(io.StringIO(text)))

    assert first_row("ratings")["timestamp"] == "1970-01-02 00:01:01"
    joined = datetime.fromisoformat(first_row("participants")["consented_at"] + "Z")
    assert abs((datetime.now(UTC) - joined).total_seconds()) < 600
