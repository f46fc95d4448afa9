"""Throwaway databases and servers, and a scripted participant."""

import html
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import tomllib
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import psycopg
import pytest

from recpilot.data.catalog import Catalog
from recpilot.pilot.study import open_pilot
from recpilot.service.settings import PilotSettings
from recpilot.web.keys import Keys

KEYS = Keys("a-password-for-tests", "an-api-key-for-tests")
BEARER = {"Authorization": f"Bearer {KEYS.api_key}"}
ENVIRONMENT = {"RECPILOT_ORGANIZER_PASSWORD": KEYS[0], "RECPILOT_API_KEY": KEYS[1]}
COMMAND = [sys.executable, "-c", "from recpilot.cli.app import main; main()"]


def program(*names):
    """The path of the first of these that is installed. Without one, the test is skipped."""
    folders = [
        os.environ["PATH"],
        "/usr/sbin",
        *map(str, Path("/usr/lib/postgresql").glob("*/bin")),
    ]
    for name in names:
        if found := shutil.which(name, path=os.pathsep.join(folders)):
            return found
    stop = pytest.fail if os.environ.get("RECPILOT_NO_SKIPS") == "1" else pytest.skip
    return stop(f"{names[0]} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def postgres():
    """The URL of a new PostgreSQL server on loopback."""
    initdb, control = program("initdb"), program("pg_ctl")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(*arguments):
            subprocess.run(arguments, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        password, port = os.urandom(12).hex(), free_port()
        Path(folder, "password").write_text(password)
        run(
            initdb,
            "-D",
            "data",
            "-U",
            "pilot",
            "-A",
            "md5",
            "--pwfile=password",
            "-E",
            "UTF8",
            "-N",
        )
        options = f"-p {port} -h 127.0.0.1 -k '' -F"  # no fsync: only recpilot gets killed
        run(control, "start", "-D", "data", "-l", "log", "-w", "-o", options)
        try:
            yield f"postgresql://pilot:{password}@127.0.0.1:{port}/postgres"
        finally:
            run(control, "stop", "-D", "data", "-m", "immediate")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """An empty database of each kind, as `--database` takes it."""
    if request.param == "sqlite":
        return str(tmp_path / "100% a study?.db")
    url = request.getfixturevalue("postgres")
    with psycopg.connect(url) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return url


@pytest.fixture
def start(tmp_path):
    """Starts a study, or restarts it. It refreshes only when the test says so."""
    opened = []

    def open_study(source=None, catalog=None, ratings=None, **settings):
        if opened:
            opened[-1].close()
        given = PilotSettings.checked({"refresh_seconds": 3600} | settings)
        catalog = catalog or (ratings and ratings.catalog)
        opened.append(open_pilot(source or str(tmp_path / "study.db"), given, catalog, ratings))
        return opened[-1]

    yield open_study
    for pilot in opened:
        pilot.close()


def catalog_of(count, noun="Item"):
    return Catalog.from_rows((f"i{n}", f"{noun} {n}", "", [f"Kind {n % 3}"]) for n in range(count))


def listening(process):
    """The server's address, once it says that it listens, and all that it said."""
    said = ""
    for line in process.stdout:
        said += line
        assert "ended by itself" not in line, said
        if found := re.match(r"Listening on (\S+)/ ", line):
            return found[1], said
    raise AssertionError(f"The server did not start:\n{said}")


@contextmanager
def served(folder, *arguments, environment=ENVIRONMENT):
    """The real command, on a free port."""
    command = [*COMMAND, "serve", "--port", "0", *arguments]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            process.url, process.said = listening(process)
            yield process
        finally:
            process.terminate()


def secrets_in(path):
    return Keys(**tomllib.loads(path.read_text()))


class Person:
    """Someone who fills in the site's forms, through an HTTP client of their own."""

    def __init__(self, client, root=""):
        self.client, self.root = client, root

    def get(self, path):
        self.page = self.client.get(self.root + path, follow_redirects=True)
        return self.page

    def post(self, path, fields=(), **options):
        csrf = re.search(r'name="csrf" value="(\w+)"', self.page.text)[1]
        data = {"csrf": csrf} | dict(fields)
        self.page = self.client.post(self.root + path, data=data, follow_redirects=True, **options)
        return self.page

    def join(self, purpose="a rainy evening"):
        self.get("/")
        self.post("/join", {"consent": "yes"})
        self.link = re.search(r'href="(\S+/return/\S+)"', self.page.text)[1]
        self.post("/purpose", {"purpose": purpose})
        return self

    def sign_in(self, password=KEYS.organizer_password):
        self.get("/organizer")
        self.post("/organizer/sign-in", {"password": password})
        return self

    @property
    def shown(self):
        keys = re.findall(r'name="item-\d+" value="([^"]*)"', self.page.text)
        return [html.unescape(key) for key in keys]

    def rate(self, opinion=lambda item: (5, 2), path="/rate"):
        """`opinion` gives an item's rating in each mode, or None for one that was not seen."""
        fields = {}
        for place, key in enumerate(self.shown):
            fields[f"item-{place}"] = key
            if (values := opinion(unquote(key))) is None:
                fields[f"unseen-{place}"] = "on"
            for mode, value in enumerate(values or ()):
                fields[f"rating-{place}-{mode}"] = f"{value:g}"
        return self.post(path, fields)

    def answer(self, *scores):
        """Relevance and novelty of the first list, then of the second."""
        names = ("relevance-0", "novelty-0", "relevance-1", "novelty-1")
        return self.post("/recommendations", zip(names, scores, strict=False))
