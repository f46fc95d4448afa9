"""Recall@20 and nDCG@20 of `rp.Auto()` beside single models, with its time and memory.

    python benchmarks/auto.py TRAIN [TEST]

Every row is a click. Without TEST, a random fifth of TRAIN is held out. As on the BARS
leaderboard, the whole catalogue is ranked, and recall is over all of a user's test items.
"""

import argparse
import time

import numpy as np
from peer_jobs import peak_megabytes

import recpilot as rp

LENGTH = 20
DISCOUNTS = 1 / np.log2(np.arange(LENGTH) + 2)


def quality(lists, test):
    found = []
    for user, items in zip(test.user_ids, test.to_sparse().tolil().rows, strict=True):
        if items:
            wanted = {test.item_ids[item] for item in items}
            hits = np.array([entry.item in wanted for entry in lists.get(user, [])], float)
            ideal = DISCOUNTS[: len(wanted)].sum()
            found.append((hits.sum() / len(wanted), hits @ DISCOUNTS[: len(hits)] / ideal))
    return np.mean(found, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("train")
    parser.add_argument("test", nargs="?")
    given = parser.parse_args()
    train = rp.read_ratings(given.train).likes(-np.inf)
    if given.test:
        test = rp.read_ratings(given.test)
    else:
        held = np.random.default_rng(1).random(len(train)) < 0.2
        train, test = train.take(~held), train.take(held)
    for model in rp.Auto(), rp.RP3beta(), rp.EASE(), rp.ImplicitFactors():
        start, processor = time.perf_counter(), time.process_time()
        lists = model.fit(train).recommend_all(LENGTH)
        cost = f"{time.perf_counter() - start:.1f} s ({time.process_time() - processor:.1f} CPU)"
        recall, ndcg = quality(lists, test)
        memory = f"peak so far {peak_megabytes():,.0f} MB"
        print(f"{model.name}: recall {recall:.4f}, nDCG {ndcg:.4f}, {cost}, {memory}", flush=True)


if __name__ == "__main__":
    main()
