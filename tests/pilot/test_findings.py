import numpy as np
import pytest

from recpilot.data.building import build_ratings
from recpilot.pilot.findings import overlap, split, table_3
from recpilot.pilot.records import Answer, Participant


def test_overlap_counts_an_item_once_whatever_its_modes():
    ratings = build_ratings("aabbccc", "xyxyxxz", [1] * 7, "mmmmmnm")
    assert overlap(ratings) == (3, 3, 2, pytest.approx(1 / 3), 0)


def test_table_3_by_hand():
    answers = [Answer(str(n), "a", 0, 3, "cf") for n in range(1, 8)]
    answers += [Answer(str(n), "b", n, 3, "cf") for n in range(1, 7)]
    answers += [Answer("7", "b", 0, 0, "bias")]  # not a CF list, so person 7 is left out
    relevance, novelty = table_3(answers, ["a", "b"])
    assert (relevance.people, relevance.means) == (6, (0, 3.5))
    assert relevance.z == pytest.approx(-10.5 / np.sqrt(6 * 7 * 13 / 24))
    assert relevance.p == pytest.approx(2 / 2**6)
    assert (novelty.z, novelty.p) == (None, None)


@pytest.mark.parametrize("ties", [9, 10, 300])
def test_people_who_tie_make_no_winner(ties):
    answers = [Answer(str(n), "a", 3, 3, "cf") for n in range(4 + ties)]
    answers += [Answer(str(n), "b", 3 + (n < 4), 3, "cf") for n in range(4 + ties)]
    relevance = table_3(answers, ["a", "b"])[0]
    assert (relevance.p, relevance.ahead) == (0.125, None)


def test_the_split_finds_a_planted_difference_and_no_other():
    rng, found = np.random.default_rng(0), []
    people = [Participant(str(n), "", ("cf", "average")[n % 2]) for n in range(60)]
    for _ in range(200):
        # Each person says the same of both lists, which must not count as twice the evidence.
        scores = rng.integers(0, 5, (60, 2))
        answers = [
            Answer(p.person, mode, relevance + 2 * (p.arm == "cf"), novelty, "cf")
            for p, (relevance, novelty) in zip(people, scores, strict=True)
            for mode in "ab"
        ]
        planted, absent = (contrast.difference for contrast in split(answers, people))
        found.append(
            [planted.low > 0, planted.low < 2 < planted.high, absent.low < 0 < absent.high]
        )
    assert (np.mean(found, axis=0) > 0.9).all()
    assert split(answers[:16], people)[0].difference is None
