import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

# A worker takes a whole file. These go first, so that none is left to run alone at the end.
SLOW = "test_end_to_end.py", "test_docs.py", "test_browser.py", "test_runner.py", "/studies/"


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not any(part in item.path.as_posix() for part in SLOW))


@pytest.fixture(scope="session")
def real_data():
    """Gives the path of a real data set's file, or skips the test."""
    root = Path(os.environ.get("RECPILOT_DATA", Path(__file__).parents[2] / "shared" / "data"))

    def find(name):
        if not (root / name).exists():
            pytest.skip(f"{name} is not under RECPILOT_DATA ({root})")
        return root / name

    return find


@pytest.fixture(scope="session")
def ml_100k(real_data, pytestconfig):
    """The folder of MovieLens 100K, which may not be passed on and so is fetched once."""
    script = real_data("get-ml-100k")
    folder = pytestconfig.cache.mkdir("ml-100k")
    with FileLock(folder / "lock"):
        if not (folder / "items.csv").exists():
            subprocess.run([sys.executable, script, folder], check=True)
    return folder
