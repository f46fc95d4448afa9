from dataclasses import replace

import pytest
from reference.shops import BRIEF, shop

import recpilot as rp
from recpilot.data.catalog import Catalog
from recpilot.report import ahn, shopping
from recpilot.report.blocks import Chart, Table, percent_range
from recpilot.report.outline import render
from recpilot.stats.intervals import Interval

HOSTILE = '"><script>alert(1)</script>'


def assess(ratings, protocol="default", **settings):
    settings = {"evolution": BRIEF.model_dump(), "splits": 1, "full": True, **settings}
    return rp.assess(ratings, studies=["shopping"], protocol=protocol, shopping=settings)


@pytest.fixture(scope="module")
def ratings():
    ratings = shop(users=120, items=60, density=0.4)
    rows = [(item, "", "", [HOSTILE]) for item in ratings.item_ids]
    return replace(ratings, catalog=Catalog.from_rows(rows))


def titles(result, words=shopping):
    blocks = words.section(result.shopping).blocks
    return [block.title for block in blocks if isinstance(block, Chart | Table)]


def test_the_page_shows_the_saving_and_a_replay_in_which_users_text_stays_text(ratings):
    result = assess(ratings, goals=[{"kind": "scanning", "searched": [HOSTILE]}])
    page, replay = render(result), result.shopping.replay
    assert percent_range(result.shopping.saving) in shopping.section(result.shopping).answer
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    steps = (*replay.with_strip, *replay.without_strip)
    assert page.count('<i class="shelf match"') + page.count('<i class="strip match"') == sum(
        step.match for step in steps
    )
    assert any("abandoned" in title for title in titles(result))


def test_the_paper_protocol_shows_ahns_figures_and_table(ratings):
    result = assess(ratings, "paper", goals=[{"categories": [HOSTILE], "count": 4}])
    names = [title.split(".")[0] for title in titles(result, ahn)]
    assert {
        "Figure 1",
        "Table 3",
        "Figure 2, upper",
        "Figure 2, lower",
        "Ahn's two questions",
    } <= set(names)
    assert "<script" not in render(result)


def test_a_sure_loss_is_called_one_and_the_target_is_drawn_over_the_rival(ratings):
    found = assess(ratings, full=False).shopping
    loss = Interval(estimate=-0.12, low=-0.16, high=-0.08)
    rows = [row.model_copy(update={"over_rival": loss, "accepted": 0.1}) for row in found.strips]
    goals = [goal.model_copy(update={"saving": loss}) for goal in found.goals]
    made = shopping.section(
        found.model_copy(update={"saving": loss, "strips": rows, "goals": goals})
    )
    assert "takes 12.0% (8.0% to 16.0%) more time than" in made.answer
    by_strip, by_goal = (block for block in made.blocks if isinstance(block, Chart))
    assert by_strip.title == "Every CF strip is slower than the best simple store"
    assert set(by_strip.series[0].y) == {loss}
    assert by_goal.title == "The strip loses time on scanning and problemistic goals"
