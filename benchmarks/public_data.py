"""The verdicts on public ratings, and on copies of it whose answer is known.

    python benchmarks/public_data.py DATA_FOLDER ML_100K_FOLDER

CONTRIBUTING.md names the sets.
"""

import sys
from pathlib import Path

import numpy as np

import recpilot as rp
from recpilot.data.planting import with_taste
from recpilot.evaluation.splits import shuffled_places
from recpilot.report.blocks import percent_range
from recpilot.seeds import stream

QUARTERS = 10


def show(name, ratings, studies=("accuracy", "modes", "shopping")):
    result = rp.assess(ratings, studies=studies)
    print(f"\n== {name}\n{result}")
    if accuracy := result.accuracy:
        later = accuracy.time_split and percent_range(accuracy.time_split.gain)
        over_bias = accuracy.gain_over_bias and percent_range(accuracy.gain_over_bias)
        print(f"Time split: {later}. Over Bias: {over_bias}. Mass: {accuracy.critical_mass}")
    if inference := getattr(result.modes, "inference", None):
        print("Inference:", percent_range(inference.accuracy), percent_range(inference.commonest))
        print("Shuffled:", percent_range(result.modes.separate.shuffled_gain), flush=True)
    return result


def some_users(ratings, count, seed):
    chosen = stream(seed, "users").choice(len(ratings.user_ids), count, replace=False)
    return ratings.take(np.isin(ratings.users, chosen))


def forecasts(name, ratings, gain):
    """From a quarter of the users alone: none of the others is tested, or seen."""
    users, found = len(ratings.user_ids), []
    for seed in range(QUARTERS):
        quarter = some_users(ratings, users // 4, seed)
        points = rp.assess(quarter, studies=["accuracy"], seed=seed).accuracy.forecast.points
        if points:
            sizes = np.log([point.at for point in points])
            ends = [[point.gain.low for point in points], [point.gain.high for point in points]]
            low, high = (np.interp(np.log(users), sizes, end) for end in ends)
            found.append(low <= gain <= high)
    print(f"\n{name}: {len(found)} of {QUARTERS} quarters forecast, and {sum(found)} hold the gain")


def main(data, folder):
    def read(ratings, items=None, **flags):
        return rp.read_ratings(data / ratings, items and data / items, **flags)

    films = rp.read_ratings(folder / "ratings.csv", folder / "items.csv")
    lectures = read("insteval/ratings.csv", "insteval/items.csv")
    rng = stream(0, "public data")
    for name, ratings in {"MovieLens 100K": films, "InstEval": lectures}.items():
        forecasts(name, ratings, show(name, ratings).accuracy.gain.estimate)
    show("ml-latest-small", read("ml-latest-small/ratings.csv", "ml-latest-small/movies.csv"))
    tweets = "movietweetings-100k/ratings.dat", "movietweetings-100k/movies.dat"
    show("MovieTweetings", read(*tweets))
    show("DePaulMovie", read("depaulmovie/ratings.txt", mode_column="Companion"))
    few = some_users(films, 200, 0)
    for name, ratings in {
        "MovieLens 100K, taste removed": with_taste(films, 0, rng),
        "MovieLens 100K, 200 × 10": few.take(shuffled_places(few.by_user, rng) < 10),
    }.items():
        show(name, ratings, ["accuracy"])
    print(rp.compare({"MovieLens 100K": films, "InstEval": lectures}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
