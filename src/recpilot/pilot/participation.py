"""What one participant has done, and what they are shown next."""

from collections.abc import Mapping
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from recpilot.pilot.browsing import draw_set
from recpilot.pilot.cards import Card
from recpilot.pilot.records import Answer, Participant
from recpilot.pilot.study import Pilot
from recpilot.seeds import stream
from recpilot.service.catalog import Item
from recpilot.service.ranking import ListEntry, source_of

LIST_LENGTH = 10
ANSWER_POINTS = range(7)  # the paper's questionnaire runs from 0 to 6, whatever the ratings do
RATED = "rated"  # the source of a list for someone who has rated the whole catalogue
_REASONS = {
    "cf": "It fits the overall pattern of your ratings.",
    "popularity": "It is among the most liked of the items that are left.",
    "bias": "It is among the best rated of the items that are left.",
    "catalog": "Picked from the catalogue: too few people have rated so far.",
}
_LONGEST_QUOTE = 70  # of a title in a reason, which should not outweigh the item itself
_BLIND_REASON = "Chosen from the ratings collected so far."


class Suggestion(NamedTuple):
    item: Item
    reason: str = ""


class ListToJudge(NamedTuple):
    mode: str
    source: str
    suggestions: list[Suggestion]
    answer: Answer | None = None  # on this very list

    @property
    def items(self) -> list[str]:
        return [suggestion.item.id for suggestion in self.suggestions]


class Participation:
    def __init__(self, pilot: Pilot, participant: Participant) -> None:
        self.pilot = pilot
        self.participant = participant

    @cached_property
    def saved(self) -> dict[str, Card]:
        return self.pilot.saved_cards(self.participant.person)

    @cached_property
    def drafts(self) -> dict[str, Card]:
        drafts = self.pilot.records.drafts(self.participant.person)
        return {item: card for item, card in drafts.items() if item in self.pilot.catalog.items}

    @cached_property
    def rated(self) -> dict[str, dict[str, float]]:
        """{item: {mode: rating}}"""
        return {item: card.ratings for item, card in self.saved.items() if card.ratings}

    @cached_property
    def answers(self) -> dict[str, Answer]:
        return {a.mode: a for a in self.pilot.records.answers(person=self.participant.person)}

    def card(self, item: str) -> Card:
        return self.drafts.get(item) or self.saved.get(item, Card())

    @cached_property
    def next_set(self) -> list[str]:
        """It stays the same until the participant answers."""
        rng = stream(len(self.saved), self.participant.person)
        return draw_set(self.pilot.catalog.anchors, self.saved.keys(), self.pilot.settings, rng)

    @property
    def ready(self) -> bool:
        """Someone who has been through the whole catalogue can do no more."""
        return len(self.rated) >= self.pilot.minimum or not self.next_set

    @property
    def headings(self) -> dict[str, str]:
        return self.pilot.settings.headings(self.participant.purpose)

    def lists(self, *, newest: bool) -> list[ListToJudge]:
        """One for each mode: the one that was judged, if any, or else today's.

        A fallback knows no mode, and the same one is not asked about twice.
        """
        lists: list[ListToJudge] = []
        for mode in self.headings:
            found = self._list(mode, newest)
            repeated = any(set(other.items) == set(found.items) for other in lists)
            if found.answer or found.source == "cf" or not repeated:
                lists.append(found)
        return lists

    def _list(self, mode: str, newest: bool) -> ListToJudge:
        today, answer = self._todays_list(mode), self.answers.get(mode)
        if answer is None or answer.listed == today.items:
            return today._replace(answer=answer)
        if newest:
            return today
        if answer.listed is None:  # an early release did not keep it
            return today._replace(answer=answer)
        items = self.pilot.catalog.items
        judged = [Suggestion(items[item]) for item in answer.listed if item in items]
        return ListToJudge(mode, answer.source, judged, answer)

    def _todays_list(self, mode: str) -> ListToJudge:
        values = {item: ratings[mode] for item, ratings in self.rated.items() if mode in ratings}
        items = self.pilot.catalog.items
        if entries := self._entries(mode, self.participant.person, {}):
            scale = self.pilot.settings.scale
            middle, usual = (scale.low + scale.high) / 2, fmean(values.values() or [0])
            liked = {item for item, value in values.items() if value > middle and value >= usual}
            suggestions = [Suggestion(items[e.item], self._reason(e, liked)) for e in entries]
            return ListToJudge(mode, source_of(entries), suggestions)
        # Nothing is left, so half of their ratings choose among the other half.
        half = {item: values[item] for item in self.pilot.catalog.anchors[1::2] if item in values}
        entries = self._entries(mode, None, half)
        return ListToJudge(mode, RATED, [Suggestion(items[entry.item]) for entry in entries])

    def _entries(
        self, mode: str, person: str | None, history: Mapping[str, float]
    ) -> list[ListEntry]:
        ranker, n = self.pilot.ranker, LIST_LENGTH
        while True:
            if self.participant.arm == "average":
                entries = ranker.averages(person or "", mode, n)
            else:
                entries = ranker.recommend(person, history, mode, n).entries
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
