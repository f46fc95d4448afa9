"""One server a database."""

import socket
import subprocess
import time
from contextlib import closing, contextmanager

import psycopg
import pytest
from pilot.harness import catalog_of, emptied, free_port, program, unprivileged_folder
from sqlalchemy import make_url

from recpilot.errors import InputError
from recpilot.pilot.study import open_pilot
from recpilot.service import lease
from recpilot.service.store import Rating

RATING = [Rating("u", "i0", "scanning", 1)]


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(lease, "RENEWAL_SECONDS", 0.2)


def refused(database):
    with pytest.raises(InputError, match="Another recpilot"):
        open_pilot(database, catalog=catalog_of(9))


def test_a_second_server_is_refused(database, start):
    first = start(database, catalog_of(3))
    for _ in range(2):
        refused(database)
    first.close()
    assert len(start(database).catalog.items) == 3


def test_the_lease_outlasts_a_restart_of_postgresql(postgres, start):
    first = start(emptied(postgres), catalog_of(3))
    postgres.restart()
    refused(postgres)
    assert first.add_ratings(RATING) == 1


def test_a_server_that_stalled_is_replaced_and_writes_no_more(postgres, start, monkeypatch):
    monkeypatch.setattr(lease, "RENEWAL_SECONDS", 0.02)
    with monkeypatch.context() as stalled:
        stalled.setattr(lease.RowLease, "_renew", lambda _: None)
        first = start(emptied(postgres), catalog_of(3))
    with closing(open_pilot(postgres)) as second:
        with pytest.raises(lease.LeaseLostError):
            first.add_ratings(RATING)
        first.close()
        assert second.add_ratings(RATING) == 1


def test_a_running_server_of_the_first_release_is_respected(postgres):
    with psycopg.connect(emptied(postgres)) as old:
        old.execute("SELECT pg_advisory_lock(%s)", [int.from_bytes(b"recp")])
        refused(postgres)


@contextmanager
def pgbouncer(postgres):
    """It pools by transaction, so a session's locks and statements belong to nobody."""
    url, port = make_url(postgres), free_port()
    with unprivileged_folder() as where:
        (where["cwd"] / "users").write_text(f'"{url.username}" "{url.password}"')
        (where["cwd"] / "pool.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={url.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = md5\nauth_file = users\npool_mode = transaction\n"
        )
        with subprocess.Popen([program("pgbouncer"), "-q", "pool.ini"], **where) as process:
            try:
                while process.poll() is None:
                    with socket.socket() as probe:
                        if probe.connect_ex(("127.0.0.1", port)) == 0:
                            break
                    time.sleep(0.02)
                yield url.set(port=port).render_as_string(hide_password=False)
            finally:
                process.terminate()


def test_behind_pgbouncer(postgres):
    with pgbouncer(emptied(postgres)) as pooled:
        for _ in range(2):
            with closing(open_pilot(pooled, catalog=catalog_of(3))) as first:
                refused(pooled)
                refused(postgres)
                assert [first.add_ratings(RATING) for _ in range(10)] == [1] * 10
