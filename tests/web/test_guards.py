import pytest
from fastapi import FastAPI
from pilot.harness import BEARER, KEYS, catalog_of
from starlette.exceptions import HTTPException

from recpilot.errors import InputError
from recpilot.web import joining, organizer, questionnaire, rating
from recpilot.web.rate_limits import TokenBucket
from recpilot.web.site import parse_public_url


def routes(*routers, method):
    app = FastAPI()
    for router in routers:
        app.include_router(router)
    paths = [path for path, calls in app.openapi()["paths"].items() if method.lower() in calls]
    assert paths
    return [path.format(name="ratings", token="x") for path in paths]


@pytest.fixture
def pilot(start):
    return start(catalog=catalog_of(30))


def test_the_organizers_pages_need_the_password(pilot, people):
    person = people(pilot)().join().sign_in(KEYS.api_key)
    assert person.page.status_code == 403
    for path in routes(organizer.router, method="GET"):
        assert person.get(path).url.path == "/organizer/sign-in"
    for path in routes(organizer.router, method="POST"):
        assert person.post(path).url.path == "/organizer/sign-in"
    assert person.sign_in().page.url.path == "/organizer"
    assert person.client.get("/api/status").status_code == 401
    cookies = dict(person.client.cookies)
    person.post("/organizer/sign-out")
    person.client.cookies = cookies
    assert person.get("/organizer").url.path == "/organizer/sign-in"


def test_every_form_needs_its_token_and_our_own_origin(pilot, people):
    person = people(pilot)().join()
    person.rate()
    person.sign_in()
    page = person.get("/me")
    fields = {"sure": "yes", "consent": "yes", "password": KEYS.organizer_password}
    faults = [
        ({"csrf": "é"}, {}),
        ({}, {"Origin": "http://localhost:81"}),
        ({}, {"Origin": "null"}),
        ({}, {"Sec-Fetch-Site": "same-site"}),
    ]
    every = joining.router, rating.router, questionnaire.router, organizer.door, organizer.router
    for path in routes(*every, method="POST"):
        for change, headers in faults:
            person.page = page
            assert person.post(path, fields | change, headers=headers).status_code == 403, path
    person.page = page
    own = {"Origin": "http://localhost"}
    assert person.post("/withdraw", fields, headers=own).url.path == "/withdrawn"


def test_a_tab_left_open_cannot_write_as_the_next_person(pilot, people):
    person = people(pilot)().join("first")
    left_open = person.page
    person.post("/leave")
    assert "first" not in person.join("second").get("/me").text
    person.page = left_open
    assert person.rate().status_code == 403


def test_nobody_else_reads_or_writes_a_participants_data(pilot, people):
    visitor = people(pilot)
    visitor().join("a secret plan").rate()
    (owner,) = pilot.records.participants()
    before = pilot.live.state.cells(owner.person)
    other = visitor().join()
    assert other.get(f"/return/{owner.person}").status_code == 404
    assert "a secret plan" not in other.get(f"/me?person={owner.person}").text
    other.post("/withdraw", {"sure": "yes", "person": owner.person})
    api, user = other.client, {"user": owner.person}
    answers = [
        api.get("/api/recommendations", params=user, headers=BEARER),
        api.post("/api/recommendations", json=user, headers=BEARER),
        api.post("/api/ratings", json=user | {"item": "i0", "rating": 1}, headers=BEARER),
        api.delete("/api/ratings", params=user, headers=BEARER),
    ]
    assert [answer.status_code for answer in answers] == [403] * 4
    assert pilot.live.state.cells(owner.person) == before


def test_a_classroom_shares_no_allowance_once_joined(start, people):
    limits = {"joins_per_hour": 3, "pages_per_minute": 10, "visits_per_minute": 15}
    visitor = people(start(catalog=catalog_of(30), limits=limits | {"failures_per_minute": 1}))
    greedy, calm, _ = (visitor().join() for _ in range(3))
    late = visitor()
    late.get("/")
    assert late.post("/join", {"consent": "yes"}).status_code == 429
    assert visitor("10.0.0.2").join().page.url.path == "/rate"
    assert [visitor().sign_in("wrong").page.status_code for _ in range(2)] == [403, 429]
    assert visitor("10.0.0.3").sign_in("wrong").sign_in().page.url.path == "/organizer"
    assert 429 in [greedy.get("/me").status_code for _ in range(20)]
    assert 429 in [late.get("/").status_code for _ in range(20)]
    assert calm.rate().status_code == 200


def test_an_allowance_refills_and_says_when():
    now = [0.0]
    allowance = TokenBucket(2, 60, lambda: now[0])
    for now[0] in (0, 0, 30, 1000, 1000):
        allowance.spend("a")
    with pytest.raises(HTTPException) as refusal:
        allowance.spend("a")
    now[0] += int(refusal.value.headers["Retry-After"])
    assert now[0] == 1031
    allowance.spend("a")


def test_large_bodies_and_unknown_names_are_refused(pilot, people):
    client = people(pilot)().client
    large = b" " * (1024 * 1024 + 1)
    kinds = {"/api/ratings": "application/json", "/join": "application/x-www-form-urlencoded"}
    for path, kind in kinds.items():
        for body in (large, iter([large])):  # with a length, and chunked
            headers = BEARER | {"Content-Type": kind}
            assert client.post(path, content=body, headers=headers).status_code == 413
    assert client.get("/", headers={"Host": "other.example"}).status_code == 400
    headers = client.get("/", headers={"Host": "[::1]:8000"}).headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert headers["cache-control"] == "no-store"
    assert client.get("/docs").status_code == 404


@pytest.mark.parametrize(
    "url", ["pilot.example", "ftp://a", "https://a:x", "https://a/b?c", "https://u@a"]
)
def test_a_bad_public_url_is_refused(url):
    with pytest.raises(InputError, match="--public-url"):
        parse_public_url(url)
