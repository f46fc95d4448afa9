"""On SQLite and on PostgreSQL."""

import pytest
from pilot.harness import BEARER, KEYS, catalog_of
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from recpilot.data.generating import generate
from recpilot.data.likes import like_threshold
from recpilot.recommenders.item_knn import ItemKNN
from recpilot.recommenders.mode_aware import ModeAware
from recpilot.service import models
from recpilot.service.loading import read_pilot

WORLD = generate(users=150, items=60, density=0.4, modes=2, mode_effect=1, taste=0.7, mode_shift=2)
GOOD = {"user": "u", "item": "i0", "rating": 3}


@pytest.fixture
def api(database, start, people):
    def of(**study):
        client = people(pilot := start(database, **study))().client
        client.headers.update(BEARER)
        client.pilot = pilot
        return client

    return of


def ask(client, **query):
    return client.get("/api/recommendations", params=query).raise_for_status().json()


def listed(answer):
    return [(entry["item"], pytest.approx(entry["score"])) for entry in answer["items"]]


def test_only_health_and_the_description_are_open(api):
    client = api(catalog=catalog_of(3))
    del client.headers["Authorization"]
    paths = client.get("/api/openapi.json").json()["paths"]
    assert client.get("/api/health").json() == {"status": "ok"}
    del paths["/api/health"]
    for path, method in [(p, m) for p in paths for m in paths[p]]:
        assert paths[path][method]["security"] == [{"key": []}]
        for key in ("", "Bearer ", f"Bearer {KEYS.organizer_password}"):
            assert client.request(method, path, headers={"Authorization": key}).status_code == 401


@pytest.mark.parametrize("rank_by", ["likes", "stars"])
def test_the_answers_are_the_librarys(api, rank_by):
    client, stars = api(ratings=WORLD, rank_by=rank_by), rank_by == "stars"
    train = WORLD if stars else WORLD.likes(like := like_threshold(WORLD))
    model = ModeAware(None if stars else models.OF_LIKES).fit(train)
    history = {"item01": 5, "item07": 4, "item30": 5, "item09": 1, "unheard of": 2}
    clue = history if stars else [item for item, value in history.items() if value >= like]
    for mode in WORLD.mode_ids:
        answer = ask(client, user="user003", mode=mode, n=7)
        assert (answer["source"], answer["mode"], answer["mode_probabilities"]) == (
            "cf",
            mode,
            None,
        )
        expected = model.recommend("user003", 7, mode, exclude=WORLD)
        assert listed(answer) == [entry[:2] for entry in expected]
        answer = client.post("/api/recommendations", json={"history": history, "mode": mode}).json()
        expected = model.recommend(clue, 10, mode, exclude=history)
        assert listed(answer) == [entry[:2] for entry in expected]
    similar = client.get("/api/similar", params={"item": "item01", "n": 3}).json()
    assert (
        listed(similar)
        == ItemKNN(shrinkage=None if stars else 10).fit(train).similar_items(3)["item01"]
    )
    assert similar["source"] == "cf"


def test_the_mode_is_inferred(api):
    client = api(ratings=WORLD)
    for rating, mode in ((5, "scanning"), (1, "problemistic")):
        history = {f"item{n}": rating for n in range(10, 16)}
        for user in (None, "user003"):
            answer = client.post(
                "/api/recommendations", json={"history": history, "user": user}
            ).json()
            assert answer["mode"] == mode
            assert answer["mode_probabilities"][mode] > 0.8
            assert not {item for item, _ in listed(answer)} & history.keys()
        latest = [{"user": "user003", "item": i, "rating": 3, "mode": mode} for i in history]
        client.post("/api/ratings", json=latest)
        assert ask(client, user="user003")["mode"] == mode


def test_a_new_rating_changes_the_next_answer(api):
    client = api(ratings=WORLD)
    assert ask(client, user=196)["source"] == "popularity"
    for user in ("user003", 196):
        before = ask(client, user=user, mode="scanning")["items"]
        rating = {"user": user, "item": before[0]["item"], "rating": 5}
        for _ in range(2):
            assert client.post("/api/ratings", json=rating).json() == {"received": 1, "stored": 1}
        after = ask(client, user=user, mode="scanning")
        assert after["source"] == "cf"
        assert before[0]["item"] not in [entry["item"] for entry in after["items"]]
        assert after["items"][0]["score"] != before[1]["score"]
    assert client.get("/api/status").json()["waiting_users"] == 2
    client.pilot.live.refresh()
    assert client.get("/api/status").json()["fitted_ratings"] == len(WORLD) + 2
    assert client.delete("/api/ratings", params={"user": 196}).status_code == 204
    assert ask(client, user=196)["source"] == "popularity"


