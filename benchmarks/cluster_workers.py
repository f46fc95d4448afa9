"""The placements study on a generated order log, with one and with two one-thread workers.

python benchmarks/cluster_workers.py [USERS]

It compares wall times, so it needs two idle cores.
"""

import sys
import time

from distributed import Client, LocalCluster

import recpilot as rp


def seconds(users, client):
    log = rp.generate_log(users=users, baskets=0.3, taste=0.2, repeats=0.2)
    start = time.perf_counter()
    rp.assess(log, studies=["placements"], cluster=client)
    return time.perf_counter() - start


if __name__ == "__main__":
    users = int(sys.argv[1]) if sys.argv[1:] else 2000
    workers = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, memory_limit=0
    )
    with workers, Client(workers) as client:
        seconds(200, client)  # loads the kernels
        two = seconds(users, client)
        client.retire_workers(list(client.nthreads())[:1], close_workers=True)
        assert len(client.nthreads()) == 1
        one = seconds(users, client)
    print(f"One worker: {one:.1f} s. Two: {two:.1f} s, which is {one / two:.2f} times as fast.")
