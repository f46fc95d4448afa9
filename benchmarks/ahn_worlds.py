"""Ahn's findings on generated stores of his shape, and what makes shoppers trust fully.

    python benchmarks/ahn_worlds.py findings [--worlds 2] [CASE ...]
    python benchmarks/ahn_worlds.py trust [CASE ...]

A store has 1,000 users × 1,000 products, 82% filled, in 24 genres. The paper gives neither the
sizes of its genres nor the strength of its taste, so those are guesses, and the cases vary them.
"""

import argparse
from itertools import product

import numpy as np
from scipy.sparse.linalg import svds

from recpilot import generate
from recpilot.data.catalog import Catalog
from recpilot.kernels.shopper import TRUST, TRUST_AFTER_MISS
from recpilot.papers.ahn import run, scenario_of, shoppers_of, store_of
from recpilot.report.blocks import percent, percent_range
from recpilot.running.runner import Runner
from recpilot.seeds import stream
from recpilot.shop.core import dense_core
from recpilot.shop.optimizer import Populations, strategies_of
from recpilot.shop.simulation import Behavior, Simulator, seeds
from recpilot.studies.shopping.scenario import ShoppingSettings
from recpilot.studies.study import Context

# The share of taste, and the correlation of a genre with a direction of taste.
CASES = {"none": (0, 0), "unrelated": (0.3, 0), "related": (0.3, 0.9), "strong": (0.6, 0.9)}
GENRES = {"Drama": 0.48, "Comedy": 0.4, "Action": 0.28, "Romance": 0.25, "Family": 0.1}
GENRES |= {"Musical": 0.04} | {f"Genre {number}": 0.07 for number in range(18)}
GRID = np.array(
    [
        (window, threshold, trust, trust, limit)
        for window, threshold, trust, limit in product(
            (1, 2, 4, 8, 30), (0, 0.3, 0.6, 1), (0, 0.5, 0.9, 1), (1, 2, 4, 10, 40)
        )
    ]
)


def world(taste, link, seed):
    dials = {"users": 1000, "items": 1000, "density": 0.82, "center": 0.65, "popularity": 0.3}
    ratings, rng = generate(**dials, taste=taste, seed=seed), stream(seed, "genres")
    table = np.full((1000, 1000), np.nan)
    table[ratings.users, ratings.items] = ratings.values
    table -= np.nanmean(table, axis=0)
    table -= np.nanmean(table, axis=1, keepdims=True)
    traits = svds(np.nan_to_num(table), 4, random_state=0)[2].T
    holds = {}
    for genre, share in GENRES.items():
        pull = traits @ rng.normal(size=4)
        pull = link * pull / pull.std() + np.sqrt(1 - link**2) * rng.normal(size=1000)
        holds[genre] = pull > np.quantile(pull, 1 - share)
    rows = [(i, "", "", [g for g in holds if holds[g][n]]) for n, i in enumerate(ratings.item_ids)]
    return ratings.with_catalog(Catalog.from_rows(rows))


def findings(ratings, seed):
    found = run(ratings, Context(Runner(seed)), ShoppingSettings(full=True, swaps=(0, 30, 70)))
    print(
        "  neither, strip, sorting, both, random:", [round(c.best_seen) for c in found.conditions]
    )
    print("  on the rerun:", [round(c.rerun.estimate) for c in found.conditions])
    for store in found.conditions[1:4:2]:
        print("  accepted, trust 1, trust 0:", store.accepted, store.full_trust, store.no_trust)
    print(
        "  by swaps:",
        [(round(n.best_seen_without), percent(n.best_seen_gain.estimate)) for n in found.noise],
    )
    for measure, answers in found.questions.items():
        effects = map(percent_range, (answers.sorting_effect, answers.noise_effect))
        print(f"  {measure}: faster", answers.faster_unsorted, answers.faster_sorted, *effects)


def evolved(simulator, store, rows, evolution, bounds):
    """Each shopper's trust on their best trip ever, and on the last generation's best."""
    rng, each = stream(0, "evolution"), np.arange(len(rows))
    populations = Populations(len(rows), np.zeros(5), evolution, rng)
    populations.bounds = bounds
    lowest, ever = np.full(len(rows), np.inf), np.zeros(len(rows))
    for _ in range(evolution.generations):
        strategies = strategies_of(populations.genes)
        strategies[..., TRUST_AFTER_MISS] = strategies[..., TRUST]
        trips = seeds(rng, len(rows), 1, evolution.population)
        costs = simulator.run(store, rows[:, None], trips, Behavior.of(strategies)).seconds[:, 0]
        last = strategies[each, costs.argmin(axis=1), TRUST]
        ever = np.where(costs.min(axis=1) < lowest, last, ever)
        lowest = np.minimum(lowest, costs.min(axis=1))
        populations.breed(costs)
    return ever, last


def trust(ratings, seed):
    """Shoppers with trust 1 / trust 0, as one thing after another changes."""
    scenario = scenario_of(
        dense_core(ratings, users=1000, products=1000), ShoppingSettings(), (), seed
    )
    rows, simulator = shoppers_of(scenario), Simulator(scenario.demand.shoppers)
    evolution = scenario.settings.evolution

    def by_mean(store):
        trips = seeds(stream(seed, "grid"), len(rows), 24, 1)
        behavior = Behavior.of(np.tile(GRID, (len(rows), 1, 1)))
        log = simulator.run(store, rows[:, None].repeat(24, axis=1), trips, behavior)
        return GRID[log.seconds.mean(axis=1).argmin(axis=1), TRUST]

    for is_sorted in (0, 1):
        store = store_of(scenario, 1, is_sorted, 0)
        ever, last = evolved(simulator, store, rows, evolution, Populations.bounds)
        ways = {
            "best seen": ever,
            "wide steps": evolved(simulator, store, rows, evolution, (0.5, 0.5))[0],
            "last generation": last,
            "best mean": by_mean(store),
            "best mean, strip pays": by_mean(store._replace(strip_visit=store.visit)),
        }
        counts = [f"{way} {sum(t == 1)}/{sum(t == 0)}" for way, t in ways.items()]
        print("  sorted:" if is_sorted else "  unsorted:", "; ".join(counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("experiment", choices=("findings", "trust"))
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--worlds", type=int, default=1)
    arguments = parser.parse_args()
    for case, seed in product(arguments.cases, range(arguments.worlds)):
        print(case, seed, flush=True)
        {"findings": findings, "trust": trust}[arguments.experiment](
            world(*CASES[case], seed), seed
        )
