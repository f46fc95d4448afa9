"""recpilot tells a team whether a recommender will pay off, before they build it."""

from importlib import import_module
from typing import Any

# Each name is loaded on first use, so that `recpilot --help` does not wait for numba.
# __init__.pyi shows the same names to type checkers.
_HOMES = {
    "assess": "api",
    "compare": "api",
    "read_ratings": "inputs",
    "read_catalog": "reading.catalog",
    "build_ratings": "data.building",
    "generate": "data.generating",
    "load_results": "report.saving",
    "Assessment": "report.saving",
    "Catalog": "data.catalog",
    "Ratings": "data.ratings",
    "InputError": "errors",
    "Bias": "recommenders.bias",
    "Factors": "recommenders.factors",
    "FallbackWarning": "recommenders.model",
    "Histories": "recommenders.protocol",
    "ImplicitFactors": "recommenders.implicit_factors",
    "ItemAverage": "recommenders.item_average",
    "ItemKNN": "recommenders.item_knn",
    "ModeAware": "recommenders.mode_aware",
    "Popularity": "recommenders.popularity",
    "ReferenceGroup": "recommenders.reference_group",
    "UserKNN": "recommenders.user_knn",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'recpilot' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
