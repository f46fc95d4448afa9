"""How every kernel is compiled.

numba's cache misses edits to other files, so a kernel calls only its own file and `vectors`.
"""

from collections.abc import Callable
from contextlib import suppress
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])
_UNUSABLE = OSError, EOFError, UnpicklingError


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """A full disk, or another user's or a damaged file, costs a compilation and not the run."""

    def load_overload(self, *key: Any) -> Any:
        with suppress(*_UNUSABLE):
            return super().load_overload(*key)

    def save_overload(self, *entry: Any) -> None:
        with suppress(*_UNUSABLE):
            super().save_overload(*entry)


def _compile(function: F, **options: Any) -> F:
    # Serial and without the GIL: numba's own threads can abort a server or a forked child.
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # no writable cache folder
        compiled._cache = _OptionalCache(function)  # as `cache=True` does with numba's own
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile with exact floating-point order."""
    return _compile(function)


def vector_kernel(function: F) -> F:
    """Compile with sums free to be reordered, so that they use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def inlined(function: F) -> F:
    """Compile into each caller, for a few lines inside a hot loop."""
    return _compile(function, inline="always")


def inner(function: F) -> F:
    """Compile with no way in from Python, which takes as long to compile as a small function.

    It counts no references either, so it cannot make or return an array. Threads that count
    references to one array slow each other down.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(F, numba.njit(error_model="numpy", **options)(function))
