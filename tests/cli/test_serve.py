import json
import signal
import socket
import stat
import subprocess

import httpx
import pytest
from pilot.harness import COMMAND, Person, secrets_in, served
from typer.testing import CliRunner

from recpilot.cli.app import app
from recpilot.errors import InputError
from recpilot.pilot import planning


def test_no_arguments_serve_the_example_on_loopback_with_generated_secrets(tmp_path):
    with served(tmp_path, environment={}) as server, httpx.Client(base_url=server.url) as client:
        assert server.url.startswith("http://127.0.0.1:")
        keys = secrets_in(tmp_path / "recpilot-pilot-example.db.secrets.toml")
        assert not any(key in server.said for key in keys)
        assert "This is an example" in client.get("/", timeout=60).text
        assert client.get("/api/status").status_code == 401
        client.headers["Authorization"] = f"Bearer {keys.api_key}"
        assert client.get("/api/recommendations?user=user001").json()["source"] == "cf"
        client.timeout = 60
        assert "18,000 generated" in Person(client).sign_in(keys.organizer_password).page.text
    assert server.returncode == 0
    files = {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}
    database = "recpilot-pilot-example.db"
    assert files == {database: 0o600, f"{database}.secrets.toml": 0o600}
    command = [*COMMAND, "inspect", database, "--json"]
    data = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)["data"]
    assert (data["ratings"], data["scale"]) == (18_000, [0, 6])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("serve --port 0 --database typo.db", "no study in typo.db"),
        ("serve --port 0 --database mysql://localhost/x", "SQLite file or a postgresql"),
        ("serve --port 0 --config absent.toml", "Cannot use absent.toml"),
        ("serve --port {busy}", "Cannot listen"),
        ("estimate", "either --items or --size"),
    ],
)
def test_bad_arguments_leave_nothing_behind(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        words = arguments.format(busy=busy.getsockname()[1]).split()
        with pytest.raises(InputError, match=message):
            CliRunner().invoke(app, words, catch_exceptions=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("high", "warns"), [(5, False), (10, True)])
def test_ratings_on_another_scale_than_the_studys_are_pointed_out(
    tmp_path, monkeypatch, high, warns
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("recpilot.web.app.run", lambda *_: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    (tmp_path / "r.csv").write_text("user,item,rating\nu,a,1\nu,b,3\nv,a,5\n")
    (tmp_path / "s.toml").write_text(f"[scale]\nhigh = {high}")
    words = ["serve", "--port", "0", "--ratings", "r.csv", "--config", "s.toml"]
    said = CliRunner().invoke(app, words, catch_exceptions=False).output
    assert ("scale is 1 to 5, and the study's 1 to 10" in said) == ("Warning" in said) == warns


def test_estimate_prints_its_table_and_its_answer(monkeypatch):
    monkeypatch.setattr(planning, "SIZES", (20,))
    said = CliRunner().invoke(app, ["estimate", "--size", "60"], catch_exceptions=False).stdout
    assert "  30 items each: over 20 participants\n" in said
    assert "would not show even with 20" in said
    assert "participants × items × 2 modes" in said


def test_estimate_takes_only_the_catalogues_flags(monkeypatch, tmp_path):
    (items := tmp_path / "i.csv").write_text("ref,x\n" + "".join(f"a{n},b\n" for n in range(30)))
    arguments = ["estimate", "--items", str(items), "--size", "30", "--user-column", "u"]
    assert "No such option" in CliRunner().invoke(app, arguments).output
    monkeypatch.setattr(planning, "SIZES", (20,))
    arguments[3:] = "--catalog-item-column", "ref"
    assert "among 30 items" in CliRunner().invoke(app, arguments).stdout
