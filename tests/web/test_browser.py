"""The paper's two flows in Chromium, with axe-core's accessibility check of each page.

RECPILOT_SCREENSHOTS=FOLDER keeps a picture of each.
"""

import os
import time
from pathlib import Path

import numpy as np
import pytest
from axe_playwright_python.base import AXE_SCRIPT
from pilot.harness import KEYS, hosted, program
from playwright.sync_api import expect, sync_playwright

from recpilot.data.catalog import Catalog
from recpilot.data.generating import generate
from recpilot.service.store import Rating

WIDTHS = {"desktop": 1200, "phone": 360}
TOPICS = ["trust", "search", "pricing", "teams", "privacy"]
MARKUP = '<img src="/planted"> & <b>more</b>'


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


class Tab:
    """It notes each request and complaint of the browser. No page may run a script of its own."""

    def __init__(self, browser, url, flow):
        self.url, self.flow, self.requests, self.complaints = url, flow, [], []
        self.page = browser.new_page()
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("console", lambda message: self.complaints.append(message.text))

    def at(self, heading, name):
        expect(self.page.locator("h1")).to_have_text(heading, timeout=60_000)
        self.look(name)

    def look(self, name):
        self.page.wait_for_load_state()
        for device, width in WIDTHS.items():
            self.page.set_viewport_size({"width": width, "height": 700})
            assert self.page.evaluate("document.documentElement.scrollWidth") <= width, name
            if folder := os.environ.get("RECPILOT_SCREENSHOTS"):
                path = Path(folder, f"{self.flow}-{name}-{device}.png")
                self.page.screenshot(path=path, full_page=True)
        self.page.evaluate(AXE_SCRIPT)
        found = self.page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
        faults = [(v["id"], node["html"]) for v in found["violations"] for node in v["nodes"]]
        assert not faults, name
        assert not self.page.locator("script").count()
        assert all(url.startswith(self.url) and "/planted" not in url for url in self.requests)
        assert not [text for text in self.complaints if "Content Security" in text]

    def press(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name).or_(
                self.page.get_by_role("link", name=name)
            ).first.click()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def choose(self, scope, *values):
        for scale, value in zip(scope.locator("fieldset").all(), values, strict=False):
            scale.get_by_label(str(value), exact=True).check()


def test_random_films_by_keyboard_then_the_organizers_pages(browser, start):
    world = generate(
        users=120, items=60, density=0.4, modes=2, mode_effect=1, taste=0.6, scale=(0, 6)
    )
    films = [(i, f"Generated film {n} ({1960 + n})", "", []) for n, i in enumerate(world.item_ids)]
    pilot = start(catalog=Catalog.from_rows(films), ratings=world)
    with hosted(pilot) as url:
        tab = Tab(browser, url, "films")
        page = tab.page
        page.goto(url)
        tab.at("Welcome", "welcome")
        tab.keys("Tab", "Tab", "Space", "Tab", "Enter")
        tab.at("Name your purpose", "purpose")
        link = page.locator(".address a").inner_text()
        tab.keys("Tab", "Enter", "Tab")  # through the skip link
        page.keyboard.type("a family evening\n")
        tab.at("Rate these items", "set")
        tab.keys("Tab", "Enter")
        for place in range(9):
            general, specific = ["ArrowRight"] * (1 + place % 6), ["ArrowRight"] * (6 - place % 6)
            tab.keys("Tab", *general, "Tab", *specific, "Tab")
        tab.keys("Tab", "Tab", "Tab", "Space")
        tab.look("set-filled")
        tab.keys("Tab", "Enter")
        expect(page.locator("#progress")).to_contain_text("9 of the 10")
        tab.choose(page.locator(".item").nth(0), 6, 5)
        tab.choose(page.locator(".item").nth(1), 4)
        tab.press("Save and continue")
        expect(page.get_by_role("alert")).to_contain_text("9 items below")
        expect(page.locator(".missing")).to_have_count(17)
        tab.look("set-unfinished")
        tab.press("Your ratings")
        tab.at("Your ratings", "ratings")
        tab.press("For you")
        tab.at("Your recommendations", "lists")
        expect(page.locator(".reason")).to_have_count(20)
        expect(page.get_by_text("Because you liked").first).to_be_visible()
        tab.choose(page, 5, 3, 4, 6)
        tab.press("Send my answers")
        tab.at("Thank you", "thanks")

        page.goto(f"{url}/organizer")
        tab.at("Organiser’s sign-in", "sign-in")
        page.get_by_label("Password").fill(KEYS.organizer_password)
        tab.press("Sign in")
        tab.at("Dashboard", "dashboard")
        expect(page.get_by_role("row", name="their purpose").last).to_contain_text("4.006.00")
        tab.press("Estimate")
        tab.at("How many participants?", "estimate-before")
        if os.environ.get("RECPILOT_SCREENSHOTS"):  # slow, and the scripted pilot covers it
            for name, run in (("Estimate", "Run the simulation"), ("Assessment", "Run the ass")):
                tab.press(name)
                tab.press(run)
                tab.press("Stop reloading")
                tab.look(f"{name.lower()}-running")
                while pilot.estimate.running or pilot.report.running:
                    time.sleep(0.5)
                tab.press("Look again")
                tab.look(name.lower())
            pilot.add_ratings([Rating("late", "item00", "scanning", 1)])
            tab.press("Read the full report")
            expect(page.locator("svg").first).to_be_attached()
            tab.look("report")
            page.go_back()
        tab.press("Assessment")
        tab.at("Assessment", "assessment-again")

        page.context.clear_cookies()
        page.goto(link)
        tab.at("Welcome back", "return")
        tab.press("Carry on")
        tab.press("Your data")
        tab.at("Your data", "me")
        expect(page.get_by_text("You have rated 10 items")).to_be_visible()
        page.get_by_label("Delete my data").check()
        tab.press("Withdraw")
        tab.at("You have withdrawn", "withdrawn")
        assert page.goto(link).status == 404
        tab.look("dead-link")


