import pytest
from pilot.harness import KEYS, Person, database, postgres, start  # noqa: F401
from starlette.testclient import TestClient

from recpilot.web.app import create_app


@pytest.fixture
def people():
    """people(pilot) gives a function that makes visitors, each with cookies of their own."""

    def of(pilot):
        app = create_app(pilot, KEYS)
        return lambda address="10.0.0.1": Person(
            TestClient(app, "http://localhost", client=(address, 1))
        )

    return of
