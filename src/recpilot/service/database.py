"""Connect to SQLite or PostgreSQL, and bring the tables up to date."""

import os
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from recpilot.errors import InputError

VERSION_TABLE = "pilot_version"
_WINDOWS = os.name == "nt"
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
        # A prepared statement belongs to a session, which a pooler may swap.
        options = {"connect_timeout": 10, "prepare_threshold": None}
        try:
            engine = create_engine(
                url, hide_parameters=True, pool_pre_ping=True, connect_args=options
            )
        except ImportError:
            raise InputError(
                "PostgreSQL needs its client library here. Install libpq, or 'psycopg[binary]'."
            ) from None
        if read_only:
            engine.update_execution_options(
                postgresql_readonly=True, isolation_level="REPEATABLE READ"
            )
        return engine
    if read_only:
        url = url.set(database=file.resolve().as_uri(), query={"mode": "ro", "uri": "true"})
    else:
        _prepare(url, file)
    engine = create_engine(
        url, hide_parameters=True, connect_args={"timeout": 30, "isolation_level": None}
    )
    if not read_only:
        event.listen(engine, "connect", _make_durable)
    # Left to itself, the driver would run migrations outside any transaction.
    event.listen(engine, "begin", _begin)
    return engine


@contextmanager
def reading(source: str) -> Iterator[Connection]:
    """A study's database as it stands, whether or not a server is writing to it."""
    url = locate(source)
    engine = connect(url, read_only=True)
    try:
        with explained(url), engine.connect() as connection:
            if version_of(connection) is None:
                raise InputError(f"There is no pilot study in {describe(url)}.")
            yield connection
    finally:
        engine.dispose()


def _begin(connection: Connection) -> None:
    """SQLite waits for the write lock only at the start, and not after a read."""
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")


def _make_durable(connection: Any, _: object) -> None:
    """Readers never block the writer, a commit is on disk, and deleted rows are overwritten."""
    # On macOS, only fullfsync gets past the drive's cache.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def empty_log(engine: Engine) -> bool:
    """Fold SQLite's log into the file. False if it is in use: waiting would hold up all writes."""
    if file_of(engine.url) is None:
        return True
    with closing(sqlite3.connect(str(engine.url.database), timeout=0)) as connection:
        try:
            _make_durable(connection, None)
            busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        except sqlite3.OperationalError:
            return False
    return not busy


def create_private(file: Path) -> None:
    """Create a file that only its owner can open, unless there is one."""
    if not file.exists():
        file.touch(0o600)
        if _WINDOWS:  # where the mode does nothing. S-1-3-4 stands for the owner.
            command = ["icacls", str(file), "/inheritance:r", "/grant:r", "*S-1-3-4:F"]
            if subprocess.run(command, capture_output=True).returncode:
                file.unlink()
                raise InputError(f"Cannot keep others from reading {file}. Use an NTFS drive.")


def _prepare(url: URL, file: Path) -> None:
    """All that can refuse a SQLite file, before anything is written to it."""
    if sqlite3.sqlite_version_info < (3, 35):  # the first with RETURNING
        raise InputError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and serving needs 3.35. "
            "Use a newer Python, or give --database a postgresql:// URL."
        )
    create_private(file)
    engine = connect(url, read_only=True)
    try:
        tables = inspect(engine).get_table_names()
    finally:
        engine.dispose()
    if tables and VERSION_TABLE not in tables:
        raise InputError(f"{file} holds other tables, and no study. Give another --database.")
    if _WINDOWS:  # elsewhere the log gets the mode of the database
        create_private(Path(f"{file}-wal"))


def version_of(connection: Connection) -> str | None:
    """None where there is no study. A version from a later release is refused."""
    context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
    version = context.get_current_revision()
    known = {script.revision for script in ScriptDirectory(_SCRIPTS).walk_revisions()}
    if version is not None and version not in known:
        raise InputError(f"A later recpilot wrote this database (version {version}). Upgrade.")
    return version


def migrate(connection: Connection) -> None:
    """Create or upgrade the tables."""
    version_of(connection)
    config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    command.upgrade(config, "head")
