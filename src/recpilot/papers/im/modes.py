"""Which modes can be studied, which two are set against each other, and at which sizes."""

from typing import NamedTuple

import numpy as np

from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.papers.im.result import Statistics
from recpilot.papers.im.settings import ImSettings

MOST_CURVES = 8
STEPS = 10
_USUAL_NAMES = {"scanning": ("scanning", "general"), "problemistic": ("problemistic", "specific")}


class Selection(NamedTuple):
    modes: list[Statistics]  # the first two are the pair
    roles_known: bool  # the pair is scanning, then problemistic
    left_out: dict[str, str]

    @property
    def users(self) -> int:
        """The largest sample that either mode of the pair can fill."""
        return min(mode.users for mode in self.modes[:2])


def select(statistics: list[Statistics], ratings: Ratings, settings: ImSettings) -> Selection:
    """The pair is scanning and problemistic, or else the two modes with the most ratings."""
    # With fewer, every draw would test much the same people.
    fewest = 4 * settings.test_users
    left_out = {}
    for row in statistics:
        if row.eligible < fewest:
            left_out[row.mode] = (
                f"it needs {fewest} users with {settings.hidden + settings.kept} ratings or more, "
                f"and has {row.eligible}"
            )
        elif settings.sizes and row.users < min(settings.sizes):
            left_out[row.mode] = f"its {row.users:,} users fill none of the sizes asked for"
    roles = _roles(list(ratings.mode_ids), settings)
    usable = sorted(
        (row for row in statistics if row.mode not in left_out),
        key=lambda row: (roles.index(row.mode) if row.mode in roles else 2, -row.ratings),
    )
    for row in usable[MOST_CURVES:]:
        left_out[row.mode] = f"only the {MOST_CURVES} largest modes get a curve"
    return Selection(usable[:MOST_CURVES], [row.mode for row in usable[:2]] == roles, left_out)


def _roles(modes: list[str], settings: ImSettings) -> list[str | None]:
    """Never a guess: H3 has a direction, so the wrong way round would give the opposite answer."""
    named = [settings.scanning, settings.problemistic]
    roles = []
    for name, (role, usual) in zip(named, _USUAL_NAMES.items(), strict=True):
        if name is not None and name not in modes:
            shown = ", ".join(modes[:10]) + (", …" if len(modes) > 10 else "")
            raise InputError(f'im.{role} is "{name}", but the modes are: {shown}.')
        found = (mode for mode in modes if mode.lower() in usual and mode not in named)
        roles.append(next(found, None) if name is None else name)
    others = [mode for mode in modes if mode not in roles]
    if len(modes) == 2 and len(others) == 1:
        return [others[0] if role is None else role for role in roles]
    return roles


def sizes_up_to(users: int, settings: ImSettings) -> list[int]:
    """The numbers of users on a curve."""
    if settings.sizes:
        return sorted({size for size in settings.sizes if size <= users})
    largest = min(users, settings.most_users)
    smallest = min(max(largest / STEPS, 2 * settings.test_users), largest)
    return sorted({round(size) for size in np.linspace(smallest, largest, STEPS).tolist()})
