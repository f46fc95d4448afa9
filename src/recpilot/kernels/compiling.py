"""How every kernel is compiled.

numba's cache misses edits to other files, so a kernel calls only its own file and `vectors`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def _compile(function: F, **options: Any) -> F:
    # Serial and without the GIL: numba's own threads can abort a server or a forked child.
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no writable cache folder
        return cast(F, numba.njit(**options)(function))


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
