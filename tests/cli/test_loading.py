import json
import sys

import pytest
from typer.testing import CliRunner

import recpilot as rp
from recpilot.cli.app import app
from recpilot.cli.running import load_recommender
from recpilot.data.exporting import csv_text
from recpilot.testing import example

SOURCE = """
import recpilot as rp

class Model:
    def fit(self, ratings):
        return rp.Bias().fit(ratings)
    def __call__(self):
        raise RuntimeError

instance = Model()
def factory(): return Model()
def needy(size): return Model()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "team_models.py").write_text(SOURCE)
    (tmp_path / "team_broken.py").write_text("import team_absent")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    sys.modules.pop("team_models", None)


@pytest.mark.parametrize("name", [":Model", ":instance", ":factory", ".py:Model"])
def test_an_instance_a_class_or_a_factory_loads(name):
    assert type(load_recommender(f"team_models{name}")).__name__ == "Model"


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("team_models", "give MODULE:NAME"),
        ("./team_models.py:Model", "give MODULE:NAME"),
        ("team_absent.models:Model", "team_absent is neither installed"),
        ("team_broken:Model", "importing it raised ModuleNotFoundError"),
        ("team_models:Other", "team_models.py has no Other"),
        ("team_models:needy", r"calling needy\(\) raised TypeError"),
    ],
)
def test_a_bad_reference_is_explained(reference, message):
    with pytest.raises(rp.InputError, match=message):
        load_recommender(reference)


def test_the_flag_repeats(folder):
    columns = example().to_columns()
    (folder / "ratings.csv").write_text(csv_text(columns, zip(*columns.values(), strict=True)))
    (folder / "quick.toml").write_text("[accuracy]\ndraws = 1\ndetails = false")
    flags = "--recommender team_models:Model --recommender team_models:factory --config quick.toml"
    run = CliRunner().invoke(app, f"accuracy ratings.csv --json {flags}", catch_exceptions=False)
    models = json.loads(run.stdout)["accuracy"]["models"]
    assert [model["name"] for model in models[-2:]] == ["Model", "Model (2)"]
