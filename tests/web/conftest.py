from functools import cache

import pytest
from pilot.harness import KEYS, Person, database, postgres, start  # noqa: F401
from starlette.testclient import TestClient

from recpilot.web.app import LOOPBACK, create_app


@pytest.fixture
def people():
    """people(pilot) gives a function that makes visitors, each with cookies of their own."""

    @cache  # building the application costs more than most tests do
    def of(pilot, url="http://localhost"):
        app = create_app(pilot, KEYS, hosts=[*LOOPBACK, url.partition("//")[2]])
        return lambda address="10.0.0.1": Person(TestClient(app, url, client=(address, 1)))

    return of
