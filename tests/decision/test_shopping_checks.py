import pytest

from recpilot.decision.shopping import decide
from recpilot.report import shopping
from recpilot.report.reasons import worded
from recpilot.shop.browsing import Browsing
from recpilot.stats.intervals import Interval
from recpilot.studies.shopping.result import Setup, ShoppingFigures, VisitComparison

CLEAR, NONE, VAGUE = (
    Interval(estimate=middle, low=middle - half, high=middle + half)
    for middle, half in ((0.05, 0.01), (0, 0.005), (0.01, 0.04))
)
SHORT = Interval(estimate=0.005, low=-0.005, high=0.015)


def judged(saving, placebo=NONE, filled=None, control=None, **more):
    figures = ShoppingFigures.model_construct(
        target=0.01,
        saving=saving,
        placebo_saving=placebo,
        filled_saving=filled,
        control_saving=control,
        setup=Setup.model_construct(shoppers=100),
        product_views=0,
        rival_seconds=1,
        strip_seconds=1,
        shoppers=(),
        **more,
    )
    return worded(decide(figures), shopping)


@pytest.mark.parametrize(
    ("saving", "placebo", "filled", "control", "verdict", "failed", "reason"),
    [
        (CLEAR, NONE, CLEAR, None, "helps", None, None),
        (NONE, NONE, NONE, CLEAR, "no_gain", None, None),
        (CLEAR, CLEAR, CLEAR, None, "cannot_tell", "placebo", "random products"),
        (CLEAR, NONE, NONE, None, "cannot_tell", "filled_in", "would not settle"),
        (CLEAR, NONE, SHORT, None, "cannot_tell", "filled_in", "About 400 shoppers"),
        (NONE, NONE, CLEAR, CLEAR, "cannot_tell", "filled_in", "appears"),
        (NONE, NONE, NONE, NONE, "cannot_tell", "control", "too thin"),
        (NONE, NONE, NONE, None, "cannot_tell", "control", "too thin"),
        (VAGUE, NONE, NONE, CLEAR, "cannot_tell", "precision", "About 1,600 shoppers"),
    ],
)
def test_each_check_can_withhold_the_verdict(
    saving, placebo, filled, control, verdict, failed, reason
):
    result = judged(saving, placebo, filled, control)
    assert (result.verdict, result.failed and result.failed.code) == (verdict, failed)
    assert reason in result.reason if reason else result.reason is None


def test_a_failed_control_says_how_many_more_items_would_tell():
    assert "4 times the items" in judged(NONE, control=NONE, depth_needed=4).reason


@pytest.mark.parametrize(
    ("views", "within", "verdict"),
    [
        (5, 0.72, "helps"),
        (6, 0.81, "cannot_tell"),
        (4, 0.7, "cannot_tell"),
        (4, None, "cannot_tell"),
    ],
)
def test_a_saving_counts_only_if_the_visits_are_like_real_ones(views, within, verdict):
    later = Browsing.model_construct(median_views=4, within_category=0.81)
    simulated = Browsing.model_construct(median_views=views, within_category=within)
    result = judged(CLEAR, visits=VisitComparison.model_construct(later=later, simulated=simulated))
    assert result.verdict == verdict
    assert result.checks[0].passed == (verdict == "helps")
