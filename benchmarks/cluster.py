"""Sizes of the trials, and what a cluster adds to them, with two worker processes on loopback.

python benchmarks/cluster.py [SHAPE]
"""

import sys
import time

import numpy as np
from distributed import Client, LocalCluster
from scaling import SHAPES, SKEW

import recpilot as rp
from recpilot.running.runner import Runner


def nothing(shared, key, rng):
    return {"key": np.array(key)}


def timed(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def trial_seconds(ratings):
    """On one thread, the time between two reports of progress is one trial's."""
    reports = []
    rp.assess(ratings, jobs=1, progress=lambda *r: reports.append((*r, time.perf_counter())))
    for stage in dict.fromkeys(report[0] for report in reports):
        seconds = np.sort(np.diff([when for name, _, _, when in reports if name == stage]))
        print(f"{stage}: {len(seconds)} trials, {seconds.sum():.1f} s; top {seconds[-4:].round(1)}")


if __name__ == "__main__":
    ratings = rp.generate(**SHAPES[sys.argv[1] if sys.argv[1:] else "10m"], **SKEW)
    trial_seconds(ratings)
    workers = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, memory_limit=0
    )
    with workers, Client(workers) as client:
        run, keys = Runner(cluster=client).run, [(n,) for n in range(500)]
        run("warm", nothing, None, keys[:10])
        print(
            f"An empty trial: {timed(run, 'empty', nothing, None, keys) / len(keys) * 1e3:.1f} ms"
        )
        print(f"Sending the ratings: {timed(run, 'send', nothing, ratings, keys[:2]):.1f} s")
        print(f"On the cluster: {timed(rp.assess, ratings, cluster=client):.1f} s")
