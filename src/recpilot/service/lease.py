"""One server a database: two would not see each other's ratings."""

import logging
import secrets
import sqlite3
import threading
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, Engine, delete, func, inspect, select, update
from sqlalchemy.exc import SQLAlchemyError

from recpilot.errors import InputError
from recpilot.service import database, schema

RENEWAL_SECONDS = 1.0
_MISSED_RENEWALS = 8  # after which the holder counts as dead
_STARTING = int.from_bytes(b"recp")  # release 0.1 holds this advisory lock for as long as it runs


class LeaseLostError(Exception):
    """Another server has taken the database over."""


class Lease:
    """The right to write. Call `acquire` before the migrations and `record` after them."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def acquire(self, connection: Connection) -> None:
        raise NotImplementedError

    def record(self, connection: Connection) -> None:
        pass

    def check(self, connection: Connection) -> None:
        """Refuse a write, unless the lease is sure to last until it is committed."""

    def release(self) -> None:
        raise NotImplementedError

    def _in_use(self) -> InputError:
        name = database.describe(self.engine.url)
        return InputError(f"Another recpilot is serving {name}. Stop it first.")


class FileLease(Lease):
    """A lock on a file beside the database. The system frees it when the process ends."""

    def __init__(self, engine: Engine, file: Path) -> None:
        super().__init__(engine)
        self._path = Path(f"{file.resolve()}.lock")
        self._holder: sqlite3.Connection | None = None

    def acquire(self, connection: Connection) -> None:
        holder = sqlite3.connect(self._path, timeout=0, check_same_thread=False)
        try:
            holder.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            holder.close()
            raise self._in_use() from None
        self._holder = holder

    def release(self) -> None:
        if self._holder:
            self._holder.close()
            self._path.unlink(missing_ok=True)


class RowLease(Lease):
    """A row that its holder keeps renewing.

    PostgreSQL's own locks belong to a session, which a restart ends and a pooler shares.
    """

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._holder = secrets.token_hex(16)
        self._ours = schema.lease.c.holder == self._holder
        self._released = threading.Event()

    def acquire(self, connection: Connection) -> None:
        if not connection.scalar(select(func.pg_try_advisory_xact_lock(_STARTING))):
            raise self._in_use()
        if not inspect(connection).has_table(schema.lease.name):
            return
        # The age of the last renewal would mislead after the database itself was down.
        first = connection.execute(select(schema.lease)).all()
        for _ in range(10 * _MISSED_RENEWALS if first else 0):
            time.sleep(RENEWAL_SECONDS / 10)
            if not (now := connection.execute(select(schema.lease)).all()):
                break
            if now != first:
                raise self._in_use()
        connection.execute(delete(schema.lease))

    def record(self, connection: Connection) -> None:
        connection.execute(schema.lease.insert(), {"holder": self._holder, "renewals": 0})
        threading.Thread(target=self._renew, name="lease", daemon=True).start()

    def check(self, connection: Connection) -> None:
        # FOR KEY SHARE holds up a takeover, but no renewal.
        held = select(schema.lease).where(self._ours).with_for_update(read=True, key_share=True)
        if connection.execute(held).first() is None:
            raise LeaseLostError("Another recpilot has taken this database over. Stop this one.")

    def release(self) -> None:
        self._released.set()
        with suppress(SQLAlchemyError), self.engine.begin() as connection:  # or else it lapses
            connection.execute(delete(schema.lease).where(self._ours))

    def _renew(self) -> None:
        renewal = update(schema.lease).where(self._ours)
        renewal = renewal.values(renewals=(schema.lease.c.renewals + 1) % 1_000_000)
        while not self._released.wait(RENEWAL_SECONDS):
            try:
                with self.engine.begin() as connection:
                    connection.execute(renewal)
            except SQLAlchemyError as error:
                logging.getLogger(__name__).debug("The lease was not renewed: %s", error)


def lease_on(engine: Engine) -> Lease:
    file = database.file_of(engine.url)
    return FileLease(engine, file) if file else RowLease(engine)
