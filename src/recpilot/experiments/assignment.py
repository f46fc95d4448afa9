"""Who gets which list, and whether the split came out as it should."""

import hashlib
from collections.abc import Hashable, Sequence
from typing import TypeVar

import numpy as np
from scipy import special

from recpilot.arrays import Floats, Ints
from recpilot.data.ids import UNKNOWN

Item = TypeVar("Item", bound=Hashable)


def arm_of(person: str, salt: str) -> int:
    """0 or 1, evenly. It depends on nothing else, so it survives a restart."""
    return hashlib.sha256(f"{salt}\0{person}".encode(errors="surrogatepass")).digest()[0] % 2


def team_draft(
    lists: tuple[Sequence[Item], Sequence[Item]], n: int, rng: np.random.Generator
) -> dict[Item, int]:
    """Up to `n` items in order, each with the list that picked it.

    In each round both pick their best item that is still free, and a coin orders the two. An item
    that both pick, or that has no rival, says nothing of which list is better: its team is UNKNOWN.
    """
    teams: dict[Item, int] = {}
    queues = [(item for item in items if item not in teams) for items in lists]
    while len(teams) < n:
        order = (0, 1) if rng.random() < 0.5 else (1, 0)
        picks = {pick: t for t in order if (pick := next(queues[t], None)) is not None}
        if not picks:
            break
        teams |= picks if len(picks) == 2 else dict.fromkeys(picks, UNKNOWN)
    return dict(list(teams.items())[:n])


def sample_ratio_p(people: Ints, shares: Floats) -> float:
    """The chance of a split this far from the intended one, by Pearson's chi-squared test."""
    expected = people.sum() * shares / shares.sum()
    return float(special.chdtrc(len(people) - 1, ((people - expected) ** 2 / expected).sum()))
