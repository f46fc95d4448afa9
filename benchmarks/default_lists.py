"""The API's default lists beside the most rated items, on held-out likes.

A random fifth of the ratings is held out. Both lists leave out what the person rated in the rest.
"""

import argparse
import tempfile
from contextlib import closing

import numpy as np
from starlette.testclient import TestClient

import recpilot as rp
from recpilot.data.likes import like_threshold
from recpilot.pilot.study import open_pilot
from recpilot.web.app import create_app
from recpilot.web.keys import Keys

KEYS = Keys("unused-in-this-benchmark", "a-key-for-this-benchmark")
DISCOUNTS = 1 / np.log2(np.arange(10) + 2)


def ndcg(listed: list[str], liked: set[str]) -> float:
    hits = [item in liked for item in listed]
    return DISCOUNTS[: len(hits)] @ hits / DISCOUNTS[: len(liked)].sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings")
    ratings = rp.read_ratings(parser.parse_args().ratings)
    held = np.random.default_rng(0).random(len(ratings)) < 0.2
    train, test = ratings.take(~held), ratings.take(held).likes(like_threshold(ratings))
    most_rated, scores = rp.Popularity().fit(train), []
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(open_pilot(f"{folder}/study.db", ratings=train)) as pilot,
        TestClient(create_app(pilot, KEYS), "http://localhost") as client,
    ):
        client.headers["Authorization"] = f"Bearer {KEYS.api_key}"
        for number in np.flatnonzero(test.by_user.lengths):
            user = ratings.user_ids[number]
            liked = {ratings.item_ids[item] for item in test.by_user.row(number)[0]}
            served = client.get("/api/recommendations", params={"user": user}).json()["items"]
            lists = [e["item"] for e in served], [e.item for e in most_rated.recommend(user)]
            scores.append([ndcg(listed, liked) for listed in lists])
    ours, rival = np.mean(scores, axis=0)
    print(
        f"{len(scores):,} people: nDCG@10 {ours:.3f} against {rival:.3f}, {ours / rival:.2f} times"
    )


if __name__ == "__main__":
    main()
