"""Throwaway databases and servers, and a scripted participant."""

import html
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import tomllib
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit

import psycopg
import pytest
import uvicorn

from recpilot.data.catalog import Catalog
from recpilot.pilot.cards import Card, Reply
from recpilot.pilot.study import open_pilot
from recpilot.service.settings import PilotSettings
from recpilot.web.app import create_app
from recpilot.web.keys import Keys
from recpilot.web.site import short_key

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


class Postgres(str):
    """The URL of a server, with `restart`."""


@contextmanager
def unprivileged_folder():
    """PostgreSQL and PgBouncer refuse to run as root. It gives subprocess's options."""
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        yield {"user": user, "cwd": Path(folder), "stdout": subprocess.DEVNULL}


@pytest.fixture(scope="session")
def postgres():
    """A new PostgreSQL server on loopback."""
    initdb, control = program("initdb"), program("pg_ctl")
    with unprivileged_folder() as where:

        def run(*arguments):
            subprocess.run(arguments, check=True, **where)

        password, port = os.urandom(12).hex(), free_port()
        (where["cwd"] / "password").write_text(password)
        run(initdb, "-Ddata", "-Upilot", "-Amd5", "--pwfile=password", "-EUTF8", "-N")
        options = "-Ddata", "-llog", "-w", "-o", f"-p {port} -h 127.0.0.1 -k '' -F"  # no fsync
        run(control, "start", *options)
        url = Postgres(f"postgresql://pilot:{password}@127.0.0.1:{port}/postgres")
        url.restart = lambda: run(control, "restart", *options)
        try:
            yield url
        finally:
            run(control, "stop", "-Ddata", "-m", "immediate")


def emptied(url):
    with psycopg.connect(url) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return str(url)


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """An empty database of each kind, as `--database` takes it."""
    if request.param == "sqlite":
        return str(tmp_path / "100% a study?.db")
    return emptied(request.getfixturevalue("postgres"))


@pytest.fixture
def start(tmp_path):
    """Starts a study, or restarts it. It refreshes only when the test says so."""
    opened = []

    def open_study(source=None, catalog=None, ratings=None, **settings):
        if opened:
            opened[-1].close()
        given = PilotSettings.checked({"refresh_seconds": 3600, "minimum": 10} | settings)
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


@contextmanager
def hosted(pilot):
    """The site's address, from a thread. That spares a process its imports."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(
            uvicorn.Config(create_app(pilot, KEYS), log_config=None, lifespan="off")
        )
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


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
        """With the hidden and the checked fields of the page, as a browser sends them."""
        data = {}
        for tag in re.findall("<input [^>]*>", self.page.text):
            field = {k: html.unescape(v) for k, v in re.findall(r'(\w+)="([^"]*)"', tag)}
            if field["type"] == "hidden" or tag.endswith((" checked>", " checked required>")):
                data[field["name"]] = field["value"]
        data = {name: value for name, value in (data | dict(fields)).items() if value is not None}
        self.page = self.client.post(self.root + path, data=data, follow_redirects=True, **options)
        return self.page

    def tab(self, path):
        """Another tab of the same browser."""
        other = Person(self.client, self.root)
        other.get(path)
        return other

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
        ids = re.findall(r'name="item-\w+" value="([^"]*)"', self.page.text)
        return [unquote(html.unescape(item)) for item in ids]

    def rate(self, opinion=lambda item: (5, 2), **more):
        """`opinion` gives an item's rating in each mode, or None for one that was not seen.

        A rating of "" presses Clear.
        """
        fields = {}
        for item in self.shown:
            key, values = short_key(item), opinion(item)
            if values is None:
                fields[f"unseen-{key}"] = "yes"
            names = dict.fromkeys(re.findall(rf'name="(rating-{key}-\w+)"', self.page.text))
            for name, value in zip(names, values or (), strict=False):
                if value is not None:
                    fields[name] = "" if value == "" else f"{value:g}"
        action = re.search('id="answers" method="post" action="([^"]*)"', self.page.text)[1]
        prefix = urlsplit(self.root).path
        return self.post(html.unescape(action).removeprefix(prefix), fields | more)

    def answer(self, *scores, **more):
        """Relevance and novelty of the first list, then of the second."""
        names = dict.fromkeys(re.findall(r'name="((?:relevance|novelty)-\w+)"', self.page.text))
        return self.post("/recommendations", dict(zip(names, scores, strict=False)) | more)


def take_part(pilot, rated=(), unseen=(), purpose=""):
    """A new participant with {item: {mode: rating}}, without the pages."""
    person = pilot.join(os.urandom(8).hex()).person
    pilot.set_purpose(person, purpose)
    cards = {item: Card(values) for item, values in dict(rated).items()}
    cards |= {item: Card(unseen=True) for item in unseen}
    pilot.respond(person, "page", [Reply(item, Card(), card) for item, card in cards.items()])
    return person
