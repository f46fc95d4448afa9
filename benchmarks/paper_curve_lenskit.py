"""Extrapolate the time of Im's curve (10 sizes × 200 draws × 60 group sizes) in LensKit.

python benchmarks/paper_curve_lenskit.py RATINGS.csv
"""

import sys
import time

import numpy as np
import pandas as pd
from lenskit.data import ItemList, from_interactions_df
from lenskit.knn import UserKNNScorer

SIZES, DRAWS, GROUPS, TIMED_DRAWS = 10, 200, range(41, 101), 3

frame = pd.read_csv(sys.argv[1]).iloc[:, :3].set_axis(["user_id", "item_id", "rating"], axis=1)
users, rng = frame.user_id.unique(), np.random.default_rng(0)


def draw(size):
    """Seconds to build the data set, and for one group size to fit and to predict."""
    chosen = rng.choice(users, size, replace=False)
    sample = frame[frame.user_id.isin(chosen)]
    hidden = sample[sample.user_id.isin(chosen[:5])].groupby("user_id").sample(4, random_state=rng)
    questions = [(user, ItemList(rows.item_id.values)) for user, rows in hidden.groupby("user_id")]
    known = sample.drop(hidden.index)
    start = time.perf_counter()
    data = from_interactions_df(known)
    built, times = time.perf_counter() - start, []
    for group in GROUPS[::20]:
        scorer, start = UserKNNScorer(max_nbrs=group), time.perf_counter()
        scorer.train(data)
        fitted = time.perf_counter()
        for user, items in questions:
            scorer(int(user), items)
        times.append([fitted - start, time.perf_counter() - fitted])
    return built, *np.median(times, axis=0)


draw(100)
sizes = np.linspace(0, len(users), SIZES + 1)[1:].astype(int)
medians = [np.median([draw(size) for _ in range(TIMED_DRAWS)], axis=0) for size in sizes]
build, fit, predict = DRAWS * np.sum(medians, axis=0)
print(f"a fit for each group size: {build + len(GROUPS) * (fit + predict):,.0f} s")
print(f"one fit a draw:            {build + fit + len(GROUPS) * predict:,.0f} s")
