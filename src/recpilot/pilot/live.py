"""The models in use, and the thread that keeps them fresh."""

import logging
import threading
from collections.abc import Sequence
from typing import NamedTuple

from recpilot.data.ratings import Ratings
from recpilot.kernels.threads import BUDGET, CoreBudget
from recpilot.pilot.changes import Cells, Change, cells_of, merged
from recpilot.pilot.models import Models
from recpilot.pilot.settings import PilotSettings


class State(NamedTuple):
    """The models with what they have not seen. Take both at once, as a refresh swaps them."""

    models: Models | None
    changes: dict[str, Change]

    @property
    def ratings(self) -> Ratings | None:
        return self.models.ratings if self.models else None

    def cells(self, person: str) -> Cells:
        return cells_of(self.ratings, person, self.changes.get(person))


class Live:
    """A person's own ratings count at once. Everybody else's count after the next refresh."""

    def __init__(self, ratings: Ratings | None, settings: PilotSettings) -> None:
        self.settings = settings
        self.scale = settings.scale.low, settings.scale.high
        stored = ratings.mode_ids if ratings else ()
        self.modes: Sequence[str] = list(dict.fromkeys([*settings.mode_names, *stored]))
        self.state = State(self._fit(ratings, {}), {})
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
                    self.state = State(models, later)
                self.refreshes += 1
            finally:
                self.refreshing = False

    def close(self) -> None:
        self._stop.set()
        self._wake.set()

    def _copy(self) -> State:
        with self._lock:
            return State(self.state.models, dict(self.state.changes))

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
