"""Every read and write of people's data. A write that returns has been committed."""

import hashlib
import secrets
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from sqlalchemy import ColumnElement, Connection, Engine, Table, delete, select, update
from sqlalchemy.dialects import postgresql, sqlite

from recpilot.service import schema

Group: TypeAlias = Literal["cf", "average"]


class Participant(NamedTuple):
    person: str
    purpose: str
    arm: Group | None


class Rating(NamedTuple):
    person: str
    item: str
    mode: str
    rating: float
    rated_at: float | None = None


class Answer(NamedTuple):
    person: str
    mode: str
    relevance: int
    novelty: int
    source: str


def upsert(connection: Connection, table: Table, where: ColumnElement[bool] | None = None) -> Any:
    """An insert that replaces the row with the same key, if that row meets `where`."""
    dialect: Any = sqlite if connection.dialect.name == "sqlite" else postgresql
    insert = dialect.insert(table)
    values = {c.name: insert.excluded[c.name] for c in table.c if not c.primary_key}
    if not values:
        return insert.on_conflict_do_nothing()
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=values, where=where)


def participant_prefix(study: str) -> str:
    """How this study's participants' ids start, which tells them even after they withdraw."""
    return f"participant-{study}-"


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Repository:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def read(self, query: Any) -> Sequence[Any]:
        with self.engine.connect() as connection:
            return connection.execute(query).all()

    def join(self, study: str, arm: Group | None) -> tuple[Participant, str]:
        """A new participant and their private token, of which only a hash is kept."""
        participant = Participant(participant_prefix(study) + secrets.token_hex(8), "", arm)
        token = secrets.token_urlsafe(24)
        row = participant._asdict() | {"token_hash": _hashed(token), "consented_at": time.time()}
        with self.engine.begin() as connection:
            connection.execute(schema.participants.insert(), row)
        return participant, token

    def find(self, token: str) -> Participant | None:
        columns = schema.participants.c
        query = select(*columns[Participant._fields]).where(columns.token_hash == _hashed(token))
        return next((Participant(*row) for row in self.read(query)), None)

    def participants(self) -> list[Participant]:
        query = select(*schema.participants.c[Participant._fields]).order_by("consented_at")
        return [Participant(*row) for row in self.read(query)]

    def set_purpose(self, person: str, purpose: str) -> None:
        change = update(schema.participants).filter_by(person=person).values(purpose=purpose)
        with self.engine.begin() as connection:
            connection.execute(change)

    def rate(self, ratings: Iterable[Rating]) -> list[Rating]:
        """Store an application's ratings, all or none. It returns those that took effect.

        A rating with a time never replaces a later one, so a retry that arrives late is harmless.
        """
        now = time.time()
        latest: dict[tuple[str, str, str], tuple[float, Rating]] = {}
        for rating in ratings:
            when = now if rating.rated_at is None else min(rating.rated_at, now)
            if when >= latest.get(rating[:3], (when,))[0]:
                latest[rating[:3]] = when, rating
        table = schema.ratings
        stored = []
        with self.engine.begin() as connection:
            always = upsert(connection, table)
            newer = table.c.rated_at.is_(None) | (table.c.rated_at <= always.excluded.rated_at)
            for timed, statement in ((False, always), (True, upsert(connection, table, newer))):
                rows = [
                    rating._asdict() | {"rated_at": when, "origin": "api"}
                    for when, rating in latest.values()
                    if (rating.rated_at is not None) == timed
                ]
                if rows:
                    returning = statement.returning(*table.c[Rating._fields])
                    stored += [Rating(*row) for row in connection.execute(returning, rows)]
        return stored

    def respond(
        self, person: str, rated: Mapping[str, Mapping[str, float]], unseen: Sequence[str]
    ) -> None:
        """Store a participant's page: {item: {mode: rating}}, and the items they do not know."""
        now = time.time()
        ratings = [
            Rating(person, item, mode, value, now)._asdict() | {"origin": "site"}
            for item, values in rated.items()
            for mode, value in values.items()
        ]
        skips = [{"person": person, "item": item} for item in unseen]
        with self.engine.begin() as connection:
            for table, rows in ((schema.ratings, ratings), (schema.unseen, skips)):
                replaced = table.c.item.in_([*rated, *unseen])
                connection.execute(delete(table).filter_by(person=person).where(replaced))
                if rows:
                    connection.execute(table.insert(), rows)

    def unseen(self, person: str) -> set[str]:
        return {row.item for row in self.read(select(schema.unseen).filter_by(person=person))}

    def answer(self, answers: Sequence[Answer]) -> None:
        with self.engine.begin() as connection:
            connection.execute(upsert(connection, schema.answers), [a._asdict() for a in answers])

    def answers(self) -> list[Answer]:
        return [Answer(*row) for row in self.read(select(schema.answers))]

    def erase(self, person: str) -> None:
        with self.engine.begin() as connection:
            for table in (schema.ratings, schema.unseen, schema.answers, schema.participants):
                connection.execute(delete(table).filter_by(person=person))

    def scrub(self) -> None:
        """Empty SQLite's log, which would keep copies of deleted rows for a while."""
        if self.engine.dialect.name == "sqlite":
            with self.engine.connect() as connection:
                connection.connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
