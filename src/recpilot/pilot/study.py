"""A running study: the database and the live models, kept in step."""

import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from sqlalchemy import URL

from recpilot.data.catalog import Catalog
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.pilot import database, loading
from recpilot.pilot.advising import Adviser, Source
from recpilot.pilot.browsing import Shelf
from recpilot.pilot.changes import Cells
from recpilot.pilot.jobs import Job
from recpilot.pilot.launching import launch
from recpilot.pilot.live import Live
from recpilot.pilot.planning import Estimate
from recpilot.pilot.reporting import Report
from recpilot.pilot.settings import PilotSettings
from recpilot.pilot.store import Answer, Arm, Participant, Rating, Store

_ARMS: tuple[Arm, ...] = ("cf", "average")


class NotYoursError(Exception):
    """The data belongs to a participant, or the participant has withdrawn."""


class Pilot:
    def __init__(
        self,
        url: URL,
        settings: PilotSettings | None = None,
        catalog: Catalog | None = None,
        ratings: Ratings | None = None,
        *,
        example: bool = False,
    ) -> None:
        self.url = url
        with database.explained(url), ExitStack() as opened:
            self.store = Store(engine := database.connect(url))
            opened.callback(engine.dispose)
            opened.enter_context(database.claimed(engine))
            database.migrate(engine)
            with engine.begin() as connection:
                self.settings = launch(connection, settings, catalog, ratings, example=example)
                facts = loading.load_facts(connection)
                anchors = [*self.settings.anchors, *loading.load_anchors(connection)]
                self.shelf = Shelf(loading.load_catalog(connection), anchors)
                stored = loading.load_ratings(connection)
            self._opened = opened.pop_all()
        self.id: str = facts["study"]
        self.generated: bool = facts["generated"]
        self.minimum = min(self.settings.minimum, len(self.shelf.items))
        self.live = Live(stored, self.settings)
        self.adviser = Adviser(self.live, self.shelf)
        self.report: Job[Report] = Job()
        self.estimate: Job[Estimate] = Job()
        # What made the list that each participant last read, by mode. Models change meanwhile.
        self.shown: dict[str, dict[str, Source]] = {}
        self._participants = {participant.person for participant in self.store.participants()}
        # Writes reach the database and the models in the same order, and none follows a withdrawal.
        self._writing = threading.Lock()

    def close(self) -> None:
        for job in (self.report, self.estimate):
            job.discard("The server is stopping.")
        self.live.close()
        self._opened.close()

    def join(self) -> str:
        """Admit someone who has consented. It returns their private token."""
        with self._writing:
            arm = secrets.choice(_ARMS) if self.settings.split else None
            participant, token = self.store.join(self.id, arm)
            self._participants.add(participant.person)
        return token

    def set_purpose(self, participant: Participant, purpose: str) -> None:
        with self._writing:
            self.store.set_purpose(participant.person, purpose)

    def respond(
        self,
        participant: Participant,
        rated: Mapping[str, Mapping[str, float]],
        unseen: Sequence[str],
    ) -> None:
        """Store {item: {mode: rating}}, and the items that the participant has not seen."""
        with self._writing:
            person = self._present(participant)
            self.store.respond(person, rated, unseen)
            cells, now = self.live.state.cells(person), time.time()
            cells = {k: v for k, v in cells.items() if k[0] not in rated and k[0] not in unseen}
            for item, values in rated.items():
                cells |= {(item, mode): (value, now) for mode, value in values.items()}
            self.live.replace(person, cells)

    def answer(self, participant: Participant, answers: Sequence[Answer]) -> None:
        with self._writing:
            self._present(participant)
            self.store.answer(answers)

    def withdraw(self, participant: Participant) -> None:
        had_rated = bool(self.live.state.cells(participant.person))
        self._erase(participant.person)
        self.shown.pop(participant.person, None)
        if had_rated:
            self.report.discard("Someone has withdrawn, so the report was deleted. Run it again.")

    def refuse_participant(self, user: str | None) -> None:
        """Participants agreed to a study. An application may neither read nor write as them."""
        if user in self._participants:
            raise NotYoursError("This id belongs to a participant of the study.")

    def add_ratings(self, ratings: Sequence[Rating]) -> int:
        """Store an application's ratings, all or none. It returns how many took effect."""
        for place, rating in enumerate(ratings, 1):
            self.refuse_participant(rating.person)
            try:
                self.adviser.check(rating.mode, [rating.rating])
            except InputError as error:
                entry = f"Entry {place} of {len(ratings)}: " if len(ratings) > 1 else ""
                raise InputError(f"{entry}{error}") from None
        with self._writing:
            stored = self.store.rate(ratings)
            people: dict[str, Cells] = {}
            for person, item, mode, value, when in stored:
                people.setdefault(person, {})[item, mode] = value, when or 0
            for person, cells in people.items():
                self.live.add(person, cells)
        return len(stored)

    def forget(self, user: str) -> None:
        """Delete the ratings of an application's user."""
        self.refuse_participant(user)
        self._erase(user)

    def _erase(self, person: str) -> None:
        with self._writing:
            self.store.erase(person)
            self.live.replace(person, {})
            self._participants.discard(person)  # only now may the API ask about this id
            self.store.scrub()

    def _present(self, participant: Participant) -> str:
        if participant.person not in self._participants:
            raise NotYoursError("You have withdrawn from this study.")
        return participant.person
