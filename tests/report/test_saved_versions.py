"""Results as each format version saved them, from generated data. Never edit those files."""

import json
from pathlib import Path

import pytest

import recpilot as rp
from recpilot.decision.results import FORMAT_VERSION

SAVED = sorted(Path(__file__).parent.glob("version_*/*.json"))
RENAMED = {"builders": "training_users"}  # in format 2


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(part, (*path, key))
    else:
        yield path, value


def test_each_kind_of_result_is_kept():
    latest = {path.stem for path in SAVED if path.parent.name == f"version_{FORMAT_VERSION}"}
    assert latest == {"default", "paper", "domains", "experiment"}


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_saved_results_open_whole_and_draw_again(path, tmp_path):
    page = rp.load_results(path).save(tmp_path).read_text()
    before, after = (json.loads(file.read_bytes()) for file in (path, tmp_path / "results.json"))
    assert after["format_version"] == FORMAT_VERSION
    kept = {
        (tuple(RENAMED.get(key, key) for key in keys), value)
        for keys, value in leaves(before)
        if keys[-1] != "format_version"
    }
    assert kept <= set(leaves(after))
    assert page.count("<svg") >= (1 if "experiment" in before else 3)
