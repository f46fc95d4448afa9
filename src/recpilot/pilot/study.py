"""A running study: a service with participants."""

import secrets
import time
from collections.abc import Mapping, Sequence
from typing import Any

from recpilot.data.catalog import Catalog
from recpilot.data.generating import generate
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.pilot.jobs import Job
from recpilot.pilot.planning import Estimate
from recpilot.pilot.reporting import Report
from recpilot.service import database
from recpilot.service.ranking import Source
from recpilot.service.service import NotYoursError, Service
from recpilot.service.settings import PilotSettings
from recpilot.service.store import Answer, Group, Participant

_GROUPS: tuple[Group, ...] = ("cf", "average")


class Pilot(Service):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.minimum = min(self.settings.minimum, len(self.catalog.items))
        self.report: Job[Report] = Job()
        self.estimate: Job[Estimate] = Job()
        # What made the list that each participant last read, by mode. Models change meanwhile.
        self.shown: dict[str, dict[str, Source]] = {}

    def close(self) -> None:
        for job in (self.report, self.estimate):
            job.discard("The server is stopping.")
        super().close()

    def join(self) -> str:
        """Admit someone who has consented. It returns their private token."""
        with self._writing:
            arm = secrets.choice(_GROUPS) if self.settings.split else None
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

    def _present(self, participant: Participant) -> str:
        if participant.person not in self._participants:
            raise NotYoursError("You have withdrawn from this study.")
        return participant.person


STUDY_FILE = "recpilot-pilot.db"
EXAMPLE_FILE = "recpilot-pilot-example.db"


def open_pilot(
    source: str | None = None,
    settings: PilotSettings | None = None,
    catalog: Catalog | None = None,
    ratings: Ratings | None = None,
) -> Pilot:
    """With no arguments, the generated example, which has a database of its own."""
    if source is None and settings is None and catalog is None and ratings is None:
        return _open_example()
    url = database.locate(STUDY_FILE if source is None else source)
    file = database.file_of(url)
    if catalog is None and ratings is None and file and not file.exists():
        raise InputError(f"There is no study in {file}. Start one with --items or --ratings.")
    return Pilot(url, settings, catalog, ratings)


def _open_example() -> Pilot:
    ratings = generate(
        users=300, items=150, density=0.2, modes=2, mode_effect=0.7, taste=0.5, scale=(0, 6)
    )
    return Pilot(database.locate(EXAMPLE_FILE), None, ratings.catalog, ratings, example=True)
