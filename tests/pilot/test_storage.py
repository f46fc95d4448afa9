"""On SQLite and on PostgreSQL."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pilot.harness import catalog_of
from sqlalchemy import inspect

from recpilot.data.building import build_ratings
from recpilot.data.generating import generate
from recpilot.errors import InputError
from recpilot.inputs import is_pilot_database
from recpilot.pilot.exports import EXPORTS, export
from recpilot.pilot.study import open_pilot
from recpilot.reading.ratings import read_ratings
from recpilot.service import database as databases
from recpilot.service import schema
from recpilot.service.loading import read_pilot
from recpilot.service.service import NotYoursError
from recpilot.service.store import Answer, Rating

BOTH = {"scanning": 6, "problemistic": 0}


def rows(source):
    r = read_pilot(source)
    columns = zip(r.users, r.items, r.modes, r.values, strict=True)
    return {(r.user_ids[u], r.item_ids[i], r.mode_ids[m]): value for u, i, m, value in columns}


def test_the_migrations_build_todays_tables(database, start):
    with start(database, catalog_of(3)).store.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "pilot_version"})
        assert compare_metadata(context, schema.metadata) == []


def test_a_version_1_database_opens(database):
    """version_1.sql is frozen. If this fails, write a migration and leave the dump alone."""
    engine = databases.connect(databases.locate(database))
    with engine.begin() as connection:
        for statement in (
            Path(__file__).with_name("version_1.sql").read_text("utf-8").split(";\n")[:-1]
        ):
            portable = statement.replace("WITHOUT ROWID", "").replace("DOUBLE", "DOUBLE PRECISION")
            connection.exec_driver_sql(statement if engine.name == "sqlite" else portable)
    engine.dispose()
    before = rows(database)
    assert len(before) == 23
    with closing(open_pilot(database)) as pilot:
        participant = pilot.store.find("a-token-from-version-1")
        assert (participant.purpose, participant.arm) == ("a café evening", "cf")
        assert pilot.live.state.cells(participant.person)["item0", "problemistic"][0] == 0
        assert pilot.store.unseen(participant.person) == {"item1"}
        assert pilot.catalog.items["item0"].link == "https://example.org/0"
        assert [(a.relevance, a.novelty) for a in pilot.store.answers()] == [(5, 2)]
        assert (pilot.settings.minimum, pilot.settings.texts.title) == (2, "Generated study")
        assert len(pilot.ranker.recommend(participant.person, {}, "scanning", 3).entries) == 3
        pilot.add_ratings([Rating("new", "item1", "scanning", 4)])
    assert rows(database) == before | {("new", "item1", "scanning"): 4}


def test_a_later_version_is_refused(database, start):
    with closing(start(database, catalog_of(3))) as pilot, pilot.store.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE pilot_version SET version_num = '999'")
    for attempt in (read_pilot, open_pilot):
        with pytest.raises(InputError, match="A later recpilot"):
            attempt(database)


def test_a_second_server_is_refused(database, start):
    first = start(database, catalog_of(3))
    for _ in range(2):
        with pytest.raises(InputError, match="Another recpilot"):
            open_pilot(database, catalog=catalog_of(9))
    first.close()
    assert len(start(database).catalog.items) == 3


def test_ratings_come_back_as_they_went_in(database, start):
    ratings = generate(users=30, items=20, density=0.7, modes=2, scale=(0, 6), timed=True)
    start(database, ratings=ratings)
    assert is_pilot_database(database)
    assert read_pilot(database).digest() == ratings.digest()
    assert read_pilot(database).catalog == ratings.catalog


def test_ids_stay_text(database, start):
    ids = ["007", "7", "NA", "a'; --", "Ünï 🙂", "%s :x ?", "🙂" * 200]
    start(database, ratings=build_ratings(ids, ids, range(7)))
    assert rows(database) == {(name, name, "scanning"): n for n, name in enumerate(ids)}


def test_reading_creates_and_changes_nothing(database, start):
    with pytest.raises(InputError, match=r"Cannot use|no pilot study"):
        read_pilot(database)
    if "://" in database:
        engine = databases.connect(databases.locate(database))
        assert inspect(engine).get_table_names() == []
        engine.dispose()
    else:
        assert not Path(database).exists()
    start(database, catalog_of(3)).close()
    with pytest.raises(InputError, match="no ratings yet"):
        read_pilot(database)


def test_other_files_are_told_apart(tmp_path):
    (tmp_path / "r.csv").write_text("user,item,rating\n")
    assert not any(is_pilot_database(str(tmp_path / name)) for name in ("r.csv", "absent", "."))
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE notes (text)")
    before = other.read_bytes()
    with pytest.raises(InputError, match="no pilot study"):
        read_pilot(str(other))
    with pytest.raises(InputError, match="not a database"):
        open_pilot(str(tmp_path / "r.csv"), catalog=catalog_of(3))
    assert other.read_bytes() == before
    assert (tmp_path / "r.csv").read_text() == "user,item,rating\n"


def test_a_wrong_password_is_not_repeated(postgres):
    with pytest.raises(InputError, match="Cannot use the PostgreSQL database postgres") as caught:
        read_pilot(postgres.replace("pilot:", "pilot:hunter2"))
    assert "hunter2" not in str(caught.value)


def test_a_late_retry_never_undoes_a_later_rating(database, start):
    pilot = start(database, catalog_of(3))
    first, second = Rating("u", "i0", "scanning", 1, 100), Rating("u", "i0", "scanning", 5, 200)
    assert [pilot.add_ratings(batch) for batch in ([first], [second, first], [first])] == [1, 1, 0]
    assert rows(database) == {("u", "i0", "scanning"): 5}
    assert pilot.live.state.cells("u") == {("i0", "scanning"): (5, 200)}
    pilot.add_ratings([first._replace(rating=2, rated_at=time.time() + 1e6)])
    pilot.add_ratings([first._replace(rating=3, rated_at=time.time() + 1)])
    assert rows(database) == {("u", "i0", "scanning"): 3}  # a clock that ran ahead blocks nothing


def test_a_file_never_replaces_a_newer_rating(database, start):
    def file(*values):
        return build_ratings(["u", "u"], ["a", "b"], values, scale=(1, 5))

    start(database, ratings=file(1, 1)).add_ratings([Rating("u", "a", "scanning", 5)])
    start(database, ratings=file(2, 2)).forget("nobody")
    assert rows(database) == {("u", "a", "scanning"): 5, ("u", "b", "scanning"): 2}
    start(database, ratings=file(2, 2)).forget("u")
    assert start(database, ratings=file(2, 2)).live.state.cells("u") == {}


def test_withdrawal_leaves_no_trace(database, start):
    pilot = start(database, catalog_of(5))
    stays, leaves = (pilot.store.find(pilot.join()) for _ in range(2))
    for participant, purpose in ((stays, "kept"), (leaves, "a-telling-purpose")):
        pilot.set_purpose(participant, purpose)
        pilot.respond(participant, {"i0": BOTH}, ["i1"])
        pilot.answer(participant, [Answer(participant.person, "scanning", 1, 2, "cf")])
    pilot.live.refresh()
    pilot.withdraw(leaves)
    with pytest.raises(NotYoursError):  # a form that was on its way
        pilot.respond(leaves, {"i2": BOTH}, [])
    for name in EXPORTS.keys() - {"items"}:
        table = export(pilot.store.engine, name).decode()
        assert stays.person in table
        assert leaves.person not in table
    pilot.live.refresh()
    assert list(pilot.live.state.ratings.user_ids) == [stays.person]
    if "://" not in database:
        on_disk = b"".join(file.read_bytes() for file in Path(database).parent.iterdir())
        assert stays.person.encode() in on_disk
        assert leaves.person.encode() not in on_disk
        assert b"a-telling-purpose" not in on_disk


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"catalog": catalog_of(5, "Film")}, "another catalogue"),
        ({"scale": {"high": 10}}, "has ratings from 0 to 6"),
        ({"modes": [{"name": "scanning"}]}, "mode 'problemistic'"),
        ({"anchors": ["i99"]}, "anchor 'i99'"),
        ({"ratings": build_ratings(["u"], ["i0"], [9])}, "do not fit"),
        ({"ratings": build_ratings(["u"], ["i0"])}, "clicks"),
        ({"ratings": build_ratings(["u" * 201], ["i0"], [1])}, "over 200 characters"),
    ],
)
def test_a_restart_that_would_spoil_the_study_changes_nothing(database, start, change, message):
    pilot = start(database, catalog_of(5), minimum=3)
    pilot.respond(pilot.store.find(pilot.join()), {"i0": BOTH}, [])
    before = read_pilot(database)
    with pytest.raises(InputError, match=message):
        start(database, **change)
    with closing(open_pilot(database)) as again:
        assert again.settings == pilot.settings
    assert read_pilot(database).digest() == before.digest()
    assert read_pilot(database).catalog == before.catalog


def test_a_grown_catalogue_keeps_its_anchors(database, start):
    anchors = start(database, catalog_of(20)).catalog.anchors
    assert start(database, catalog_of(40)).catalog.anchors[:20] == anchors
    assert start(database, anchors=["i33"]).catalog.anchors[:21] == ["i33", *anchors]


def test_the_example_and_a_real_study_never_mix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    open_pilot(catalog=catalog_of(3)).close()
    for _ in range(2):
        open_pilot().close()
    example = read_pilot("recpilot-pilot-example.db")
    assert (len(example), example.account.generated) == (18_000, True)
    with pytest.raises(InputError, match="no ratings yet"):
        read_pilot("recpilot-pilot.db")
    with pytest.raises(InputError, match="holds the generated example"):
        open_pilot("recpilot-pilot-example.db", catalog=catalog_of(3))
    Path("recpilot-pilot.db").replace("recpilot-pilot-example.db")
    with pytest.raises(InputError, match="holds a real study"):
        open_pilot()


def test_an_earlier_export_brings_back_nothing_that_participants_took_away(
    database, start, tmp_path
):
    pilot = start(database, catalog_of(5))
    stays, leaves = (pilot.store.find(pilot.join()) for _ in range(2))
    for participant in (stays, leaves):
        pilot.respond(participant, {"i0": BOTH}, [])
    (file := tmp_path / "ratings.csv").write_bytes(
        export(pilot.store.engine, "ratings") + b"u,i1,3,scanning,1\r\n"
    )
    pilot.withdraw(leaves)
    pilot.respond(stays, {}, ["i0"])
    start(database, ratings=read_ratings(file))
    assert rows(database) == {("u", "i1", "scanning"): 3}
    another = str(tmp_path / "another.db")
    start(another, ratings=read_ratings(file))
    assert len(rows(another)) == 5
