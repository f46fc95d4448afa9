"""Product views a second: the shopper kernel beside a yardstick script, on two threads each.

    python benchmarks/shopper.py PATH/TO/shopper_yardstick.py [--protocol RATINGS ITEMS]

The store is like the yardstick's: 1,000 products, a fifth of which match, six shelves of 300 and
random strips of 10. Every trip has its own random strategy and its own random numbers, which is
the hardest case for branch prediction. Only products that a shopper opens are counted.
With --protocol, Ahn's whole first experiment on those files takes the kernel's place.
"""

import argparse
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import recpilot as rp
from recpilot.kernels.shopper import (
    END,
    TRUST,
    TRUST_AFTER_MISS,
    Shoppers,
    Storefront,
    Trips,
    make_trips,
)
from recpilot.shop.simulation import empty_log, seeds
from recpilot.shop.store import with_strips

PRODUCTS, SHELVES, LENGTH, POPULATION = 1000, 6, 300, 100


def workload(seed, groups):
    rng = np.random.default_rng(seed)
    shelves = [[*rng.permutation(PRODUCTS)[:LENGTH], PRODUCTS] for _ in range(SHELVES)]
    shelves = np.array(shelves, np.uint16).reshape(1, -1)
    starts = np.arange(SHELVES) * (LENGTH + 1)
    store = Storefront(shelves, starts, np.zeros(shelves.size), None, 0, 24.3, 4.3, 24.3)
    store = with_strips(store, rng.integers(0, PRODUCTS, (PRODUCTS, 10)))
    marks = np.array([[*(rng.random(PRODUCTS) < 0.2), END]], np.uint8)
    shoppers = Shoppers(
        marks, np.arange(SHELVES)[None], *np.array([[SHELVES], [SHELVES], [20], [0]])
    )
    strategies = rng.random((groups, POPULATION, 5)) * [29, 1, 1, 1, 19] + [1, 0, 0, 0, 1]
    strategies[..., TRUST_AFTER_MISS] = strategies[..., TRUST]
    trips = Trips(np.zeros(groups, np.int64), np.arange(groups), seeds(rng, groups, POPULATION))
    return 0, groups, store, shoppers, trips, strategies, empty_log(groups, POPULATION)


def kernel_rate():
    jobs = [workload(seed, 10_000) for seed in (0, 1)]
    start = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda job: make_trips(*job, None), jobs))
    return sum(int(job[-1].views.sum()) for job in jobs) / (time.perf_counter() - start)


def protocol_rate(ratings):
    start = time.perf_counter()
    found = rp.assess(ratings, studies=["shopping"], protocol="paper", jobs=2).shopping
    return found.product_views / (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("yardstick", help="a script that prints its product views a second")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--protocol", nargs=2, metavar=("RATINGS", "ITEMS"))
    arguments = parser.parse_args()
    ratings = arguments.protocol and rp.read_ratings(*arguments.protocol)
    make_trips(*workload(0, 1), None)
    theirs, ours = [], []
    for _ in range(arguments.rounds):
        theirs.append(float(subprocess.check_output([sys.executable, arguments.yardstick])))
        ours.append(protocol_rate(ratings) if ratings else kernel_rate())
    for name, rates in (("yardstick", theirs), ("recpilot", ours)):
        median, low, high = (f(rates) / 1e6 for f in (statistics.median, min, max))
        print(f"{name:10} {median:5.0f} million views a second ({low:.0f} to {high:.0f})")
    print(f"ratio      {statistics.median(ours) / statistics.median(theirs):5.2f}")


if __name__ == "__main__":
    main()
