import json

import numpy as np
import pyarrow as pa
import pytest

import recpilot as rp


def people(lift=0.0, size=4000, arms=("control", "new"), shares=None, seed=0):
    rng = np.random.default_rng(seed)
    arm = rng.choice(len(arms), size, p=shares) if shares else np.arange(size) % len(arms)
    twin = np.arange(size) // len(arms)  # each arm gets the same people, so no draw is lucky
    usual = rng.gamma(2, 20, size)[twin]
    revenue = usual * rng.gamma(8, 1 / 8, size)[twin] * (1 + lift * (arm == len(arms) - 1))
    return {"user": np.arange(size), "arm": np.array(arms)[arm], "revenue": revenue, "past": usual}


def analyze(columns, **options):
    return rp.analyze(pa.table(columns), **options).experiment


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (path := tmp_path / "log.csv").write_text(text.replace(" | ", "\n") + "\n")
        return rp.analyze(path, **options)

    return read


@pytest.mark.parametrize(
    ("lift", "size", "verdict", "harms", "decision", "winner"),
    [
        (0.15, 4000, "helps", False, "switch", "new"),
        (0, 4000, "cannot_tell", False, "undecided", None),
        (-0.15, 4000, "no_gain", True, "keep_control", "control"),
    ],
)
def test_verdicts_follow_the_planted_lift(lift, size, verdict, harms, decision, winner):
    found = analyze(people(lift, size))
    [effect] = found.deciding
    assert (effect.verdict, effect.harms) == (verdict, harms)
    assert (found.decision, found.winner) == (decision, winner)
    assert effect.lift.low < lift < effect.lift.high


def test_the_past_turns_cannot_tell_into_no_gain():
    assert analyze(people(), target=0.04, before_column="past").decision == "keep_control"
    assert analyze(people(), target=0.04).decision == "undecided"


def test_a_lopsided_split_withholds_the_verdict_unless_it_was_meant():
    log = people(0.3, shares=(0.55, 0.45))
    found = analyze(log)
    assert (found.decision, found.winner) == ("invalid", None)
    assert {(e.verdict, e.failed.code) for e in found.effects} == {("cannot_tell", "sample_ratio")}
    assert analyze(log, split={"control": 55, "new": 45}).decision == "switch"


def test_a_covariate_from_during_the_test_is_caught():
    log = people(0.3)
    found = analyze(log | {"past": log["revenue"] + 1}, before_column="past")
    assert (found.decision, found.effects[0].failed.code) == ("invalid", "alike_before")


def test_a_small_control_that_missed_the_big_spenders_does_not_lose():
    rng = np.random.default_rng(0)
    revenue = np.append(rng.exponential(10, 1980), np.full(20, 1000.0))
    log = {"user": np.arange(2000), "arm": ["control"] * 100 + ["new"] * 1900, "revenue": revenue}
    [effect] = analyze(log, split={"control": 5, "new": 95}).deciding
    assert effect.lift.low > 0
    assert (effect.verdict, effect.failed.code) == ("cannot_tell", "pooled_spread")


def test_several_arms_widen_each_interval_and_the_lifted_one_wins():
    log = people(0.3, arms=("control", "b", "c", "d"))
    found = analyze(log)
    pair = np.isin(log["arm"], ["control", "d"])
    [alone] = analyze({name: column[pair] for name, column in log.items()}).deciding
    assert found.winner == "d"
    assert found.deciding[2].lift.estimate == pytest.approx(alone.lift.estimate)
    assert found.deciding[2].lift.low < alone.lift.low


def events(size=600):
    rng, rows = np.random.default_rng(0), []
    for user in range(size):
        arm, day = "ab"[user % 2], 1.7e9 + 86_400 * rng.uniform(0, 20)
        for step in range(1 + rng.poisson(3)):
            kinds = ["impression"] + ["click"] * (rng.random() < 0.2 + 0.2 * (user % 2))
            kinds += ["purchase"] * (len(kinds) == 2 and rng.random() < 0.5)
            rows += [(f"u{user}", arm, kind, day + step, rng.integers(1, 30), 2) for kind in kinds]
    names = "user", "variant", "event", "time", "price", "quantity"
    return dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))


def test_a_row_an_event_gives_what_a_row_a_person_gives():
    log = events()
    users, first, number = np.unique(log["user"], return_index=True, return_inverse=True)
    summed = {"user": users, "variant": log["variant"][first]} | {
        f"{kind}s": np.bincount(number, log["event"] == kind)
        for kind in ("impression", "click", "purchase")
    }
    summed["revenue"] = np.bincount(number, (log["event"] == "purchase") * log["price"] * 2)
    running, finished = analyze(log), analyze(summed)
    assert (running.horizon, finished.horizon) == ("open", "fixed")
    assert [e.metric for e in running.effects] == ["revenue", "conversion", "click_rate"]
    for wide, narrow in zip(running.effects, finished.effects, strict=True):
        assert dict(wide.fixed_lift) == pytest.approx(dict(narrow.lift))
        assert wide.lift.low < narrow.lift.low