def test_searched_papers_from_an_empty_study(browser, start):
    rng = np.random.default_rng(0)
    sentence = (
        "This generated abstract reports a survey of {} in {} firms, and what follows from it. "
    )
    papers = [
        (
            f"10.1/{n} a",
            f"A generated study of {TOPICS[n % 5]}, part {n}" + (f" {MARKUP}" if n == 0 else ""),
            sentence.format(TOPICS[(n + 1) % 5], n + 2) * rng.integers(1, 7),
            [f"Journal {n % 4}"],
        )
        for n in range(80)
    ]
    pilot = start(
        catalog=Catalog.from_rows(papers),
        browse="search",
        minimum=3,
        scale={"low_label": "negligible", "high_label": "extraordinary"},
        texts={"title": "Papers for your research"},
    )
    with hosted(pilot) as url:
        tab = Tab(browser, url, "papers")
        page = tab.page
        page.goto(f"{url}/organizer")
        page.get_by_label("Password").fill(KEYS.organizer_password)
        tab.press("Sign in")
        tab.at("Dashboard", "empty-dashboard")
        page.goto(url)
        page.get_by_label("agree to take part").check()
        tab.press("Join the study")
        page.get_by_label("Which specific project").fill(f"thesis {MARKUP}")
        tab.press("Start rating")
        tab.at("Find items that you know", "search")
        page.get_by_role("searchbox").fill("TRUST")
        page.get_by_role("button", name="Search").last.click()
        expect(page.get_by_role("status")).to_contain_text("32 found")
        expect(page.locator(".item h2").filter(has_text="of trust")).to_have_count(10)
        for place in range(2):
            tab.choose(page.locator(".item").nth(place), 5, place)
        tab.look("found")
        tab.press("Save and see more")
        tab.choose(page.locator(".item").last, 2, 6)  # this one has the word in its abstract
        tab.press("Save and go back")
        expect(page.locator(".saved")).to_have_count(2)
        tab.choose(page.locator(".item").last, 1, 1)
        page.get_by_role("searchbox").fill("planted")
        tab.keys("Enter")  # a new search saves the page
        expect(page.locator(".progress")).to_contain_text("rated 4 items")
        expect(page.locator(".item h2")).to_contain_text(MARKUP)
        expect(page.locator("legend").last).to_have_text(f"For “thesis {MARKUP}”")
        tab.look("markup")
        tab.press("Get my recommendations")
        tab.at("Your recommendations", "lists")
        expect(page.get_by_text("too few people have rated")).to_have_count(10)
        tab.choose(page, 1, 2, 3, 4)
        tab.press("Send my answers")
        tab.at("Thank you", "thanks")
        pilot.set_closed(True)
        tab.press("Your ratings")
        tab.at("Your ratings", "closed")
        page.goto(f"{url}/notice?notice=closed")
        tab.at("That did not work", "notice")
        page.context.clear_cookies()
        page.goto(url)
        tab.at("Welcome", "closed-welcome")
