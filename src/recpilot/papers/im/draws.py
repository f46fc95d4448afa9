"""Who is in a sample, in which mode, and what is hidden (Im's Figure 3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ratings import Ratings
from recpilot.papers.im.settings import ImSettings
from recpilot.recommenders.similarity import row_means

WHOLE = 10  # shares of a sample are in tenths, as in the paper's 2:8


@dataclass(frozen=True)
class Panel:
    """Ratings with a row for each *profile*: one user in one mode. Modes are renumbered."""

    profiles: CSR  # the row of (mode, user) is mode × users + user
    counts: Ints  # a row a mode and a column a user
    means: Floats  # one a profile
    items: int
    scale: tuple[float, float]

    @classmethod
    def of(cls, ratings: Ratings, modes: Sequence[int]) -> "Panel":
        users = len(ratings.user_ids)
        places = np.full(len(ratings.mode_ids), -1)
        places[list(modes)] = np.arange(len(modes))
        rows = places[ratings.modes] * users + ratings.users
        keep = rows >= 0
        profiles = CSR.gather(
            rows[keep], ratings.items[keep], ratings.values[keep], len(modes) * users
        )
        counts = profiles.lengths.reshape(len(modes), users)
        return cls(profiles, counts, row_means(profiles), len(ratings.item_ids), ratings.scale)


class Condition(NamedTuple):
    """A sample of `users`. Its test users, and `share` tenths of the rest, are in `mode`."""

    users: int
    mode: int
    other_mode: int = 0
    share: int = WHOLE


class Draw(NamedTuple):
    """One draw of users, with all its draws of items."""

    sample: Ints  # profiles of distinct users, the test users first
    tested: CSR  # the test users' ratings
    hidden: Bools  # a row a draw of items, and a column a cell of `tested`


def draw(
    panel: Panel, condition: Condition, settings: ImSettings, rng: np.random.Generator
) -> Draw:
    """Conditions that get the same `rng` share their users and hidden items as far as they can.

    A user enters in one mode only, so a hidden rating has no twin in the sample.
    """
    users = panel.counts.shape[1]
    own, other = panel.counts[condition.mode], panel.counts[condition.other_mode]
    queue = rng.permutation(users)

    def first(count: int, suitable: Bools) -> Ints:
        nonlocal queue
        places = np.flatnonzero(suitable)[:count]
        chosen, queue = queue[places], np.delete(queue, places)
        return chosen

    tests = first(settings.test_users, own[queue] >= settings.hidden + settings.kept)
    rest = condition.users - len(tests)
    alike = first(round(rest * condition.share / WHOLE), own[queue] > 0)
    unlike = first(rest - len(alike), other[queue] > 0)
    sample = np.concatenate(
        [tests, alike, unlike + (condition.other_mode - condition.mode) * users]
    )
    sample += condition.mode * users
    tested = panel.profiles.take(sample[: len(tests)])
    return Draw(sample, tested, _hide(tested, settings, rng))


def _hide(tested: CSR, settings: ImSettings, rng: np.random.Generator) -> Bools:
    lots = rng.random((settings.item_draws, len(tested.columns)))
    hidden = np.zeros(lots.shape, bool)
    draws = np.arange(len(lots))[:, None]
    for first, last in zip(tested.starts, tested.starts[1:], strict=False):
        lowest = np.argpartition(lots[:, first:last], settings.hidden)[:, : settings.hidden]
        hidden[draws, first + lowest] = True
    return hidden
