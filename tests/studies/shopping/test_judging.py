import pytest

from recpilot.stats.intervals import Interval
from recpilot.studies.shopping.judging import decide

CLEAR, NONE, VAGUE = (
    Interval(estimate=middle, low=middle - half, high=middle + half)
    for middle, half in ((0.05, 0.01), (0, 0.005), (0.01, 0.04))
)


@pytest.mark.parametrize(
    ("saving", "placebo", "filled", "detected", "verdict", "reason"),
    [
        (CLEAR, NONE, CLEAR, False, "helps", None),
        (NONE, NONE, NONE, True, "no_gain", None),
        (CLEAR, CLEAR, CLEAR, False, "cannot_tell", "random products"),
        (CLEAR, NONE, NONE, False, "cannot_tell", "falls short"),
        (NONE, NONE, CLEAR, True, "cannot_tell", "appears"),
        (NONE, NONE, NONE, False, "cannot_tell", "too thin"),
        (NONE, NONE, None, None, "cannot_tell", "no positive control"),
        (VAGUE, NONE, NONE, True, "cannot_tell", "About 1,600 shoppers"),
    ],
)
def test_each_check_can_withhold_the_verdict(saving, placebo, filled, detected, verdict, reason):
    found, why = decide(saving, placebo, 0.01, filled=filled, detected=detected, shoppers=100)
    assert found == verdict
    assert reason in why if reason else why is None
