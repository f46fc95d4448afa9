"""What the placements study says of public logs, whole and with their taste taken out.

python benchmarks/public_logs.py DATA_FOLDER [NAME ...]
"""

import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import recpilot as rp
from recpilot.data.building import from_events
from recpilot.data.ids import UNKNOWN
from recpilot.report.blocks import percent_range

DATA = Path(sys.argv[1])


@cache
def retail():
    return rp.read_ratings(DATA / "online-retail/orders.csv.xz")


def log_of(events):
    return from_events(events).with_log(events)


def retail_until(day):
    events = retail().events
    return log_of(events.take(events.times < np.datetime64(day, "s").astype(int)))


def retail_dealt():
    """Each order goes to the customer of a random other one."""
    events = retail().events
    owners = np.full(events.visits.max() + 1, UNKNOWN, np.int32)
    owners[events.visits] = events.users
    known = owners != UNKNOWN
    owners[known] = np.random.default_rng(0).permutation(owners[known])
    return log_of(replace(events, users=owners[events.visits]))


def retail_shuffled():
    """Each line gets the item of a random other line of that day."""
    events, days = retail().events, retail().events.times // 86_400
    items = np.empty_like(events.items)
    order = np.lexsort((np.random.default_rng(0).random(len(days)), days))
    items[np.argsort(days, kind="stable")] = events.items[order]
    return log_of(replace(events, items=items))


def retail_first_orders():
    events = retail().events
    order = np.lexsort((events.visits, events.times))
    firsts = events.visits[order][np.unique(events.users[order], return_index=True)[1]]
    return log_of(events.take(np.isin(events.visits, firsts) | (events.users == UNKNOWN)))


def eshop(columns):
    lines = (DATA / "eshop-2008/items.csv").read_text().splitlines()
    with tempfile.TemporaryDirectory() as folder:
        items = Path(folder, "items.csv")
        items.write_text("\n".join(",".join(line.split(",")[:columns]) for line in lines))
        return rp.read_ratings(DATA / "eshop-2008/views.csv.gz", items)


def papers(people=None, seed=0):
    saves = rp.read_ratings(DATA / "citeulike-a/saves.csv.gz", DATA / "citeulike-a/articles.csv.gz")
    users = np.random.default_rng(seed).permutation(len(saves.user_ids))[:people]
    return saves.take(np.isin(saves.users, users))


LOGS = {
    "online-retail": retail,
    "online-retail, to June": lambda: retail_until("2011-07-01"),
    "online-retail, to October": lambda: retail_until("2011-11-01"),
    "online-retail, orders dealt at random": retail_dealt,
    "online-retail, items shuffled each day": retail_shuffled,
    "online-retail, first orders": retail_first_orders,
    "groceries": lambda: rp.read_ratings(DATA / "groceries/purchases.csv.gz"),
    "eshop-2008, categories only": lambda: eshop(2),
    "eshop-2008": lambda: eshop(None),
    "rees46-sample": lambda: rp.read_ratings(DATA / "rees46-sample/events.csv.gz"),
    "citeulike-a": papers,
    **{f"citeulike-a, 300 people ({n})": lambda n=n: papers(300, n) for n in range(3)},
    "movietweetings as clicks": lambda: rp.read_ratings(
        DATA / "movietweetings-100k/ratings.dat", feedback="implicit"
    ),
    "ml-latest-small": lambda: rp.read_ratings(
        DATA / "ml-latest-small/ratings.csv", DATA / "ml-latest-small/movies.csv"
    ),
}

for name, read in LOGS.items():
    if sys.argv[2:] and not any(wanted in name for wanted in sys.argv[2:]):
        continue
    result = rp.assess(read(), studies=["placements"], placements={"details": False})
    for placement, found in result.placements.tested().items():
        verdict = found.verdict + (f" ({found.failed.code})" if found.failed else "")
        print(
            f"| {name} | {placement} | {verdict} | {found.without_cf:.3f} | {found.with_cf:.3f} "
            f"| {percent_range(found.gain)} | {percent_range(found.discovery.gain)} "
            f"| {result.advice.decision} |",
            flush=True,
        )
