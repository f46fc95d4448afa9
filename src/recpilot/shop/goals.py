"""From what shoppers like to what they look for, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.kernels.shopper import END, SEEN, Shoppers
from recpilot.shop.options import Goal
from recpilot.shop.store import Menu

AHN_COUNT = 20
_FEWEST_MATCHES = 2
_FAVORITES = {"problemistic": 2, "scanning": 5}
_NO_ROUTE = -1


class Habits(NamedTuple):
    """Shoppers who browse their favourite categories as a log shows, and not as they best could."""

    matches: float  # that end a trip: the mean of a geometric distribution over shoppers
    restlessness: float  # the chance of changing category after a product


@dataclass(frozen=True)
class Demand:
    """Every member of the core with every goal."""

    shoppers: Shoppers
    counts: tuple[int, ...]  # for each goal, the matches that end a trip
    able: Bools  # for each member, whether they can reach every goal on the shelves alone

    def rows(self, members: Ints) -> Ints:
        """Goals × members: their rows of `shoppers`."""
        return np.arange(len(self.counts))[:, None] * len(self.able) + members


def demand(
    liked: Bools,
    menu: Menu,
    goals: Sequence[Goal],
    known: Bools | None = None,
    habits: Habits | None = None,
) -> Demand:
    """`liked` is members × products. `known` products are never opened, and never match.

    `habits` go with one scanning goal.
    """
    known = np.zeros_like(liked) if known is None else known
    liked = liked & ~known
    tally = liked.astype(np.float32) @ menu.holds[: menu.categories].T.astype(np.float32)
    favorites = np.argsort(-tally, axis=1, kind="stable")[:, : max(_FAVORITES.values())]
    favorites[np.take_along_axis(tally, favorites, 1) == 0] = _NO_ROUTE

    marks, routes, counts, able = [], [], [], np.ones(len(liked), bool)
    for goal in goals:
        targets, searched = _shelves(goal, menu, favorites)
        searched = favorites if habits else searched
        matches = liked & _stocked(menu, targets)
        reachable = (matches & _stocked(menu, searched)).sum(axis=1)
        counts.append(round(habits.matches) if habits else goal.count or _supported(reachable))
        able &= reachable >= (_FEWEST_MATCHES if habits else counts[-1])
        marks.append(np.column_stack([np.where(known, SEEN, matches), np.full(len(liked), END)]))
        routes.append(searched)

    table = np.full((len(goals), len(liked), max(r.shape[1] for r in routes)), _NO_ROUTE)
    for part, searched in zip(table, routes, strict=True):
        part[:, : searched.shape[1]] = searched
    table = table.reshape(-1, table.shape[2])
    table = np.take_along_axis(table, np.argsort(table == _NO_ROUTE, axis=1, kind="stable"), 1)
    route_counts = (table != _NO_ROUTE).sum(axis=1)
    # A scanning shopper starts on the shelf of all products, and so is free to stay there. Sent to
    # a random category, they would gain from any strip that leads back to popular products.
    from_the_top = [goal.kind == "scanning" and not (goal.searched or habits) for goal in goals]
    shoppers = Shoppers(
        np.concatenate(marks).astype(np.uint8),
        table,
        route_counts,
        np.where(np.repeat(from_the_top, len(liked)), 1, route_counts),
        _varying(habits.matches, reachable) if habits else np.repeat(counts, len(liked)),
        np.tile(np.arange(len(liked)), len(goals)),
        habits.restlessness if habits else 0.0,
    )
    return Demand(shoppers, tuple(counts), able)


def _varying(mean: float, reachable: Ints) -> Ints:
    """Each member's matches: an evenly spread sample, so that it moves smoothly with `mean`."""
    shares = (np.arange(1, len(reachable) + 1) * (5**0.5 - 1) / 2) % 1
    counts: Floats = 1 + np.log(shares) // np.log1p(-1 / max(mean, 1 + 1e-9))
    return np.clip(counts, 1, np.maximum(reachable - 1, 1)).astype(np.int64)


def _shelves(goal: Goal, menu: Menu, favorites: Ints) -> tuple[Ints, Ints]:
    """For each member, the shelves that hold the goal's matches, and those that they browse."""

    def for_all(shelves: Ints) -> Ints:
        return np.tile(shelves, (len(favorites), 1))

    own = favorites[:, : _FAVORITES[goal.kind]]
    if goal.kind == "scanning":
        targets = for_all(np.array([menu.everything]))
        searched = np.hstack([targets, own])
    else:
        targets = searched = for_all(menu.find(goal.categories)) if goal.categories else own
    if goal.searched:
        searched = for_all(menu.find(goal.searched))
    return targets, np.hstack([searched, for_all(menu.searches(goal.keywords))])


def _stocked(menu: Menu, shelves: Ints) -> Bools:
    """Members × products: whether the product is on one of the member's shelves."""
    stocked = np.zeros((len(shelves), menu.holds.shape[1]), bool)
    for column in shelves.T:
        stocked |= menu.holds[column] & (column != _NO_ROUTE)[:, None]
    return stocked


def _supported(reachable: Ints) -> int:
    """Few enough that most shoppers end a trip well before they have seen the whole store."""
    return int(np.clip(np.quantile(reachable, 0.25) // 2, _FEWEST_MATCHES, AHN_COUNT))
