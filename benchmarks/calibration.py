"""How often are the accuracy and modes verdicts wrong, on generated worlds with a known answer?

    python benchmarks/calibration.py [--worlds 200] [--first-seed 0] [--log FILE] [CASE ...]

Settings are the defaults, less the details that no verdict depends on. A world's outcome is
appended to the log, so an interrupted run goes on where it stopped.
"""

import argparse
import json
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

import recpilot as rp
from recpilot.evaluation.models import rating_evaluator
from recpilot.evaluation.splits import hold_out, validation
from recpilot.seeds import stream
from recpilot.studies.modes import predict_arms

MEDIUM = {"users": 300, "items": 200, "density": 0.2}
LARGE = {"users": 1000, "items": 500, "density": 0.1}
THIN = {"users": 200, "items": 500, "density": 0.02}
TWO_MODES = {"users": 250, "items": 100, "density": 0.3, "modes": 2}
APART = ("separate", "blend")

# case: (study, dials, the verdicts to count)
CASES = {
    "no taste": ("accuracy", MEDIUM | {"taste": 0}, ("helps",)),
    "no taste, ceiling": ("accuracy", MEDIUM | {"taste": 0, "center": 0.98}, ("helps",)),
    "no taste, spreads": ("accuracy", MEDIUM | {"taste": 0, "spread": 0.6}, ("helps",)),
    "no taste, near copies": ("accuracy", MEDIUM | {"taste": 0, "users": 400}, ("helps",)),
    "thin taste": ("accuracy", THIN | {"taste": 0.3}, ("no_gain",)),
    "planted taste": ("accuracy", LARGE | {"taste": 0.165}, ("helps",)),
    "no mode effect": ("modes", TWO_MODES, APART),
    "modes differ in mean": ("modes", TWO_MODES | {"mode_shift": 0.8}, APART),
    "thin mode effect": ("modes", THIN | {"modes": 2, "mode_effect": 1}, ("pool",)),
    "planted mode effect": ("modes", LARGE | {"modes": 2, "taste": 0.2, "mode_effect": 1}, APART),
}
UNSEEN = 50  # further items a user, from which the true gain is measured
FITS = 5  # the luck of one fit is as large as the error of the study, so the truth is a mean


def run_world(case, seed):
    """The verdict and interval of one world, and the true gain in it."""
    study, dials, _ = CASES[case]
    deeper = dials | {"density": dials["density"] + UNSEEN / dials["items"]}
    world = rp.generate(**deeper, seed=seed)
    users, rng = np.arange(dials["users"]), stream(seed, "truth")
    unseen = hold_out(world, users, UNSEEN, rng)
    given = with_near_copies(unseen.train, rng) if "copies" in case else unseen.train
    # The test of lists comes with the accuracy study, and has a calibration of its own.
    brief = {study: {"details": False}, "placements": {"details": False, "test_visits": 50}}
    found = rp.assess(given, studies=[study], seed=seed, jobs=1, **brief)
    result = getattr(found, study)
    gain = result.gain if study == "accuracy" else result.blend.gain
    baseline, model = np.mean([true_errors(study, unseen, rng) for _ in range(FITS)], axis=0)
    truth = 1 - model / baseline
    return {"case": case, "seed": seed, "verdict": result.verdict, "truth": truth, **dict(gain)}


def with_near_copies(ratings, rng, accounts=10, shared=30):
    """More accounts with the same extreme ratings, but for one each. The truth is the others'."""
    rows = ratings.to_columns()
    items = rng.choice(ratings.item_ids.labels, shared, replace=False)
    values = np.tile(rng.choice([1, 5], shared), (accounts, 1))
    values[np.arange(accounts), rng.choice(shared, accounts, replace=False)] = 3
    return rp.build_ratings(
        [*rows["user"], *(f"copy{number}" for number in np.arange(accounts).repeat(shared))],
        [*rows["item"], *np.tile(items, accounts)],
        [*rows["rating"], *values.ravel()],
    )


def true_errors(study, unseen, rng):
    """The same models, on as much data as the study gives them, scored on ratings it never had."""
    known = hold_out(unseen.train, unseen.histories.users, 4, rng).train
    test, tuning = unseen.only(np.ones(len(unseen.modes), bool), known), validation(known, rng)
    if study == "accuracy":
        selection = rating_evaluator().select(tuning)
        arms = [selection.tuned[place].fit(known)(test).values for place in selection.winners]
    else:
        arms = predict_arms(rating_evaluator(), tuning, test, [0, 1])[0][[0, 2]]
    return np.abs(np.array(arms) - test.test.values).mean(axis=1)


def summarize(case, worlds):
    counted = CASES[case][2]
    verdicts = Counter(world["verdict"] for world in worlds)
    return {
        "case": case,
        "worlds": len(worlds),
        "counted": " or ".join(counted),
        "share": sum(verdicts[verdict] for verdict in counted) / len(worlds),
        "coverage": float(np.mean([w["low"] <= w["truth"] <= w["high"] for w in worlds])),
        "true gain": round(float(np.mean([world["truth"] for world in worlds])), 4),
        "verdicts": dict(verdicts),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE")
    parser.add_argument("--worlds", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument(
        "--log", type=Path, default=Path(__file__).parent / ".work/calibration.jsonl"
    )
    arguments = parser.parse_args()
    arguments.log.parent.mkdir(parents=True, exist_ok=True)
    arguments.log.touch()
    logged = [json.loads(line) for line in arguments.log.read_text().splitlines()]
    worlds = {(world["case"], world["seed"]): world for world in logged}
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.worlds)
    for seed, case in product(seeds, arguments.cases):
        if (case, seed) not in worlds:
            worlds[case, seed] = run_world(case, seed)
            with arguments.log.open("a") as log:
                print(json.dumps(worlds[case, seed]), file=log)
    for case in arguments.cases:
        print(json.dumps(summarize(case, [worlds[case, seed] for seed in seeds])))


if __name__ == "__main__":
    main()
