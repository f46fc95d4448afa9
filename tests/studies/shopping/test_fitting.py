from dataclasses import replace

import numpy as np
import pytest
from reference.shops import BRIEF, shop, study

import recpilot as rp
from recpilot import read_ratings
from recpilot.data.csr import CSR
from recpilot.errors import InputError
from recpilot.report import shopping
from recpilot.shop import strips
from recpilot.shop.browsing import Browsing, real_visits
from recpilot.shop.core import dense_core
from recpilot.shop.goals import Habits
from recpilot.shop.options import Costs, Goal
from recpilot.shop.simulation import seeds
from recpilot.shop.store import with_strips
from recpilot.studies.shopping import fitting
from recpilot.studies.shopping.cohort import FOLLOWING, Cohort
from recpilot.studies.shopping.scenario import ShoppingSettings
from recpilot.studies.shopping.study import scenario_of


def view_log(folder, views=6, later_views=None, stay=0.8, seconds=30, on_page=0):
    """Generated visits to 4 categories of 3 list pages of 8 products, 20 visits a day."""
    rng, lines = np.random.default_rng(0), ["session_id,time,event,item"]
    for visit in range(2400):
        mean = later_views if later_views and visit >= 1800 else views
        category, page, time = rng.integers(4), rng.integers(3), 1.7e9 + 4320 * visit
        for _ in range(rng.geometric(1 / mean)):
            page = page if rng.random() < on_page else rng.integers(3)
            item = 24 * category + 8 * page + rng.integers(8)
            lines.append(f"s{visit},{time:.0f},view,p{item}")
            category = category if rng.random() < stay else (category + rng.integers(1, 4)) % 4
            time += seconds * rng.lognormal(0, 0.5)
    items = [f"p{n},c{n // 24},{n // 8 % 3 + 1}" for n in range(96)]
    (folder / "views.csv").write_text("\n".join(lines))
    (folder / "items.csv").write_text("\n".join(["item,category,page", *items]))
    return read_ratings(folder / "views.csv", items=folder / "items.csv")


@pytest.fixture(scope="module")
def scenario():
    core = dense_core(shop(users=500, implicit=True, density=0.4), fewest_users=500)
    return scenario_of(core, ShoppingSettings(evolution=BRIEF), (), seed=0)


def planted_trips(scenario, habits, trust=0):
    """Other trips than the fit's, by another half of the shoppers, in a store with a strip."""
    planted = replace(scenario, habits=habits, strips=(strips.BEST_UNOPENED,))
    cohort = Cohort(planted.with_settings(goals=(Goal(kind="scanning"),)), 1, 0)
    (shelves,), (table,) = cohort.stores()
    who = cohort.rows.repeat(10, axis=1)
    trip_seeds = seeds(np.random.default_rng(1), *who.shape)
    return cohort.simulator, with_strips(shelves, table), who, trip_seeds, FOLLOWING.trusting(trust)


@pytest.mark.parametrize(("matches", "restlessness"), [(2, 0.15), (4, 0.4), (6, 0.1)])
def test_planted_habits_are_recovered_within_a_tenth(scenario, matches, restlessness):
    simulator, *trips = planted_trips(scenario, Habits(matches, restlessness))
    pages, ratings = simulator.pages(*trips), scenario.core.ratings
    clock = np.random.default_rng(0).lognormal(np.log(44.3), 0.5, len(pages.columns)).cumsum()
    log = Browsing.of(CSR(pages.starts, pages.columns, clock), ratings.item_ids, ratings.catalog)
    fitted = fitting.with_habits(fitting.with_page_time(scenario, log), log)
    assert fitted.habits == pytest.approx((matches, restlessness), rel=0.1)
    assert fitted.settings.costs.review == pytest.approx(40, rel=0.1)


