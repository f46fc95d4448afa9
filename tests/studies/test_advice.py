import pytest

from recpilot.studies.accuracy.result import AccuracyResult, Forecast
from recpilot.studies.advice import advise
from recpilot.studies.evidence import Needs
from recpilot.studies.shopping.result import ShoppingResult
from recpilot.studies.study_result import Skipped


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
    advice = advise(tested if accuracy else skipped, store if shopping else skipped)
    assert advice.decision == decision
    assert words in advice.headline + advice.next_step
