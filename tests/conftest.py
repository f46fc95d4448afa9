import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """Gives the path of a real data set's file, or skips the test."""
    root = Path(os.environ.get("RECPILOT_DATA", Path(__file__).parents[2] / "shared" / "data"))

    def find(name):
        if not (root / name).exists():
            pytest.skip(f"{name} is not under RECPILOT_DATA ({root})")
        return root / name

    return find
