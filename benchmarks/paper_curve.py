"""Time the curve of Im's Figure 5: 10 sizes × 200 draws × 60 group sizes.

python benchmarks/paper_curve.py ml-100k/ratings.csv
"""

import argparse
import statistics
import time

from recpilot import read_ratings
from recpilot.kernels.threads import cores
from recpilot.papers.im.settings import ImSettings
from recpilot.papers.im.study import run
from recpilot.running.runner import Runner
from recpilot.studies.study import Context


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    ratings = read_ratings(arguments.ratings)

    sizes = [len(ratings.user_ids) * tenth // 10 for tenth in range(1, 11)]

    def seconds(seed: int, jobs: int) -> float:
        start = time.perf_counter()
        run(ratings, Context(Runner(seed, jobs)), ImSettings(sizes=sizes, pilots=False))
        return time.perf_counter() - start

    print(f"First call, which also loads the kernels and scipy: {seconds(0, cores()):.2f} s")
    for jobs in sorted({1, cores()}):
        times = [seconds(seed, jobs) for seed in range(arguments.repeats)]
        median = statistics.median(times)
        print(f"jobs={jobs}: median {median:.2f} s ({min(times):.2f} to {max(times):.2f})")


if __name__ == "__main__":
    main()
