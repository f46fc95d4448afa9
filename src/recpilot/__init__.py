"""recpilot tells a team whether a recommender will pay off, before they build it."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

# Each name is loaded on first use, so that `recpilot --help` does not wait for numba.
# The stub, which type checkers read, is the one list of them.
_STUB = Path(__file__).with_suffix(".pyi").read_text("utf-8")
_HOMES = {name: home for home, name in re.findall(r"^from (\S+) import (\w+) as", _STUB, re.M)}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'recpilot' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
