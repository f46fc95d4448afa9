"""Lists for people and for items, each entry with the name of what chose it."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from recpilot.errors import InputError
from recpilot.service.catalog import CatalogIndex
from recpilot.service.changes import rows_of
from recpilot.service.live import RECENT, LiveModels, Snapshot

Source: TypeAlias = Literal["cf", "bias", "item average", "category", "catalog", "none"]


class ListEntry(NamedTuple):
    item: str
    score: float | None
    source: Source


class ListQuery(NamedTuple):
    """About a stored person, about `recent` ratings that are not stored, or about both."""

    person: str | None
    recent: Mapping[str, float]
    mode: str | None
    n: int


class RankedList(NamedTuple):
    entries: list[ListEntry]
    mode: str
    mode_probabilities: dict[str, float] | None  # None where the mode was given


def source_of(entries: list[ListEntry]) -> Source:
    """What leads the list. Fallbacks only ever fill its end."""
    return entries[0].source if entries else "none"


class Ranker:
    def __init__(self, live: LiveModels, catalog: CatalogIndex) -> None:
        self.live = live
        self.catalog = catalog

    def check(self, mode: str | None, ratings: Iterable[float] = ()) -> None:
        if mode is not None and mode not in self.live.modes:
            raise InputError(f"There is no mode {mode!r}, only {list(self.live.modes)}.")
        low, high = self.live.scale
        for rating in ratings:
            if not low <= rating <= high:
                raise InputError(f"The rating {rating:g} is not on the scale {low:g} to {high:g}.")

    def recommend(
        self, person: str | None, recent: Mapping[str, float], mode: str | None, n: int
    ) -> RankedList:
        self.check(mode, recent.values())
        return self.recommend_many([ListQuery(person, recent, mode, n)])[0]

    def recommend_many(self, questions: Sequence[ListQuery]) -> list[RankedList]:
        """For questions that have passed `check`. Together they cost far less than one by one."""
        state = self.live.state
        answers = self._in_modes(state, questions)
        groups: dict[tuple[str, int], list[int]] = {}
        for place, answer in enumerate(answers):
            groups.setdefault((answer.mode, questions[place].n), []).append(place)
        if cf := state.models and state.models.cf:
            for (mode, n), places in groups.items():
                histories = [_history(state, questions[place], mode) for place in places]
                for place, found in zip(places, cf.recommend_many(histories, n, mode), strict=True):
                    answers[place].entries.extend(
                        ListEntry(item, score, "cf" if source == cf.name else "bias")
                        for item, score, source in found
                    )
        for (person, recent, _, n), (entries, _, _) in zip(questions, answers, strict=True):
            if len(entries) < n:
                cells = {} if person is None else state.cells(person)
                entries[:] = self._filled(entries, {*recent, *(item for item, _ in cells)}, n)
        return answers

    def averages(self, person: str, mode: str, n: int) -> list[ListEntry]:
        """Im's "average evaluations of everybody" in this mode, without what the person rated."""
        state = self.live.state
        rated = {item: value for (item, _), (value, _) in state.cells(person).items()}
        found = state.models.averages[mode].recommend(rated, n) if state.models else []
        entries = [ListEntry(item, score, "item average") for item, score, _ in found]
        return self._filled(entries, rated.keys(), n)

    def similar(self, item: str, n: int) -> list[ListEntry] | None:
        """Items that are rated alike, then those in the same category. None if it is unknown."""
        models = self.live.state.models
        alike = models.similar.get(item) if models else None
        if alike is None and item not in self.catalog.items:
            return None
        entries = [ListEntry(other, similarity, "cf") for other, similarity in (alike or [])[:n]]
        listed = {item, *(entry.item for entry in entries)}
        others = (other for other in self.catalog.beside(item) if other not in listed)
        return entries + [ListEntry(o, None, "category") for o in islice(others, n - len(entries))]

    def liked_and_similar(self, item: str, liked: Set[str]) -> str | None:
        """Of the items that someone liked, the one that is rated most like `item`."""
        models = self.live.state.models
        alike = models.similar.get(item, []) if models else []
        return next((other for other, _ in alike if other in liked), None)

    def _filled(self, entries: list[ListEntry], rated: Set[str], n: int) -> list[ListEntry]:
        listed = {entry.item for entry in entries}
        others = (item for item in self.catalog.anchors if item not in rated and item not in listed)
        return entries + [
            ListEntry(item, None, "catalog") for item in islice(others, n - len(entries))
        ]

    def _in_modes(self, state: Snapshot, questions: Sequence[ListQuery]) -> list[RankedList]:
        """Empty answers, each in its given mode or else the likeliest.

        Stored ratings say which mode they were given in. For others the model must guess.
        """
        modes = self.live.modes
        shares: dict[int, dict[str, float]] = {}
        unlabeled: dict[int, Mapping[str, float]] = {}
        for place, (person, recent, mode, _) in enumerate(questions):
            if mode is None:
                latest = [] if person is None or recent else _latest_modes(state, person)
                if state.models and not latest:
                    unlabeled[place] = recent
                else:
                    seen = latest or modes
                    shares[place] = {name: seen.count(name) / len(seen) for name in modes}
        if state.models:
            inferred = state.models.infer_modes(list(unlabeled.values()))
            shares.update(zip(unlabeled, inferred, strict=True))
        return [
            RankedList([], mode or max(modes, key=shares[place].__getitem__), shares.get(place))
            for place, (_, _, mode, _) in enumerate(questions)
        ]


def _history(state: Snapshot, question: ListQuery, mode: str) -> str | Mapping[str, Any]:
    """In the quickest of the forms that the model takes."""
    person, recent, _, _ = question
    if person is None:
        return recent
    if not recent and person not in state.changes:
        return person
    history: dict[str, dict[str, float]] = {mode: {}}
    for (item, its_mode), (value, _) in state.cells(person).items():
        history.setdefault(its_mode, {})[item] = value
    history[mode].update(recent)
    return history


def _latest_modes(state: Snapshot, person: str) -> list[str]:
    ratings = state.ratings
    if ratings is None or ratings.times is None or person in state.changes:
        timed = sorted((when, key) for key, (_, when) in state.cells(person).items())
        return [mode for _, (_, mode) in timed[-RECENT:]]
    rows = rows_of(ratings, person)
    latest = ratings.modes[rows][np.argsort(ratings.times[rows], kind="stable")[-RECENT:]]
    return [ratings.mode_ids.labels[number] for number in latest.tolist()]
