"""Connect to SQLite or PostgreSQL, and bring the tables up to date."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from recpilot.errors import InputError

VERSION_TABLE = "pilot_version"
_CLAIM = int.from_bytes(b"recp")
_SCRIPTS = Path(__file__).with_name("migrations")


def locate(source: str) -> URL:
    """The URL of a database that is given by URL or as the path of a SQLite file."""
    try:
        url = make_url(source) if "://" in source else URL.create("sqlite", database=source)
    except (ArgumentError, ValueError):
        raise InputError("The database's URL should read postgresql://user@host/name.") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InputError("The database must be a SQLite file or a postgresql:// URL.")
    return url


def file_of(url: URL) -> Path | None:
    return Path(str(url.database)) if url.get_backend_name() == "sqlite" else None


def describe(url: URL) -> str:
    """A name for messages and reports, without credentials."""
    file = file_of(url)
    return str(file) if file else f"the PostgreSQL database {url.database}"


@contextmanager
def explained(url: URL) -> Iterator[None]:
    try:
        yield
    except (DBAPIError, OSError, sqlite3.Error) as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise InputError(f"Cannot use {describe(url)}: {cause}") from None


def connect(url: URL, *, read_only: bool = False) -> Engine:
    file = file_of(url)
    if file is None:
        engine = create_engine(
            url, hide_parameters=True, pool_pre_ping=True, connect_args={"connect_timeout": 10}
        )
        if read_only:
            engine.update_execution_options(
                postgresql_readonly=True, isolation_level="REPEATABLE READ"
            )
        return engine
    if read_only:
        url = url.set(database=file.resolve().as_uri(), query={"mode": "ro", "uri": "true"})
    elif not file.exists():
        file.touch(0o600)
    engine = create_engine(
        url, hide_parameters=True, connect_args={"timeout": 30, "isolation_level": None}
    )
    if not read_only:
        event.listen(engine, "connect", _make_durable)
    # Left to itself, the driver would run migrations outside any transaction.
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine


def _make_durable(connection: Any, _: object) -> None:
    """Readers never block the writer, a commit is on disk, and deleted rows are overwritten."""
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


@contextmanager
def claimed(engine: Engine) -> Iterator[None]:
    """Keep a second server out: neither would see the other's ratings. A crash frees the claim."""
    file = file_of(engine.url)
    in_use = InputError(f"Another recpilot is serving {describe(engine.url)}. Stop it first.")
    if file is None:
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.detach()  # closing it then ends the session, and with it the lock
            for _ in range(20):  # the session of a killed server takes a moment to end
                if connection.scalar(select(func.pg_try_advisory_lock(_CLAIM))):
                    yield
                    return
                time.sleep(0.05)
        raise in_use
    lock = Path(f"{file.resolve()}.lock")
    with closing(sqlite3.connect(lock, timeout=0, check_same_thread=False)) as holder:
        try:
            holder.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise in_use from None
        try:
            yield
        finally:
            holder.close()
            lock.unlink(missing_ok=True)


def version_of(connection: Connection) -> str | None:
    """None where there is no study. A version from a later release is refused."""
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    version = context.get_current_revision()
    known = {script.revision for script in ScriptDirectory(_SCRIPTS).walk_revisions()}
    if version is not None and version not in known:
        raise InputError(f"A later recpilot wrote this database (version {version}). Upgrade.")
    return version


def migrate(engine: Engine) -> None:
    """Create or upgrade the tables, in one transaction."""
    with engine.begin() as connection:
        version_of(connection)
        config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
        config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
        command.upgrade(config, "head")
