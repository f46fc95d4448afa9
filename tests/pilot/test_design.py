"""Settings, sets, search, and the estimate before launch."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recpilot.data.generating import generate
from recpilot.errors import InputError
from recpilot.pilot import planning
from recpilot.pilot.browsing import draw_set
from recpilot.pilot.findings import overlap
from recpilot.service.settings import PilotSettings, Scale, read_settings


@given(
    st.integers(1, 40), st.sets(st.integers(0, 45)), st.sampled_from([0, 0.5, 1]), st.integers(0)
)
def test_a_set_is_full_new_and_led_by_the_next_anchors(count, done, share, seed):
    items, done = [str(n) for n in range(count)], set(map(str, done))
    left = [item for item in items if item not in done]
    chosen = draw_set(items, done, PilotSettings(anchor_share=share), np.random.default_rng(seed))
    assert len(set(chosen)) == len(chosen) == min(10, len(left))
    assert set(left[: int(10 * share)]) <= set(chosen) <= set(left)


def test_anchors_give_the_overlap_that_random_sets_lack():
    def sharing(share):
        settings, rng = PilotSettings(anchor_share=share), np.random.default_rng(0)
        return overlap(planning.simulated_pilot(490, 168, 10, settings, 0.5, rng)).sharing_two

    assert sharing(0) < 0.02
    assert sharing(0.5) > 0.5


@pytest.mark.parametrize(
    ("low", "high", "count", "second"),
    [(0, 6, 7, 1), (0.5, 5, 10, 1), (-10, 10, 11, -8), (0, 1, 2, 1), (-9.95, 9.42, 11, -8.013)],
)
def test_a_scale_gets_points_that_fit_a_form(low, high, count, second):
    points = list(Scale(low=low, high=high).points.values())
    assert (len(points), points[0], points[1], points[-1]) == (count, low, second, high)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("minimun = 3", "minimun"),
        ("minimum = ", "line 1|end of document"),
        ("[scale]\nlow = 7", "low must be below high"),
        ("[scale]\nstep = 4", "step must lead"),
        ('[[modes]]\nname = "a"\n[[modes]]\nname = "a"', "same name"),
    ],
)
def test_bad_settings_name_the_cause(tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text, "utf-8-sig")
    with pytest.raises(InputError, match=message):
        read_settings(tmp_path / "study.toml")


@pytest.mark.parametrize(("taste", "people"), [(0.8, 50), (0, None)])
def test_the_estimate_follows_the_planted_taste(monkeypatch, taste, people):
    monkeypatch.setattr(planning, "SIZES", (50,))
    monkeypatch.setitem(planning.TYPICAL_TASTE, "ratings", taste)
    needs = planning.estimate(30, PilotSettings(minimum=30), known_share=1).needs
    assert needs == [planning.Need(items_each=30, participants=people, ratings=people and 3000)]


def test_a_catalogue_too_small_to_test_is_refused():
    with pytest.raises(InputError, match="Add items"):
        planning.estimate(10, PilotSettings())


@pytest.mark.parametrize(
    ("minimum", "depths"), [(10, [10, 20, 40]), (30, [30, 40, 60]), (70, [70])]
)
def test_the_estimate_tries_the_minimum_and_the_advised_depth(monkeypatch, minimum, depths):
    monkeypatch.setattr(planning, "SIZES", ())
    needs = planning.estimate(150, PilotSettings(minimum=minimum)).needs
    assert [need.items_each for need in needs] == depths


@pytest.mark.parametrize(("loaded", "people"), [(60, 0), (5, 50)])
def test_the_estimate_counts_loaded_ratings(start, monkeypatch, loaded, people):
    monkeypatch.setattr(planning, "SIZES", (50,))
    monkeypatch.setattr(planning, "WORLDS", 2)
    monkeypatch.setitem(planning.TYPICAL_TASTE, "ratings", 0.8)
    pilot = start(ratings=generate(users=loaded, items=60, density=0.5), minimum=30)
    found = planning.estimate_study(pilot.design())
    assert found.needs[0].participants == people
    assert f"{30 * loaded:,} loaded ratings" in found.answer


def test_a_hopeless_minimum_gets_one_that_would_do():
    needs = [
        planning.Need(items_each=10, participants=None, ratings=None),
        planning.Need(items_each=20, participants=800, ratings=32_000),
    ]
    answer = planning.Estimate(items=150, known_share=0.5, needs=needs).answer
    assert "even with 3,200 participants who rate 10" in answer
    assert "“minimum = 20”, about 800" in answer