def test_each_look_is_what_the_log_showed_then():
    log = events()
    look = analyze(log).looks[5]
    early = log["time"] <= log["time"].min() + look.day * 86_400
    then = analyze({name: column[early] for name, column in log.items()})
    assert look.people == then.users
    assert dict(look.lifts["b"]) == pytest.approx(dict(then.deciding[0].lift))


def test_orders_without_an_arm_count_once_their_person_is_in_the_test(read):
    result = read(
        "user,arm,event,time,revenue | 1,,purchase,1,100 | 1,a,impression,2, | 1,,purchase,3,10 | "
        "2,a,impression,1, | 3,b,impression,1, | 4,b,purchase,1,8 | 5,,purchase,1,50 | ,b,click,1,"
    )
    revenue = result.experiment.effects[0]
    assert (revenue.control_mean, revenue.arm_mean) == (5, 4)
    assert sum(result.log.skipped.values()) == 3
    assert revenue.failed.code == "enough_people"


def test_interleaved_picks_are_compared_within_each_person():
    rng = np.random.default_rng(0)
    teams = rng.choice(["old", "new", ""], 2000, p=(0.3, 0.45, 0.25))
    log = {"user": rng.integers(300, size=2000), "team": teams, "event": ["click"] * 2000}
    found = analyze(log, interleaved=True)
    ratio = (teams == "new").sum() / (teams == "old").sum()
    assert (found.winner, found.sample_ratio_p) == ("new", None)
    assert found.effects[0].lift.estimate == pytest.approx(ratio - 1)
    assert (
        analyze(log | {"team": rng.choice(["old", "new"], 2000)}, interleaved=True).winner is None
    )


GOOD = "user,arm,revenue | 1,a,1 | 2,a,2 | 3,b,3 | 4,b,4"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (GOOD + " | 1,b,5", {}, "line 6: this person is in two arms, 'a' and 'b'"),
        (GOOD + " | ,c,5", {}, "Nobody is in the arm 'c'"),
        (GOOD, {"split": {"a": 1, "b": 1, "c": 1}}, "Nobody is in the arm 'c'"),
        (GOOD.replace(",b,", ",a,"), {}, "holds 'a', and a test needs 2 to 50 arms"),
        (GOOD, {"control": "z"}, "no arm is called 'z'. The arms are 'a', 'b'"),
        (GOOD + " | 5,b,lots", {}, "line 6: 'lots' in 'revenue' is not a number"),
        (GOOD + " | 5,b,1e99", {}, "too large"),
        (GOOD, {"metrics": ["fun"]}, "no column or event type 'fun'"),
        (GOOD, {"metrics": ["revenue"], "before_column": "revenue"}, "cannot be both"),
        (GOOD, {"horizon": "far"}, "horizon"),
        (GOOD, {"colour": 1}, "no option called 'colour'"),
        (GOOD.replace("arm", "x"), {}, "no arm column"),
        ("user,arm,clicks,old | 1,a,1,2 | 1,a,1,3 | 2,b,1,1", {"before_column": "old"}, "differs"),
    ],
)
def test_bad_logs_get_one_clear_message(read, text, options, message):
    with pytest.raises(rp.InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize("amounts", [(0, 0, 0, 0), (0, 0, 1, 1), (-1, -2, 3, 4), (1, 1, 1, 1)])
def test_degenerate_amounts_give_no_verdict_and_a_whole_report(read, amounts):
    result = read("user,arm,revenue | 1,a,{} | 2,a,{} | 3,b,{} | 4,b,{}".format(*amounts))
    assert result.experiment.decision == "undecided"
    assert "A verdict needs 20 people" in result.to_html()


def test_saved_results_open_again_and_names_stay_text(tmp_path):
    log = events()
    log["variant"] = np.where(log["variant"] == "a", "=1+1", "x<script>$a$")
    result = rp.analyze(pa.table(log))
    page = result.save(tmp_path).read_text()
    saved = json.loads((tmp_path / "results.json").read_text())["experiment"]
    assert {"metric", "arm", "lift", "verdict"} <= saved["effects"][0].keys()
    assert saved["sample_ratio_p"] == 1
    assert rp.load_results(tmp_path) == result
    assert "<svg" in page
    assert "<script" not in page
    assert "as the test went on" in page
