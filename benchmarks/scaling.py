"""Wall time and peak memory of `recpilot assess`, from the command line, on generated files.

    python benchmarks/scaling.py [SHAPE ...] [-- FLAGS FOR ASSESS]

Reading and writing the report are included. Compiling is not: a small run goes first.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

WORK = Path(__file__).parent / ".work"
SHAPES = {
    "100k": {"users": 1000, "items": 1700, "density": 0.059},
    "1m": {"users": 6000, "items": 3700, "density": 0.045},
    "10m": {"users": 70_000, "items": 10_000, "density": 0.0143},
    "wide": {"users": 150_000, "items": 10_000, "density": 0.002},
    "1m-clicks": {"users": 6000, "items": 3700, "density": 0.045, "implicit": True},
}
ORDERS = {
    "1m-orders": {"users": 50_000, "items": 5000},
    "10m-orders": {"users": 500_000, "items": 20_000},
}
HABITS = {"lines": 5, "guests": 0.1, "repeats": 0.2, "baskets": 0.4, "fashion": 2}
SKEW = {"activity": 0.9, "popularity": 1.3, "selection": 0.5, "categories": 18, "timed": True}


def write(shape, folder):
    import pyarrow as pa
    import pyarrow.csv

    import recpilot as rp

    if shape in ORDERS:
        ratings = rp.generate_log(**ORDERS[shape], **HABITS)
        log = ratings.events
        columns = {
            "order_id": log.visits,
            "customer_id": pa.array(log.users, mask=log.users < 0),
            "item": log.items,
            "quantity": log.quantities.astype(int),
            "price": log.prices,
        }
    else:
        log = ratings = rp.generate(**SHAPES[shape], **SKEW)
        columns = {"user": ratings.users, "item": ratings.items, "rating": ratings.values}
        if ratings.implicit:
            del columns["rating"]
    categories = list(map("|".join, ratings.catalog.categories))
    tables = {
        "ratings.csv": columns | {"timestamp": log.times.astype(int)},
        "items.csv": {"item": range(len(categories)), "categories": categories},
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        pa.csv.write_csv(pa.table(table), folder / name)


def assess(shape, flags):
    folder = WORK / shape
    if not (folder / "items.csv").exists():
        # In a process of its own, because a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, __file__, "--write", shape], check=True)
    command = [sys.executable, "-m", "recpilot", "assess", "ratings.csv", "--items", "items.csv"]
    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, *flags], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"assess failed on {shape}")
    saved = json.loads((folder / "recpilot-out/results.json").read_text())
    return {
        "shape": shape,
        "ratings": saved["data"]["ratings"],
        "seconds": round(seconds, 1),
        "cpu seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak MB": usage.ru_maxrss // 1024,
        "by study": saved["run"]["seconds"],
        "decision": saved["advice"]["decision"],
    }


if __name__ == "__main__":
    arguments = sys.argv[1:]
    if arguments[:1] == ["--write"]:
        write(arguments[1], WORK / arguments[1])
    else:
        split = arguments.index("--") if "--" in arguments else len(arguments)
        assess("100k", [])
        for name in arguments[:split] or SHAPES | ORDERS:
            print(json.dumps(assess(name, arguments[split + 1 :])), flush=True)
