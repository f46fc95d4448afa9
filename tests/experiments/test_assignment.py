from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from recpilot.data.ids import UNKNOWN
from recpilot.experiments.assignment import arm_of, team_draft

rankings = st.lists(st.integers(0, 12), unique=True, max_size=10)


def test_arms_are_even_and_each_test_deals_them_afresh():
    pairs = Counter((arm_of(str(n), "one"), arm_of(str(n), "two")) for n in range(8000))
    assert all(1850 < count < 2150 for count in pairs.values())
    assert len(pairs) == 4


def test_arms_never_change_between_releases():
    assert "".join(str(arm_of(f"u{n}", "salt")) for n in range(16)) == "0110110100101011"


@given(rankings, rankings, st.integers(1, 12), st.integers(0, 100))
def test_each_pick_is_its_teams_best_free_item(first, second, n, seed):
    teams = team_draft((first, second), n, np.random.default_rng(seed))
    assert len(teams) == min(n, len({*first, *second}))
    shown, picks = [], Counter()
    for item, team in teams.items():
        best = [next((i for i in own if i not in shown), None) for own in (first, second)]
        assert item in best if team == UNKNOWN else item == best[team]
        shown.append(item)
        picks[team] += 1
        assert abs(picks[0] - picks[1]) <= 1


def test_no_place_favours_a_team_and_shared_picks_count_for_neither():
    rng = np.random.default_rng(0)
    drafts = [list(team_draft(("abcde", "acfbg"), 4, rng).values()) for _ in range(2000)]
    places = np.array(drafts).T
    assert (places[0] == UNKNOWN).all()
    assert np.abs(places[1:].mean(axis=1) - 0.5).max() < 0.04
