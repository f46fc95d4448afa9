"""Lists for people and for items, each entry with the name of what chose it."""

from collections.abc import Iterable, Mapping, Set
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from recpilot.errors import InputError
from recpilot.pilot.browsing import Shelf
from recpilot.pilot.changes import Cells, rows_of
from recpilot.pilot.live import Live, State

Source: TypeAlias = Literal["cf", "bias", "item average", "category", "catalog", "none"]
_RECENT = 10  # ratings that show which mode a known user is in


class Entry(NamedTuple):
    item: str
    score: float | None
    source: Source


class Advice(NamedTuple):
    entries: list[Entry]
    mode: str
    mode_probabilities: dict[str, float] | None  # None where the mode was given


def source_of(entries: list[Entry]) -> Source:
    """What leads the list. Fallbacks only ever fill its end."""
    return entries[0].source if entries else "none"


class Adviser:
    def __init__(self, live: Live, shelf: Shelf) -> None:
        self.live = live
        self.shelf = shelf

    def check(self, mode: str | None, ratings: Iterable[float] = ()) -> None:
        if mode is not None and mode not in self.live.modes:
            raise InputError(f"There is no mode {mode!r}, only {list(self.live.modes)}.")
        scale = self.live.settings.scale
        for rating in ratings:
            if not scale.low <= rating <= scale.high:
                raise InputError(f"{rating:g} is not on the scale {scale.low:g} to {scale.high:g}.")

    def recommend(
        self, person: str | None, recent: Mapping[str, float], mode: str | None, n: int
    ) -> Advice:
        """For a stored person, for `recent` ratings that are not stored, or for both."""
        self.check(mode, recent.values())
        state, probabilities = self.live.state, None
        if mode is None:
            probabilities = self._likely_modes(state, person, recent)
            mode = max(self.live.modes, key=probabilities.__getitem__)
        entries: list[Entry] = []
        if state.models:
            cf = state.models.cf
            if person is None:
                found = cf.recommend(recent, n, mode)
            elif not recent and person not in state.changes:
                found = cf.recommend(person, n, mode)
            else:
                history = _by_mode(state.cells(person))
                history[mode] = {**history.get(mode, {}), **recent}
                found = cf.recommend(history, n, mode)
            entries = [
                Entry(item, score, "cf" if source == cf.name else "bias")
                for item, score, source in found
            ]
        if len(entries) < n:
            cells = {} if person is None else state.cells(person)
            entries = self._filled(entries, {*recent, *(item for item, _ in cells)}, n)
        return Advice(entries, mode, probabilities)

    def averages(self, person: str, mode: str, n: int) -> list[Entry]:
        """Im's "average evaluations of everybody" in this mode, without what the person rated."""
        state = self.live.state
        rated = {item: value for (item, _), (value, _) in state.cells(person).items()}
        found = state.models.averages[mode].recommend(rated, n) if state.models else []
        entries = [Entry(item, score, "item average") for item, score, _ in found]
        return self._filled(entries, rated.keys(), n)

    def similar(self, item: str, n: int) -> list[Entry] | None:
        """Items that are rated alike, then those in the same category. None if it is unknown."""
        models = self.live.state.models
        alike = models.similar.get(item) if models else None
        if alike is None and item not in self.shelf.items:
            return None
        entries = [Entry(other, similarity, "cf") for other, similarity in (alike or [])[:n]]
        listed = {item, *(entry.item for entry in entries)}
        others = (other for other in self.shelf.beside(item) if other not in listed)
        return entries + [Entry(o, None, "category") for o in islice(others, n - len(entries))]

    def liked_and_similar(self, item: str, liked: Set[str]) -> str | None:
        """Of the items that someone liked, the one that is rated most like `item`."""
        models = self.live.state.models
        alike = models.similar.get(item, []) if models else []
        return next((other for other, _ in alike if other in liked), None)

    def _filled(self, entries: list[Entry], rated: Set[str], n: int) -> list[Entry]:
        listed = {entry.item for entry in entries}
        others = (item for item in self.shelf.anchors if item not in rated and item not in listed)
        return entries + [Entry(item, None, "catalog") for item in islice(others, n - len(entries))]

    def _likely_modes(
        self, state: State, person: str | None, recent: Mapping[str, float]
    ) -> dict[str, float]:
        """Stored ratings say which mode they were given in. For others the model must guess."""
        modes = [] if person is None or recent else _latest_modes(state, person)
        if not modes and state.models:
            return state.models.cf.infer_mode(recent)
        modes = modes or list(self.live.modes)
        return {mode: modes.count(mode) / len(modes) for mode in self.live.modes}


def _by_mode(cells: Cells) -> dict[str, dict[str, float]]:
    history: dict[str, dict[str, float]] = {}
    for (item, mode), (value, _) in cells.items():
        history.setdefault(mode, {})[item] = value
    return history


def _latest_modes(state: State, person: str) -> list[str]:
    ratings = state.ratings
    if ratings is None or ratings.times is None or person in state.changes:
        timed = sorted((when, key) for key, (_, when) in state.cells(person).items())
        return [mode for _, (_, mode) in timed[-_RECENT:]]
    rows = rows_of(ratings, person)
    latest = ratings.modes[rows][np.argsort(ratings.times[rows], kind="stable")[-_RECENT:]]
    return [ratings.mode_ids.labels[number] for number in latest.tolist()]
