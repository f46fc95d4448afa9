"""Models of other libraries, as recommenders. Importing this needs none of those libraries."""

from collections.abc import Callable
from typing import Any

from recpilot.adapters.implicit import Implicit
from recpilot.adapters.lenskit import LensKit
from recpilot.adapters.surprise import Surprise

__all__ = ["Implicit", "LensKit", "Surprise", "adapted"]

_BY_LIBRARY: dict[str, Callable[[Any], Any]] = {
    "surprise": Surprise,
    "implicit": Implicit,
    "lenskit": LensKit,
}


def adapted(model: Any) -> Any:
    """`model` in its library's adapter, or as it is where it comes from none of them."""
    for kind in type(model).__mro__:
        if adapter := _BY_LIBRARY.get(kind.__module__.partition(".")[0]):
            return adapter(model)
    return model