@pytest.mark.parametrize("trust", [0.05, 0.3, 0.7])
def test_planted_trust_is_recovered_from_a_log_of_clicks(scenario, trust, tmp_path):
    habits = Habits(3, 0.2)
    simulator, *trips = planted_trips(scenario, habits, trust)
    log, lines = simulator.run(*trips), ["user,arm,item,event,time"]
    for trip, (views, clicks) in enumerate(zip(log.views.flat, log.accepted.flat, strict=True)):
        for view in range(views):
            events = ["impression"] * 2 + ["click"] * int(view < clicks)
            lines += [
                f"u{trip},{'ab'[trip % 2]},i{n},{e},{1700000000 + 30 * view}"
                for n, e in enumerate(events)
            ]
    (tmp_path / "test.csv").write_text("\n".join(lines))
    fitted = replace(scenario, habits=habits).with_settings(goals=(Goal(kind="scanning"),))
    fitted = fitting.with_trust(fitted, fitting.read_click_rate(tmp_path / "test.csv"))
    assert fitted.trust == pytest.approx(trust, rel=0.1)


def test_a_live_test_without_impressions_is_refused(tmp_path):
    rows = [f"u{n},{'ab'[n % 2]},{n % 3}" for n in range(30)]
    (tmp_path / "test.csv").write_text("\n".join(["user,arm,clicks", *rows]))
    with pytest.raises(InputError, match="each impression"):
        fitting.read_click_rate(tmp_path / "test.csv")


def test_shoppers_who_seldom_click_save_little(tmp_path):
    rows = [f"u{n},{'ab'[n % 2]},x,impression,{1700000000 + n}" for n in range(200)]
    rows += [f"u{n},{'ab'[n % 2]},x,click,{1700000005 + n}" for n in range(2)]
    (tmp_path / "test.csv").write_text("\n".join(["user,arm,item,event,time", *rows]))
    (tmp_path / "shop.toml").write_text('[shopping]\nlive_test = "test.csv"\nsplits = 1')
    whole = rp.assess(shop(implicit=True), studies=["shopping"], config=tmp_path / "shop.toml")
    assert whole.run.settings["shopping"]["live_test"] == "test.csv"
    result = whole.shopping
    assert result.setup.trust == pytest.approx(0.01, rel=0.2)
    assert result.saving.high < 0.01
    assert all(row.accepted < 0.015 for row in result.strips)


def test_a_log_shows_its_planted_page_time_length_and_changes(tmp_path):
    real = real_visits(view_log(tmp_path, seconds=45).events)
    assert (real.earlier.visits, real.later.visits, round(real.later_days)) == (1800, 600, 30)
    assert real.earlier.page_seconds == pytest.approx(45, rel=0.1)
    assert real.earlier.median_views == 4
    assert 1 - real.earlier.within_category == pytest.approx(0.2, rel=0.1)


@pytest.mark.parametrize("dials", [{}, {"implicit": True}])
def test_ratings_and_lone_clicks_are_no_visits(dials):
    assert real_visits(shop(timed=True, **dials).events) is None


def test_the_list_page_is_a_rival_and_the_fitted_shoppers_pass_the_comparison(tmp_path):
    result = study(view_log(tmp_path, views=14, on_page=1), costs=Costs(review=7), users=200)
    by_id = {row.strip: row for row in result.strips}
    assert result.choice.rival_strip == "alike:page"
    assert result.saving.low <= 0 < by_id["co_occurrence"].over_no_strip.low
    assert (result.checks[0].code, result.checks[0].passed) == ("real_visits", True)
    assert result.setup.costs.review == 7
    titles = [getattr(block, "title", "") for block in shopping.section(result).blocks]
    assert "The simulated visits are like the later real ones" in titles


def test_shoppers_unlike_the_later_visits_get_no_verdict(tmp_path):
    result = study(view_log(tmp_path, views=4, later_views=12), users=100)
    assert (result.verdict, result.failed.code) == ("cannot_tell", "real_visits")
    assert "do not browse like the real ones" in result.reason


def test_eshop_2008s_later_weeks(real_data):
    folder = real_data("eshop-2008")
    visits = study(
        read_ratings(folder / "views.csv.gz", items=folder / "items.csv"), users=200
    ).visits
    assert abs(visits.simulated.median_views - visits.later.median_views) <= 1
    assert abs(visits.simulated.within_category - visits.later.within_category) <= 0.1
    assert visits.earlier.page_seconds is None