def test_an_empty_study_names_its_fallbacks(api):
    client = api(catalog=catalog_of(12))
    client.post("/api/ratings", json=GOOD)
    for _ in range(2):
        answer = ask(client, user="u", n=100)
        assert (answer["source"], answer["mode"]) == ("catalog", "scanning")
        anonymous = client.post("/api/recommendations", json={"history": {"i0": 1}}).json()
        assert (anonymous["mode"], anonymous["items"]) == ("scanning", answer["items"][:10])
        assert {entry["item"] for entry in answer["items"]} == {f"i{n}" for n in range(1, 12)}
        similar = client.get("/api/similar?item=i0").json()
        assert similar["source"] == "category"
        assert {entry["title"] for entry in similar["items"]} == {"Item 3", "Item 6", "Item 9"}
        client.pilot.live.refresh()
    assert client.get("/api/similar?item=i99").status_code == 404


def test_one_bad_rating_stores_none(api, database):
    client = api(catalog=catalog_of(3))
    client.post("/api/ratings", json=[GOOD])
    faults = {
        '"rating": 7': "Entry 2 of 2: The rating 7 is not on the scale 0 to 6",
        '"rating": NaN': "Entry 2 of 2, rating: ",
        '"rating": true': "Entry 2 of 2, rating: ",
        '"rating": 1, "mode": "typo"': "There is no mode 'typo'",
        '"rating": 1, "mode": "\\ud800"': "2, mode: ",
        '"rating": 1, "user": "\\u0000"': "2, user: ",
        '"rating": 1, "moed": "scanning"': "2, moed: ",
        '"rating": ': "JSON",
    }
    for fault, message in faults.items():
        body = f'[{{"user": 1, "item": 1, "rating": 1}}, {{"user": 2, "item": 2, {fault}}}]'
        answer = client.post(
            "/api/ratings", content=body, headers={"Content-Type": "application/json"}
        )
        assert answer.status_code == 422
        assert message in answer.json()["error"]
    assert client.post("/api/ratings", json=[GOOD] * 1001).status_code == 422
    assert client.post("/api/recommendations", json={"history": {"i0": 9}}).status_code == 422
    for query in ("", "user=u&n=0", "user=u&n=x", "user=u&mode=typo", "user=u&moed=scanning"):
        assert client.get(f"/api/recommendations?{query}").status_code == 422
    assert len(read_pilot(database)) == len(client.pilot.live.current()) == 1


def test_errors_name_the_fault_as_the_sender_sees_it(api):
    client = api(catalog=catalog_of(3))

    def error(path="/api/ratings", **request):
        return client.post(path, **request).json()["error"]

    assert error(json=GOOD | {"rating": 9}) == "The rating 9 is not on the scale 0 to 6."
    assert error(json=GOOD | {"time": "today"}) == "time: Input should be a valid number"
    form = {"Content-Type": "application/x-www-form-urlencoded"}  # as from curl -d
    assert "Content-Type: application/json" in error(content='{"user": "u"}', headers=form)
    assert error("/api/recommendations", content="{").startswith("The body is not valid JSON")


def test_a_failed_commit_is_not_acknowledged(api):
    client = api(catalog=catalog_of(3))

    def disk_full(_):
        raise OperationalError("COMMIT", None, OSError("disk full"))

    event.listen(client.pilot.store.engine, "commit", disk_full, once=True)
    assert client.post("/api/ratings", json=GOOD).status_code == 503
    assert client.pilot.live.current() is None
    assert client.post("/api/ratings", json=GOOD).status_code == 200


def test_calls_are_limited(api):
    client = api(
        catalog=catalog_of(3), limits={"api_calls_per_second": 5, "failures_per_minute": 1}
    )
    wrong = [client.get("/api/status", headers={"Authorization": "Bearer x"}) for _ in range(2)]
    assert [answer.status_code for answer in wrong] == [401, 429]
    codes = [client.get("/api/status").status_code for _ in range(60)]
    assert codes[:5] == [200] * 5
    assert 429 in codes
