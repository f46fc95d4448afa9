"""The door: columns go in, and checked `Ratings` come out."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from recpilot.arrays import Floats, Ints
from recpilot.data.catalog import Catalog
from recpilot.data.events import Events, Kind
from recpilot.data.ids import UNKNOWN, Ids
from recpilot.data.ratings import NO_MODE, Ratings
from recpilot.data.summary import ReadReport
from recpilot.errors import InputError

Numbered: TypeAlias = tuple[Ids, Ints]
_LARGEST = 1e12


def build_ratings(
    users: Iterable[object],
    items: Iterable[object],
    values: ArrayLike | None = None,
    modes: Iterable[object] | None = None,
    times: ArrayLike | None = None,
    *,
    scale: tuple[float, float] | None = None,
    catalog: Catalog | None = None,
) -> Ratings:
    """Ratings from columns in memory. With no `values` they are clicks."""
    try:
        stars, moments = (c if c is None else np.asarray(c, np.float64) for c in (values, times))
    except (TypeError, ValueError, OverflowError):
        raise InputError("The values and the times must be numbers.") from None
    if stars is not None and stars.size:
        _check_values(stars, scale)
    return assemble(
        Ids.number(users),
        Ids.number(items),
        stars,
        None if modes is None else Ids.number(mode or NO_MODE for mode in modes),
        moments,
        scale=scale,
        catalog=catalog,
    )


def _check_values(values: Floats, scale: tuple[float, float] | None) -> None:
    if not (np.abs(values) < _LARGEST).all():
        raise InputError(f"A rating is not a finite number, or is past {_LARGEST:,.0f}.")
    if not scale and (stray := stray_rating(np.unique(values), len(values))):
        raise InputError(
            "The rating {:g} is far outside the others, {:g} to {:g}. If it means 'not rated', "
            "leave its rows out. If it is a rating, give the scale.".format(*stray)
        )


def assemble(
    users: Numbered,
    items: Numbered,
    values: Floats | None,
    modes: Numbered | None = None,
    times: Floats | None = None,
    *,
    scale: tuple[float, float] | None = None,
    catalog: Catalog | None = None,
    account: ReadReport | None = None,
) -> Ratings:
    """Ratings from numbered columns, with their account completed."""
    count = len(users[1])
    modes = modes or (Ids((NO_MODE,)), np.zeros(count, np.int32))
    if any(c is not None and len(c) != count for c in (items[1], values, modes[1], times)):
        raise InputError("The columns differ in length.")
    if count == 0:
        raise InputError("There are no ratings.")
    if values is not None and not np.isfinite(values).all():
        raise InputError("A rating is not a finite number.")
    kinds = np.full(count, Kind.UNSTATED if values is None else Kind.RATING, np.int8)
    events = Events(
        users[0], items[0], modes[0], users[1], items[1], modes[1], kinds, values, times
    )
    return from_events(replace(events, catalog=catalog, account=account or ReadReport()), scale)


def from_events(events: Events, scale: tuple[float, float] | None = None) -> Ratings:
    """`events.ratings()` with its scale and its account. The scale defaults to the span seen."""
    ratings = events.ratings()
    values = ratings.values
    span = (0.0, 1.0) if ratings.implicit else (float(values.min()), float(values.max()))
    if scale and not scale[0] <= span[0] <= span[1] <= scale[1]:
        raise InputError(f"Ratings from {span[0]:g} to {span[1]:g} do not fit the scale {scale}.")
    guests = int(np.count_nonzero(events.users == UNKNOWN))
    counted = guests if ratings.implicit else 0  # the reader counts a guest's rating as skipped
    totals = {
        "rows": len(events) - guests + counted + sum(events.account.skipped.values()),
        "kept": len(ratings) + counted,
        "duplicates": len(events) - guests - len(ratings),
        "guests": counted,
    }
    span = (float(scale[0]), float(scale[1])) if scale else span
    return replace(ratings, scale=span, account=events.account.model_copy(update=totals))


def stray_rating(levels: Floats, count: int) -> tuple[float, float, float] | None:
    """A value such as 99 or -1 that stands apart from a scale, and that scale's ends."""
    for apart in (1, 2, 3):  # surveys use several codes: 97, 98, 99
        for value, rest in ((levels[-1], levels[:-apart]), (levels[0], levels[apart:])):
            if len(rest) < 2 or len(rest) <= apart - 1:
                continue
            low, high = rest[0], rest[-1]
            gap = levels[-apart] - high if value > high else low - levels[apart - 1]
            # A 0 or a 1 far below the rest is only a harsh rating.
            outward = value < 0 or value > max(high, 5)
            proven = count >= 30 and len(rest) >= 4
            far = gap >= high - low if proven else gap > 5 * (high - low) and abs(value) > 10
            lone_negative = apart == 1 and value in (-1, -9) and low >= 0 and high >= 5
            if (outward and far) or (lone_negative and (proven or low >= 1)):
                return float(value), float(low), float(high)
    return None
