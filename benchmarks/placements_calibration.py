"""How often the verdicts on lists are wrong on generated logs, and how often intervals hold.

    python benchmarks/placements_calibration.py [--logs 100] [--seed 0] [CASE ...]

Each shop gives 20 logs. A shop's true gain is the mean estimate from its other 19. Every second
shop has views in place of orders, so that the product page is tested in place of the cart.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

import recpilot as rp
from recpilot.data.building import from_events
from recpilot.data.events import COLUMNS
from recpilot.data.ids import Ids

LOGS_A_SHOP = 20
SMALL = {"users": 600, "items": 150, "visits": 4}
CASES = {
    "fashion": SMALL | {"fashion": 3},
    "repeats": SMALL | {"repeats": 0.5},
    "baskets": SMALL | {"baskets": 0.6},
    "categories": SMALL | {"categories": 0.6},
    "copies": SMALL | {"users": 400},
    "taste": SMALL | {"users": 1200, "taste": 0.35},
}


def with_near_copies(ratings, rng, accounts=10, items=30):
    """Adds accounts that share their items but for one each, over visits at random times."""
    log = ratings.events
    shared = rng.choice(len(log.item_ids), items + accounts, replace=False)
    chosen = [rng.permutation([*shared[: items - 1], shared[items + n]]) for n in range(accounts)]
    added = log.take(np.zeros(accounts * items, int))
    visits = np.arange(len(added)) // 3
    times = rng.uniform(log.times.min(), log.times.max(), visits.max() + 1).round()[visits]
    added = replace(
        added,
        users=np.repeat(len(log.user_ids) + np.arange(accounts, dtype=np.int32), items),
        items=np.concatenate(chosen).astype(np.int32),
        visits=(log.visits.max() + 1 + visits).astype(np.int32),
        times=times + (log.prices is None) * 40 * (np.arange(len(added)) % 3),
    )
    present = [name for name in COLUMNS if getattr(log, name) is not None]
    both = {name: np.append(getattr(log, name), getattr(added, name)) for name in present}
    user_ids = Ids((*log.user_ids, *(f"~copy{n}" for n in range(accounts))))
    log = replace(log, user_ids=user_ids, **both)
    return from_events(log).with_log(log)


def assess_log(case, shop, draw):
    """The placements that the case speaks of. Baskets are a real gain in a visit's own lists."""
    log = rp.generate_log(**CASES[case], kind=("orders", "views")[shop % 2], seed=shop, draw=draw)
    if case == "copies":
        log = with_near_copies(log, np.random.default_rng([shop, draw]))
    found = rp.assess(log, studies=["placements"], placements={"details": False}, seed=draw, jobs=1)
    tested = found.placements.tested()
    return {"home": tested["home"]} if case in ("baskets", "taste") else tested


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--logs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="the first shop")
    args = parser.parse_args()
    for case in args.cases:
        verdicts, gains, any_helps = Counter(), defaultdict(list), 0
        for number in range(args.logs):
            shop, draw = divmod(number, LOGS_A_SHOP)
            tested = assess_log(case, args.seed + shop, draw)
            any_helps += any(found.verdict == "helps" for found in tested.values())
            for name, found in tested.items():
                verdicts[found.verdict] += 1
                gains[shop, name].append(found.gain)
        held = []
        for own in gains.values():
            total = sum(gain.estimate for gain in own)
            held += [g.low <= (total - g.estimate) / (len(own) - 1) <= g.high for g in own]
        means = {
            f"{name} {shop}": np.mean([g.estimate for g in own])
            for (shop, name), own in gains.items()
        }
        print(f"{case}: helps anywhere in {any_helps} of {args.logs} logs; {dict(verdicts)}")
        print(f"  intervals that hold the truth: {np.mean(held):.1%}")
        print("  true gains:", ", ".join(f"{k}: {v:.1%}" for k, v in means.items()), flush=True)


if __name__ == "__main__":
    main()
