"""The paper's two flows in Chromium. RECPILOT_SCREENSHOTS=FOLDER keeps a picture of each page."""

import os
from pathlib import Path

import numpy as np
import pytest
from pilot.harness import KEYS, program, served
from playwright.sync_api import expect, sync_playwright

from recpilot.data.exporting import csv_text
from recpilot.data.generating import generate

WIDTHS = {"phone": 360, "desktop": 1200}
TOPICS = ["trust", "search", "pricing", "teams", "privacy"]
MARKUP = '<img src="/planted"> & <b>more</b>'


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


class Tab:
    """A page with JavaScript off, which notes each request and each complaint of the browser."""

    def __init__(self, browser, url, flow):
        self.url, self.flow, self.requests, self.complaints = url, flow, [], []
        self.page = browser.new_context(java_script_enabled=False).new_page()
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


def test_random_films_by_keyboard_then_the_organizers_pages(browser, tmp_path):
    world = generate(
        users=120, items=60, density=0.4, modes=2, mode_effect=1, taste=0.6, scale=(0, 6)
    )
    columns = zip(world.users, world.items, world.modes, world.values, strict=True)
    rows = [(f"u{u}", world.item_ids[i], world.mode_ids[m], value) for u, i, m, value in columns]
    (tmp_path / "r.csv").write_text(csv_text(["user", "item", "mode", "rating"], rows))
    films = [(item, f"Generated film {n} ({1960 + n})") for n, item in enumerate(world.item_ids)]
    (tmp_path / "i.csv").write_text(csv_text(["item", "title"], films))
    with served(tmp_path, "--items", "i.csv", "--ratings", "r.csv") as server:
        tab = Tab(browser, server.url, "films")
        page = tab.page
        page.goto(server.url)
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
        expect(page.get_by_role("alert")).to_contain_text("not saved yet")
        expect(page.locator(".missing")).to_have_count(17)
        tab.look("set-unfinished")
        tab.press("Get my recommendations")
        tab.at("Your recommendations", "lists")
        expect(page.locator(".reason")).to_have_count(20)
        expect(page.get_by_text("Because you liked").first).to_be_visible()
        tab.choose(page, 5, 3, 4, 6)
        tab.press("Send my answers")
        tab.at("Thank you", "thanks")

        page.goto(f"{server.url}/organizer")
        tab.at("Organiser’s sign-in", "sign-in")
        page.get_by_label("Password").fill(KEYS.organizer_password)
        tab.press("Sign in")
        tab.at("Dashboard", "dashboard")
        expect(page.get_by_role("row", name="their purpose")).to_contain_text("4.006.00")
        tab.press("Estimate")
        tab.at("How many participants?", "estimate")
        tab.press("Assessment")
        tab.at("Assessment", "assessment-before")
        if os.environ.get("RECPILOT_SCREENSHOTS"):  # slow, and the scripted pilot covers it
            tab.press("Run the assessment")
            expect(page.get_by_role("link", name="Read the full report")).to_be_visible(
                timeout=180_000
            )
            tab.look("assessment")
            tab.press("Read the full report")
            expect(page.locator("svg").first).to_be_attached()
            tab.look("report")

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


def test_searched_papers_from_an_empty_study(browser, tmp_path):
    rng = np.random.default_rng(0)
    sentence = (
        "This generated abstract reports a survey of {} in {} firms, and what follows from it. "
    )
    papers = [
        (
            f"10.1/{n} a",
            f"A generated study of {TOPICS[n % 5]}, part {n}" + (f" {MARKUP}" if n == 0 else ""),
            sentence.format(TOPICS[(n + 1) % 5], n + 2) * rng.integers(1, 7),
            f"Journal {n % 4}",
        )
        for n in range(80)
    ]
    (tmp_path / "i.csv").write_text(csv_text(["item", "title", "abstract", "category"], papers))
    (tmp_path / "s.toml").write_text(
        'browse = "search"\nminimum = 3\n[scale]\nlow_label = "negligible"\n'
        'high_label = "extraordinary"\n[texts]\ntitle = "Papers for your research"'
    )
    with served(tmp_path, "--items", "i.csv", "--config", "s.toml") as server:
        tab = Tab(browser, server.url, "papers")
        page = tab.page
        page.goto(server.url)
        page.get_by_label("agree to take part").check()
        tab.press("Join the study")
        page.get_by_label("Which specific project").fill(f"thesis {MARKUP}")
        tab.press("Start rating")
        tab.at("Find items that you know", "search")
        page.get_by_role("searchbox").fill("TRUST")
        page.get_by_role("button", name="Search").click()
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
        tab.look("markup")
        tab.press("Get my recommendations")
        tab.at("Your recommendations", "lists")
        expect(page.locator("h2").last).to_have_text(f"For “thesis {MARKUP}”")
        expect(page.get_by_text("too few people have rated")).to_have_count(20)
        tab.choose(page, 1, 2, 3, 4)
        tab.press("Send my answers")
        tab.at("Thank you", "thanks")
