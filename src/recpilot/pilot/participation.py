"""What one participant has done, and what they are shown next."""

from collections.abc import Mapping
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from recpilot.pilot.browsing import draw_set
from recpilot.pilot.study import Pilot
from recpilot.seeds import stream
from recpilot.service.catalog import Item
from recpilot.service.ranking import ListEntry, source_of
from recpilot.service.store import Answer, Participant

LIST_LENGTH = 10
ANSWER_POINTS = range(7)  # the paper's questionnaire runs from 0 to 6, whatever the ratings do
_REASONS = {
    "cf": "It fits the overall pattern of your ratings.",
    "bias": "It is among the best rated of the items that are left.",
    "catalog": "Picked from the catalogue: too few people have rated so far.",
}
_LONGEST_QUOTE = 70  # of a title in a reason, which should not outweigh the item itself
_BLIND_REASON = "Chosen from the ratings collected so far."


class Suggestion(NamedTuple):
    item: Item
    reason: str


class Participation:
    def __init__(self, pilot: Pilot, participant: Participant) -> None:
        self.pilot = pilot
        self.participant = participant

    @cached_property
    def rated(self) -> dict[str, dict[str, float]]:
        """{item: {mode: rating}}"""
        rated: dict[str, dict[str, float]] = {}
        cells = self.pilot.live.state.cells(self.participant.person)
        for (item, mode), (value, _) in cells.items():
            rated.setdefault(item, {})[mode] = value
        return rated

    @cached_property
    def next_set(self) -> list[Item]:
        """It stays the same until the participant answers."""
        person, catalog = self.participant.person, self.pilot.catalog
        done = self.pilot.store.unseen(person) | self.rated.keys()
        chosen = draw_set(catalog.anchors, done, self.pilot.settings, stream(len(done), person))
        return [catalog.items[item] for item in chosen]

    @property
    def ready(self) -> bool:
        """Someone who has been through the whole catalogue can do no more."""
        return len(self.rated) >= self.pilot.minimum or not self.next_set

    @property
    def headings(self) -> dict[str, str]:
        return {m.name: m.heading(self.participant.purpose) for m in self.pilot.settings.modes}

    def suggestions(self, mode: str) -> list[Suggestion]:
        values = {item: ratings[mode] for item, ratings in self.rated.items() if mode in ratings}
        scale = self.pilot.settings.scale
        middle, usual = (scale.low + scale.high) / 2, fmean(values.values() or [0])
        liked = {item for item, value in values.items() if value > middle and value >= usual}
        entries, items = self._entries(mode), self.pilot.catalog.items
        self.pilot.shown.setdefault(self.participant.person, {})[mode] = source_of(entries)
        return [Suggestion(items[entry.item], self._reason(entry, liked)) for entry in entries]

    def answer(self, scores: Mapping[str, tuple[int, int]]) -> None:
        """Store {mode: (relevance, novelty)}."""
        person = self.participant.person
        shown = self.pilot.shown.get(person, {})  # a restart forgets it
        answers = [
            Answer(person, mode, *pair, shown.get(mode) or source_of(self._entries(mode)))
            for mode, pair in scores.items()
        ]
        self.pilot.answer(self.participant, answers)

    def _entries(self, mode: str) -> list[ListEntry]:
        ranker, person, n = self.pilot.ranker, self.participant.person, LIST_LENGTH
        while True:
            if self.participant.arm == "average":
                entries = ranker.averages(person, mode, n)
            else:
                entries = ranker.recommend(person, {}, mode, n).entries
            # Ratings from a file or the API may be of items that the site cannot show.
            shown = [entry for entry in entries if entry.item in self.pilot.catalog.items]
            if len(shown) >= LIST_LENGTH or len(entries) < n:
                return shown[:LIST_LENGTH]
            n *= 4

    def _reason(self, entry: ListEntry, liked: set[str]) -> str:
        """In a split, both groups get their reasons by one rule, so that neither can tell."""
        similar = self.pilot.ranker.liked_and_similar(entry.item, liked)
        title = similar and self.pilot.catalog.title(similar)
        if title and len(title) > _LONGEST_QUOTE:
            title = f"{title[:_LONGEST_QUOTE].rstrip()}…"
        if self.participant.arm:
            return f"People rate it like “{title}”, which you liked." if title else _BLIND_REASON
        if title and entry.source == "cf":
            return f"Because you liked “{title}”."
        return _REASONS[entry.source]
