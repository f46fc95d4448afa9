"""How the functions that only kernels call are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def inner(function: F) -> F:
    """Compile without a way in from Python, which takes as long to compile as a small function.

    It counts no references either, so it cannot make or return an array. Threads that count
    references to one array slow each other down.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(F, numba.njit(error_model="numpy", **options)(function))
