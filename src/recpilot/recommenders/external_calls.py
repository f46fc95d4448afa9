"""Calling code that is not ours: one call at a time, repeatably, and with one clear error."""

import random
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import numpy as np

from recpilot.arrays import Array, Floats
from recpilot.errors import InputError

# One lock for all models, since they may share a library and do share the global generators.
_TURN = threading.RLock()


@dataclass(frozen=True)
class Caller:
    name: str
    seed: int = 0
    thread_safe: bool = False

    def fault(self, what: str) -> InputError:
        return InputError(f"The recommender {self.name!r} {what}")

    @contextmanager
    def calling(self, method: str) -> Iterator[None]:
        with nullcontext() if self.thread_safe else _seeded_turn(self.seed):
            try:
                yield
            except (Exception, SystemExit) as error:
                kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
                raise self.fault(f"failed in {method}: {kind}{error}") from error

    def require_unchanged(self, method: str, lent: Sequence[Array], kept: Sequence[Array]) -> None:
        if not all(np.array_equal(a, b, equal_nan=True) for a, b in zip(lent, kept, strict=True)):
            raise self.fault(f"changed its input in {method}. Let it work on a copy.")

    def numbers(self, method: str, answer: object, shape: tuple[int, ...]) -> Floats:
        """A new array of the scores, with NaN for None and for masked ones."""
        try:
            scores = np.asanyarray(answer)
            if scores.dtype == object and not any(isinstance(s, str | bytes) for s in scores.flat):
                scores = scores.astype(np.float64)
        except (TypeError, ValueError, RuntimeError) as error:
            raise self.fault(f"must return an array of numbers from {method}: {error}") from error
        if scores.dtype.kind not in "biuf":
            found = "text" if scores.dtype.kind in "OSUT" else scores.dtype.name
            raise self.fault(f"returned {found} from {method}, where numbers are needed.")
        if scores.shape != shape:
            found = "nothing" if answer is None else f"the shape {scores.shape}"
            raise self.fault(f"returned {found} from {method}, where the shape {shape} is needed.")
        numbers: Floats = np.asarray(np.ma.filled(scores.astype(np.float64), np.nan))
        if np.isinf(numbers).any():
            raise self.fault(f"returned an infinity from {method}. Use NaN for no opinion.")
        return numbers


@contextmanager
def _seeded_turn(seed: int) -> Iterator[None]:
    """Many models draw from the global generators, which would tie results to trial order."""
    with _TURN:
        python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)  # noqa: NPY002
