"""The models in use, and the thread that keeps them fresh."""

import logging
import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recpilot.data.modes import in_mode
from recpilot.data.ratings import Ratings
from recpilot.kernels.threads import BUDGET, CoreBudget
from recpilot.recommenders.item_average import ItemAverage
from recpilot.recommenders.item_knn import ItemKNN
from recpilot.recommenders.mode_aware import ModeAware
from recpilot.service.changes import Cells, Change, cells_of, merged, rows_of
from recpilot.service.settings import PilotSettings

MOST_SIMILAR = 50
RECENT = 10  # the last ratings, which show the mode that someone is in


class Models:
    def __init__(self, ratings: Ratings, settings: PilotSettings) -> None:
        self.ratings = ratings
        self.cf = ModeAware(pooling=settings.pooling).fit(ratings)
        self.similar = ItemKNN().fit(ratings).similar_items(MOST_SIMILAR)
        self.averages = {
            mode: ItemAverage().fit(in_mode(ratings, number) or ratings)
            for mode in settings.mode_names
            for number in [ratings.mode_ids.numbers[mode]]
        }
        counts = np.bincount(ratings.modes, minlength=len(ratings.mode_ids))
        self._shares = dict(zip(ratings.mode_ids, (counts / len(ratings)).tolist(), strict=True))
        # Whatever is worked out on first use is worked out now, and not in somebody's request.
        person = ratings.user_ids[0]
        rows_of(ratings, person)
        self.infer_modes([{ratings.item_ids[0]: ratings.scale[1]}])
        for mode in ratings.mode_ids:
            self.cf.recommend(person, mode=mode)

    def infer_modes(self, histories: Sequence[Mapping[str, float]]) -> list[dict[str, float]]:
        """The probability of each mode. Where only one has ratings, there is nothing to infer."""
        if not histories or 1 in self._shares.values():
            return [self._shares] * len(histories)
        return self.cf.infer_modes(histories, RECENT)


class Snapshot(NamedTuple):
    """The models with what they have not seen. Take both at once, as a refresh swaps them."""

    models: Models | None
    changes: dict[str, Change]

    @property
    def ratings(self) -> Ratings | None:
        return self.models.ratings if self.models else None

    def cells(self, person: str) -> Cells:
        return cells_of(self.ratings, person, self.changes.get(person))


class LiveModels:
    """A person's own ratings count at once. Everybody else's count after the next refresh."""

    def __init__(self, ratings: Ratings | None, settings: PilotSettings) -> None:
        self.settings = settings
        self.scale = settings.scale.low, settings.scale.high
        stored = ratings.mode_ids if ratings else ()
        self.modes: Sequence[str] = list(dict.fromkeys([*settings.mode_names, *stored]))
        self.state = Snapshot(self._fit(ratings, {}), {})
        self.refreshes = 0
        self.refreshing = False
        self._lock = threading.Lock()
        self._one_refresh = threading.Lock()
        self._wake = threading.Event()
        self._stop = threading.Event()
        threading.Thread(target=self._keep_fresh, name="refresh", daemon=True).start()

    def add(self, person: str, cells: Cells) -> None:
        with self._lock:
            earlier = self.state.changes.get(person, Change({}, whole=False))
            self.state.changes[person] = earlier._replace(cells=earlier.cells | cells)
        self._wake.set()

    def replace(self, person: str, cells: Cells) -> None:
        with self._lock:
            self.state.changes[person] = Change(cells, whole=True)
        self._wake.set()

    def current(self) -> Ratings | None:
        """All the ratings as they are now."""
        state = self._copy()
        return self._merge(state.ratings, state.changes) if state.changes else state.ratings

    def refresh(self) -> None:
        with self._one_refresh:
            before = self._copy()
            if not before.changes:
                return
            self.refreshing = True
            try:
                models = self._fit(before.ratings, before.changes)
                with self._lock:
                    changes = self.state.changes.items()
                    later = {p: c for p, c in changes if before.changes.get(p) is not c}
                    self.state = Snapshot(models, later)
                self.refreshes += 1
            finally:
                self.refreshing = False

    def close(self) -> None:
        self._stop.set()
        self._wake.set()

    def _copy(self) -> Snapshot:
        with self._lock:
            return Snapshot(self.state.models, dict(self.state.changes))

    def _merge(self, base: Ratings | None, changes: dict[str, Change]) -> Ratings | None:
        return merged(base, changes, self.modes, self.scale)

    def _fit(self, base: Ratings | None, changes: dict[str, Change]) -> Models | None:
        ratings = self._merge(base, changes)
        return Models(ratings, self.settings) if ratings else None

    def _keep_fresh(self) -> None:
        BUDGET.set(CoreBudget(0))  # the other cores are for requests
        while self._wake.wait() and not self._stop.wait(self.settings.refresh_seconds):
            self._wake.clear()
            try:
                self.refresh()
            except Exception:
                logging.getLogger(__name__).exception("A refresh failed. The old models stay.")
                self._wake.set()
