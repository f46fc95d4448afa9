"""One world of each case of benchmarks/calibration.py."""

import runpy
from pathlib import Path

import pytest

script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "calibration.py"))


@pytest.mark.parametrize("case", script["CASES"])
def test_verdicts_on_known_worlds(case):
    worlds = [script["run_world"](case, 1000)]
    assert script["summarize"](case, worlds)["share"] == case.startswith("planted")
    assert all(abs(world["estimate"] - world["truth"]) < 0.015 for world in worlds)
