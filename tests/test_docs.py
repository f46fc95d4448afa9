"""The examples in the docs run, their links lead somewhere, and the reference is complete."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from example_files import write_example

import recpilot
from recpilot.cli.app import app
from recpilot.decision.results import Result
from recpilot.studies.accuracy.study import AccuracySettings
from recpilot.studies.modes.study import ModesSettings

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
MANUAL = "\n".join(page.read_text() for page in PAGES)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(?:python|sh|toml)")], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path):
    """A TOML block that starts with `# name.toml` is saved under that name first."""
    write_example(tmp_path)
    for block in blocks(page, "toml"):
        if named := re.match(r"# (\S+\.toml)\n", block):
            (tmp_path / named[1]).write_text(block)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for program, language in ((["sh", "-e"], "sh"), ([sys.executable], "python")):
        script = "\n".join(blocks(page, language))
        done = subprocess.run(
            [*program, "-c", script],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w\- ]", "", h).lower().replace(" ", "-") for h in headings
            ]


def test_every_command_flag_name_and_key_is_in_the_manual():
    commands = typer.main.get_command(app).commands
    names = [f"recpilot {name}" for name in commands]
    names += [o for c in commands.values() for p in c.params for o in p.opts if o.startswith("--")]
    names += recpilot.__all__
    for model in (AccuracySettings, ModesSettings, Result):
        names += [f"`{field}`" for field in model.model_fields]
    assert [name for name in names if name not in MANUAL] == []


def test_the_type_stub_lists_the_public_names():
    stub = (Path(recpilot.__file__).parent / "__init__.pyi").read_text()
    assert sorted(re.findall(r" as (\w+)", stub)) == sorted(recpilot.__all__)
    assert all(getattr(recpilot, name) for name in recpilot.__all__)
