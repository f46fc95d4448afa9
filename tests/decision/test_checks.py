from types import SimpleNamespace

import pytest

from recpilot.decision.checks import Check, Judged, claim, judge
from recpilot.frozen import Frozen
from recpilot.report.reasons import worded
from recpilot.stats.intervals import Interval
from recpilot.studies.study import Skipped


class Figures(Frozen):
    users: int


class Result(Judged, Figures):
    pass


class Nested(Frozen):
    home: Result
    cart: Skipped


def many(figures, claimed):
    return Check.of("many", figures.users >= 10, users=figures.users)


def even(figures, claimed):
    return Check.of("even", figures.users % 2 == 0) if claimed == "helps" else None


def judged(users, claimed):
    return judge(Result, Figures(users=users), claimed, [many, even])


@pytest.mark.parametrize(
    ("estimate", "low", "high", "claimed"),
    [
        (0.02, 0.001, 0.04, "helps"),
        (0.02, -0.001, 0.04, "cannot_tell"),
        (0.008, 0.004, 0.012, "cannot_tell"),
        (0.005, 0.001, 0.009, "no_gain"),
    ],
)
def test_what_an_interval_claims(estimate, low, high, claimed):
    assert claim(Interval(estimate=estimate, low=low, high=high), 0.01) == claimed


@pytest.mark.parametrize(
    ("users", "claimed", "verdict", "failed"),
    [
        (10, "helps", "helps", None),
        (11, "no_gain", "no_gain", None),
        (11, "helps", "cannot_tell", "even"),
        (3, "helps", "cannot_tell", "many"),
        (10, "cannot_tell", "cannot_tell", "conclusive"),
    ],
)
def test_the_first_failed_check_withholds_the_verdict(users, claimed, verdict, failed):
    result = judged(users, claimed)
    assert (result.verdict, result.failed and result.failed.code) == (verdict, failed)


def test_codes_are_worded_at_any_depth_and_need_no_sentence():
    found = Nested(home=judged(3, "helps"), cart=Skipped(code="no_orders"))
    words = SimpleNamespace(REASONS={"many": "Only {users}."}, HINTS={"no_orders": "Use --x."})
    said = worded(found, words)
    assert (said.home.reason, said.cart.hint) == ("Only 3.", "Use --x.")
    assert said.cart.skipped == "The data does not allow this study (no_orders)."
    assert worded(judged(11, "helps"), None).reason == "The check “even” failed."
