"""The base of the built-in recommenders' settings."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from pydantic import ValidationError

from recpilot.data.ratings import Ratings
from recpilot.frozen import Frozen, explain

F = TypeVar("F", bound=Callable[..., Any])


def as_ratings(source: Any) -> Ratings:
    """`source` itself, or what `read_ratings` makes of a data frame or a file."""
    if isinstance(source, Ratings):
        return source
    from recpilot.reading.ratings import read_ratings  # slow to import

    return read_ratings(source)


def reads_frames(fit: F) -> F:
    """Let a `fit` method take a data frame in place of `Ratings`."""

    @wraps(fit)
    def reading(self: object, ratings: Any, *more: Any, **options: Any) -> Any:
        return fit(self, as_ratings(ratings), *more, **options)

    reading.__doc__ = fit.__doc__ or "A new fitted model, of `Ratings` or of a data frame."
    return cast(F, reading)


class Algorithm(Frozen):
    """A subclass's `fit` also takes a data frame, and a wrong setting raises `InputError`."""

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise explain(error) from None

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "fit" in vars(cls):
            cls.fit = reads_frames(vars(cls)["fit"])  # type: ignore[attr-defined]
