"""What the study must say of real logs, read with no flags."""

from reference.verdicts import outcome

import recpilot as rp

QUICK = {"details": False, "test_visits": 500}


def assess(log):
    return rp.assess(log, studies=["placements"], placements=QUICK)


def test_a_wholesaler_gains_in_the_cart_and_not_at_home(real_data):
    log = rp.read_ratings(real_data("online-retail/orders.csv.xz"))
    spring = log.events.take(log.events.times < 1_304_000_000)  # to keep the test quick
    found = assess(log.with_log(spring)).placements
    assert (outcome(found.home), outcome(found.cart)) == ("no_gain", "helps")
    assert 0.1 < found.cart.gain.estimate < 0.4


def test_three_hours_of_views_settle_nothing(real_data):
    result = assess(rp.read_ratings(real_data("rees46-sample/events.csv.gz")))
    assert {outcome(found) for found in result.placements.tested().values()} == {"long_enough"}
    assert result.advice.decision == "collect"


def test_the_list_page_takes_much_of_the_gain_on_the_product_page(real_data, tmp_path):
    views, items = real_data("eshop-2008/views.csv.gz"), real_data("eshop-2008/items.csv")
    rows = [",".join(line.split(",")[:2]) for line in items.read_text().splitlines()]
    (tmp_path / "categories.csv").write_text("\n".join(rows))
    plain, paged = (
        assess(rp.read_ratings(views, catalog)).placements
        for catalog in (tmp_path / "categories.csv", items)
    )
    assert (paged.home.code, paged.product.verdict) == ("few_return", "helps")
    assert paged.product.gain.high < plain.product.gain.low


def test_stars_read_as_clicks_are_no_page_views(real_data):
    clicks = rp.read_ratings(real_data("movietweetings-100k/ratings.dat"), feedback="implicit")
    early = clicks.events.take(clicks.events.users < 2000)
    found = assess(clicks.with_log(early)).placements
    assert list(found.tested()) == ["home"]
    assert found.home.gain.low < found.home.target
