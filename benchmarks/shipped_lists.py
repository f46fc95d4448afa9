"""Is what ships what was tested? Give a dated log, and the results of assessing it by default.

It compares the lists from Python, `recommend` and HTTP. Then it fits each advised system on the
data before the last period, and scores the queries that the study drew from that period.
"""

import argparse
import csv
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from serving import KEY, server

import recpilot as rp
from recpilot.data.events import Kind
from recpilot.evaluation.rolling import RollingSplitter, trials
from recpilot.recommenders.placement_model import Interaction, ListRequest, fit_systems
from recpilot.recommenders.queries import Timelines, visits_of
from recpilot.seeds import stream
from recpilot.studies.placements.study import _without_duplicates

DISCOUNTS = 1 / np.log2(np.arange(10) + 2)


def compare(data: str, results: str, ratings: rp.Ratings, result: rp.Assessment) -> None:
    program = str(Path(sys.executable).with_name("recpilot"))
    os.environ["RECPILOT_API_KEY"] = KEY
    with (
        tempfile.TemporaryDirectory() as folder,
        server(Path(folder, "shop.db"), "--ratings", data, "--from", results) as client,
    ):
        for name in result.placements.tested():
            command = [program, "recommend", data, "--from", results, "--placement", name]
            text = subprocess.run(command, check=True, capture_output=True).stdout.decode()
            written: dict[str, list[str]] = {}
            for key, _, item, *_ in list(csv.reader(io.StringIO(text)))[1:]:
                written.setdefault(key, []).append(item)
            model, equal = result.best_model(ratings, name), 0
            for key, listed in written.items():
                query = {"placement": name, "user" if name == "home" else "item": key}
                served = client.get("api/recommendations", params=query).json()["items"]
                own = model.recommend(key if name == "home" else [key])
                equal += listed == [e["item"] for e in served] == [e.item for e in own]
            print(f"{name}: {equal:,} of {len(written):,} lists are equal in all three")


def rescore(ratings: rp.Ratings, result: rp.Assessment) -> None:
    for name, part in result.placements.tested().items():
        system, last, period = part.advised_system, part.periods[-1], len(part.periods)
        visits = _without_duplicates(visits_of(ratings.events, system.like))[0]
        test = RollingSplitter.of(visits, period, stream(0, "held out")).test(period)
        rng, most = stream(0, "queries", name, period), last.tested_visits
        queries, targets = trials(name, test, Timelines(visits), system.chosen, most, rng)
        log, users, items = ratings.events, visits.events.user_ids, visits.events.item_ids
        model = fit_systems({name: system}, log.take(~(log.times >= last.start)))[name]
        requests, (past, kinds) = [], queries.past
        for row, person in enumerate(queries.people.tolist()):
            own = kinds[past.starts[row] : past.starts[row + 1]]
            later = [
                Interaction(items[item], Kind(kind), time)
                for item, time, kind in zip(*past.row(row), own, strict=True)
                if time >= last.start
            ]
            user = users[person] if person < len(users) else None
            requests.append(ListRequest(user, later, [items[i] for i in queries.visit.row(row)[0]]))
        lists, scores = model.lists(requests, 10), []
        for row in range(len(requests)):
            hits = np.isin(lists.row(row)[0], wanted := targets.row(row)[0])
            scores.append(DISCOUNTS[: len(hits)] @ hits / DISCOUNTS[: len(wanted)].sum())
        print(f"{name}: nDCG@10 {np.mean(scores):.4f}, reported {getattr(last, part.advised):.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("results")
    given = parser.parse_args()
    ratings, result = rp.read_ratings(given.data), rp.load_results(given.results)
    rescore(ratings, result)
    compare(given.data, given.results, ratings, result)


if __name__ == "__main__":
    main()
