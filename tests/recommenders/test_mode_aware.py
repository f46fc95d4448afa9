import pytest

import recpilot as rp


def opposite_modes():
    """Scanning likes the even items and problemistic the odd ones."""
    rows = [
        (user, item, 5 if item % 2 == side else 1, mode)
        for user in range(40)
        for item in range(20)
        for side, mode in enumerate(["scanning", "problemistic"])
        if (user + item) % 3
    ]
    return rp.build_ratings(*zip(*rows, strict=True))


@pytest.mark.parametrize("pooling", [0, 0.5])
@pytest.mark.parametrize("history", [{2: 3}, {"scanning": {2: 5}, "problemistic": {3: 5}}, "7"])
def test_each_mode_gets_its_own_list(pooling, history):
    model = rp.ModeAware(pooling=pooling).fit(opposite_modes())
    for side, mode in enumerate(["scanning", "problemistic"]):
        assert {int(entry.item) % 2 for entry in model.recommend(history, 3, mode)} == {side}


def test_an_item_rated_in_any_mode_is_not_recommended():
    model = rp.ModeAware().fit(opposite_modes())
    listed = model.recommend({"problemistic": {2: 1}}, 20, "scanning")
    assert len(listed) == 19
    assert "2" not in [entry.item for entry in listed]


def test_the_mode_is_inferred_from_ratings():
    model = rp.ModeAware().fit(opposite_modes())
    assert model.infer_mode({0: 5, 1: 1, 2: 5})["scanning"] > 0.95
    assert model.infer_mode({0: 1, 1: 5, 2: 1})["problemistic"] > 0.95
    assert model.infer_mode({})["scanning"] == pytest.approx(0.5)
    assert {int(entry.item) % 2 for entry in model.recommend({0: 1, 1: 5, 2: 1}, 3)} == {1}


def test_modes_that_do_not_differ_give_no_confident_guess():
    model = rp.ModeAware().fit(rp.generate(users=200, items=60, modes=2, taste=0))
    history = dict(zip(model.ratings.item_ids, [5, 1, 4, 2, 3], strict=False))
    assert model.infer_mode(history)["scanning"] == pytest.approx(0.5, abs=0.15)


def test_an_unknown_mode_is_refused():
    with pytest.raises(rp.InputError, match="scanning"):
        rp.ModeAware().fit(opposite_modes()).recommend({}, mode="dancing")


def test_modes_inferred_together_use_each_persons_last_ratings():
    model = rp.ModeAware().fit(opposite_modes())
    histories = [{0: 5, 2: 5, 4: 5, 1: 5}, {}, {"unknown": 1}, {5: 1, 3: 5, 1: 1}]
    alone = [model.infer_mode(dict(list(history.items())[-1:])) for history in histories]
    assert model.infer_modes(histories, last=1) == [pytest.approx(shares) for shares in alone]
    assert alone[0]["problemistic"] > 0.9 < alone[3]["scanning"]


def test_ids_as_text_and_as_numbers_give_the_same_answers():
    model = rp.ModeAware().fit(opposite_modes())
    numbers = [{7: 5, 2: 1.5, 99: 3, 11: 2}, {}, {99: 1}, {4: 5, 3: 1}]
    texts = [{str(item): value for item, value in history.items()} for history in numbers]
    assert model.infer_modes(texts, last=3) == model.infer_modes(numbers, last=3)
    lists = model.recommend_many(texts, 3, "scanning")
    assert lists == model.recommend_many(numbers, 3, "scanning")
    with pytest.raises(rp.InputError, match="not a finite number"):
        model.recommend_many([{"1": float("nan")}, {}], 3, "scanning")
