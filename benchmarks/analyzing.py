"""Time and memory of `recpilot analyze` on a generated log of events.

python benchmarks/analyzing.py FILE.csv [EVENTS]    A first run only writes the file.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv


def write(path, count):
    """Ten events a person over four weeks, in the order of time, with ids of 16 characters."""
    rng = np.random.default_rng(0)
    people = rng.integers(count // 10, size=count)
    ids = pa.array([f"{number:016x}" for number in rng.integers(2**63, size=count // 10)])
    kinds = rng.choice(3, count, p=(0.9, 0.08, 0.02))
    table = {
        "user": ids.take(people),
        "arm": pa.array(["control", "new"]).take(people % 2),
        "item": rng.integers(20_000, size=count),
        "event": pa.array(["impression", "click", "purchase"]).take(kinds),
        "time": np.sort(1_700_000_000 + rng.integers(28 * 86_400, size=count)).astype("M8[s]"),
        "revenue": pa.array(rng.lognormal(3, 1, count).round(2), mask=kinds != 2),
    }
    pyarrow.csv.write_csv(pa.table(table), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def main(path, count=10_000_000):
    if not Path(path).exists():
        write(path, int(count))
        sys.exit(f"Wrote {path}. Run this again to time it.")
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "recpilot", "analyze", path, "--out", out], check=True
        )
        seconds = time.perf_counter() - start
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{Path(path).stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, "
        f"{used.ru_utime + used.ru_stime:.1f} s of processor time, {used.ru_maxrss / 1e6:.2f} GB"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
