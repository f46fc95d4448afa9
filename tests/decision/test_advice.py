import pytest

from recpilot.decision.accuracy import AccuracyResult
from recpilot.decision.advice import advise
from recpilot.decision.results import Result
from recpilot.decision.shopping import ShoppingResult
from recpilot.report.advice import worded_advice
from recpilot.studies.accuracy.study import Forecast
from recpilot.studies.controls import Needs
from recpilot.studies.study import Skipped


@pytest.mark.parametrize(
    ("accuracy", "reached", "shopping", "decision", "words"),
    [
        ("helps", None, "helps", "build", "live test"),
        ("helps", None, "no_gain", "personal_lists", "sorted shelves"),
        ("helps", None, "cannot_tell", "personal_lists", "unknown"),
        ("helps", None, None, "personal_lists", "unknown"),
        ("no_gain", 4321, "helps", "strip_only", "a clever strip"),
        (None, None, "helps", "strip_only", "a clever strip"),
        ("no_gain", 4321, "no_gain", "wait", "4,300 users"),
        ("cannot_tell", 4321, None, "wait", "4,300 users"),
        ("no_gain", None, "cannot_tell", "do_not_build", "most popular"),
        ("cannot_tell", None, "no_gain", "collect", "7,000 users"),
        (None, None, None, "collect", "too few"),
    ],
)
def test_the_first_rule_that_fits_decides(accuracy, reached, shopping, decision, words):
    skipped = Skipped(skipped="too few")
    tested = AccuracyResult.model_construct(
        verdict=accuracy,
        baseline="popularity",
        lists=None,
        model="item kNN",
        forecast=Forecast.model_construct(reaches_target_at=reached),
        needs=Needs(users=7000, basis="interval"),
    )
    store = ShoppingResult.model_construct(
        verdict=shopping, rival="sorted shelves", strip="a clever strip"
    )
    result = Result.model_construct(
        accuracy=tested if accuracy else skipped, shopping=store if shopping else skipped
    )
    advice = worded_advice(advise(result), result)
    assert advice.decision == decision
    assert words in advice.headline + advice.next_step
