"""What the database holds of participants, and of the study's progress."""

import secrets
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from sqlalchemy import Connection, Table, delete, func, select, update

from recpilot.pilot.cards import Card, Submission
from recpilot.service import schema
from recpilot.service.store import Rating, Repository, hashed, participant_prefix, upsert

Group: TypeAlias = Literal["cf", "average"]


class Participant(NamedTuple):
    person: str
    purpose: str
    arm: Group | None


class Answer(NamedTuple):
    """The questionnaire on one list."""

    person: str
    mode: str
    relevance: int
    novelty: int
    source: str
    listed: list[str] | None = None

    @property
    def scores(self) -> str:
        return f"{self.relevance} {self.novelty}"


class Records:
    def __init__(self, store: Repository) -> None:
        self.store = store

    def join(self, token: str, arm: Group | None) -> Participant:
        """Only a hash of the private token is kept."""
        person = participant_prefix(self.store.study) + secrets.token_hex(8)
        row = {"token_hash": hashed(token), "consented_at": time.time()}
        participant = Participant(person, "", arm)
        with self.store.transaction() as connection:
            connection.execute(schema.participants.insert(), participant._asdict() | row)
        return participant

    def find(self, token: str) -> Participant | None:
        return next(iter(self.participants(token_hash=hashed(token))), None)

    def participants(self, **columns: str) -> list[Participant]:
        query = select(*schema.participants.c[Participant._fields]).filter_by(**columns)
        return [Participant(*row) for row in self.store.read(query.order_by("consented_at"))]

    def finished(self, minimum: int) -> int:
        """How many participants have rated this many items."""
        ratings = schema.ratings.c
        people = select(ratings.person).group_by(ratings.person)
        people = people.where(ratings.person.in_(select(schema.participants.c.person)))
        return len(self.store.read(people.having(func.count(ratings.item.distinct()) >= minimum)))

    def ratings_by_origin(self) -> Counter[str]:
        origin = schema.ratings.c.origin
        return Counter(dict(self.store.read(select(origin, func.count()).group_by(origin))))

    def set_purpose(self, person: str, purpose: str) -> None:
        change = update(schema.participants).filter_by(person=person).values(purpose=purpose)
        with self.store.transaction() as connection:
            connection.execute(change)

    def unseen(self, person: str) -> set[str]:
        return {row.item for row in self._rows(schema.unseen, person=person)}

    def drafts(self, person: str) -> dict[str, Card]:
        rows = self._rows(schema.drafts, person=person)
        return {row.item: Card(row.ratings, doubt=row.doubt) for row in rows}

    def answers(self, **columns: str) -> list[Answer]:
        return [Answer(*row) for row in self._rows(schema.answers, **columns)]

    def submission(self, person: str, page: str) -> Submission:
        rows = self._rows(schema.forms, person=person, form=hashed(page))
        return Submission(page, set(rows[0].sent) if rows else None)

    def save_cards(
        self, person: str, cards: Mapping[str, Card], submission: Submission, now: float
    ) -> None:
        """A draft leaves the item's saved answer in place."""
        settled = {item: card for item, card in cards.items() if not card.doubt}
        ratings = [
            Rating(person, item, mode, value, now)._asdict() | {"origin": "site"}
            for item, card in settled.items()
            for mode, value in card.ratings.items()
        ]
        unseen = [{"person": person, "item": item} for item, c in settled.items() if c.unseen]
        drafts = [
            {"person": person, "item": item, "ratings": card.ratings, "doubt": card.doubt}
            for item, card in cards.items()
            if card.doubt
        ]
        with self.store.transaction() as connection:
            for table, items, rows in (
                (schema.ratings, settled, ratings),
                (schema.unseen, settled, unseen),
                (schema.drafts, cards, drafts),
            ):
                replaced = table.c.item.in_(list(items))
                connection.execute(delete(table).filter_by(person=person).where(replaced))
                if rows:
                    connection.execute(table.insert(), rows)
            _remember(connection, person, submission)

    def save_answers(self, answers: Sequence[Answer], submission: Submission) -> None:
        with self.store.transaction() as connection:
            connection.execute(upsert(connection, schema.answers), [a._asdict() for a in answers])
            _remember(connection, answers[0].person, submission)

    def value(self, table: Table, name: str) -> Any:
        """From the facts or the results. None where there is none."""
        return next((row.value for row in self._rows(table, name=name)), None)

    def set_value(self, table: Table, name: str, value: Any) -> None:
        with self.store.transaction() as connection:
            connection.execute(delete(table).filter_by(name=name))
            if value is not None:
                connection.execute(table.insert(), {"name": name, "value": value})

    def _rows(self, table: Table, **columns: str) -> Sequence[Any]:
        return self.store.read(select(table).filter_by(**columns))


def _remember(connection: Connection, person: str, submission: Submission) -> None:
    row = {"person": person, "form": hashed(submission.page), "sent": submission.marks}
    connection.execute(upsert(connection, schema.forms), row)
