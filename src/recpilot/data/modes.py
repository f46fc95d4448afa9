"""Ratings taken apart by search mode."""

from dataclasses import replace

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.ids import Ids
from recpilot.data.ratings import NO_MODE, Ratings


def mode_shifts(ratings: Ratings) -> Floats:
    """How far each mode's mean lies from the overall mean; 0 for a mode without ratings."""
    count = len(ratings.mode_ids)
    totals = np.bincount(ratings.modes, ratings.values - ratings.values.mean(), count)
    return totals / np.maximum(np.bincount(ratings.modes, minlength=count), 1)


def leveled(ratings: Ratings, shifts: Floats) -> Ratings:
    """The ratings less their mode's shift, ready to be pooled. The scale widens to hold them."""
    scale = ratings.scale[0] - float(shifts.max()), ratings.scale[1] - float(shifts.min())
    return replace(ratings, values=ratings.values - shifts[ratings.modes], scale=scale)


def in_mode(ratings: Ratings, mode: int) -> Ratings:
    return ratings.take(ratings.modes == mode)


def with_shuffled_modes(ratings: Ratings, rng: np.random.Generator) -> Ratings:
    """The same ratings, mode sizes and mode means, with labels that say nothing else.

    The rows of one user and item trade labels among themselves, and lone rows with any lone row.
    """
    lone = np.bincount(ratings.pairs)[ratings.pairs] == 1
    values = leveled(ratings, shifts := mode_shifts(ratings)).values
    order = np.lexsort((rng.random(len(ratings)), ratings.pairs))
    modes = ratings.modes.copy()
    modes[lone] = rng.permutation(modes[lone])
    values = np.clip(values[order] + shifts[modes], *ratings.scale)
    times = None if ratings.times is None else ratings.times[order]
    return replace(ratings, modes=modes, values=values, times=times)


def in_one_mode(ratings: Ratings, users: Ints, items: Ints, values: Floats) -> Ratings:
    """These cells, sorted by user and item, in the numbering of `ratings`."""
    return replace(
        ratings,
        mode_ids=Ids((NO_MODE,)),
        users=users.astype(np.int32),
        items=items.astype(np.int32),
        modes=np.zeros(len(users), np.int32),
        values=values,
        times=None,
    )
