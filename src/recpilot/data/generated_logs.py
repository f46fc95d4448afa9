"""Generated orders and views, with a dial for each thing that can pass for taste."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from recpilot.arrays import Floats, Ints
from recpilot.data.building import from_events
from recpilot.data.catalog import Catalog
from recpilot.data.events import Events, Kind
from recpilot.data.generating import numbered_ids
from recpilot.data.ids import UNKNOWN, Ids
from recpilot.data.ratings import NO_MODE, Ratings
from recpilot.data.summary import ReadReport
from recpilot.data.visits import DAY
from recpilot.frozen import Frozen
from recpilot.seeds import stream

_START = 1_704_067_200  # the first of January 2024
_GROUP_SIZE = 12  # items that suit one taste, or that go together in a basket
_MOMENTS = 52  # at which the items' popularity is worked out


class ShopLog(Frozen):
    """The dials of a generated log.

    Each line of a visit is drawn by popularity, from all the items or from a few of them. The
    dials `repeats`, `baskets`, `categories` and `taste` are the shares of the lines that come from
    such a few, and add up to 1 at most.
    """

    kind: Literal["orders", "views"] = "orders"
    users: int = Field(1500, ge=1)
    items: int = Field(300, ge=2 * _GROUP_SIZE)
    visits: float = Field(4, ge=1, description="Of a user, on average")
    lines: float = Field(4, ge=1, description="Of a visit, on average")
    days: int = Field(365, ge=1)
    guests: float = Field(0, ge=0, lt=1, description="Share of the visits that name no user")
    repeats: float = Field(0, ge=0, le=1, description="From the user's own few staples")
    baskets: float = Field(0, ge=0, le=1, description="From the group of items of this visit")
    categories: float = Field(0, ge=0, le=1, description="From the user's favourite category")
    taste: float = Field(0, ge=0, le=1, description="From the user's own group of items")
    fashion: float = Field(0, ge=0, description="How far the log of an item's popularity swings")
    popularity: float = Field(1, ge=0, description="Spread of the items' log popularity")
    seed: int = Field(0, ge=0)
    draw: int = Field(0, ge=0, description="Another log of the same shop and people")

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.repeats + self.baskets + self.categories + self.taste > 1 + 1e-9:
            raise ValueError("repeats, baskets, categories and taste must add up to 1 at most")
        return self


class Tastes:
    """What a generated shop's people want. The catalogue shows only the categories."""

    def __init__(self, dials: ShopLog) -> None:
        self.dials, rng = dials, stream(dials.seed, "shop")
        users, items, groups = dials.users, dials.items, dials.items // _GROUP_SIZE
        peaks, moments = rng.uniform(-0.1, 1.1, items), np.linspace(0, 1, _MOMENTS)[:, None]
        swing = dials.fashion * np.exp(-0.5 * ((moments - peaks) / 0.08) ** 2)
        self.appeal: Floats = np.exp(rng.normal(0, dials.popularity, items) + swing)
        sizes = {"taste": groups, "baskets": groups, "categories": max(2, groups // 2)}
        self.groups = {name: rng.permutation(items) % size for name, size in sizes.items()}
        self.favourites = {name: rng.integers(0, size, users) for name, size in sizes.items()}
        self.staples = rng.integers(0, items, (users, 6))
        self.activity = rng.lognormal(0, 0.7, users)
        self.prices: Floats = rng.lognormal(2.5, 0.7, items).round(2)

    def choose(self, users: Ints, visits: Ints, moments: Floats, rng: np.random.Generator) -> Ints:
        """An item for each line. `moments` go from 0 at the log's start to 1 at its end."""
        dials, when = self.dials, np.rint(moments * (_MOMENTS - 1)).astype(np.int64)
        shares = {n: getattr(dials, n) for n in ("taste", "baskets", "categories", "repeats")}
        source = np.searchsorted(np.cumsum(list(shares.values())), rng.random(len(users)), "right")
        items = self._draw(np.zeros(dials.items, np.int64), np.zeros_like(when), when, rng)
        themes = rng.integers(0, self.groups["baskets"].max() + 1, visits.max() + 1)
        for number, (name, groups) in enumerate(self.groups.items()):
            rows = source == number
            wanted = themes[visits] if name == "baskets" else self.favourites[name][users]
            items[rows] = self._draw(groups, wanted[rows], when[rows], rng)
        staples = self.staples[users, rng.integers(0, self.staples.shape[1], len(users))]
        return np.where(source == len(self.groups), staples, items)

    def _draw(self, groups: Ints, wanted: Ints, when: Ints, rng: np.random.Generator) -> Ints:
        """From each wanted group, by the items' appeal at that moment."""
        order = np.argsort(groups, kind="stable")
        totals = np.append(0, np.cumsum(self.appeal[:, order]))
        bounds = np.searchsorted(groups[order], np.arange(groups.max() + 2))
        low, high = (totals[when * len(order) + bounds[wanted + end]] for end in (0, 1))
        items: Ints = order[(np.searchsorted(totals, rng.uniform(low, high)) - 1) % len(order)]
        return items


def generate_log(**dials: Any) -> Ratings:
    """A generated shop's orders or views, with a catalogue. The keywords are those of `ShopLog`."""
    shop = ShopLog(**dials)
    shoppers, rng = Tastes(shop), stream(shop.seed, "log", shop.draw)
    count = round(shop.users * shop.visits)
    people = rng.choice(shop.users, count, p=shoppers.activity / shoppers.activity.sum())
    moments = np.sort(rng.random(count))
    visits = np.repeat(np.arange(count, dtype=np.int32), 1 + rng.poisson(shop.lines - 1, count))
    items = shoppers.choose(people[visits], visits, moments[visits], rng).astype(np.int32)
    steps = np.arange(len(visits)) - np.searchsorted(visits, visits)
    orders = shop.kind == "orders"
    item_ids = numbered_ids("item", shop.items)
    names = [f"Category {number + 1}" for number in shoppers.groups["categories"]]
    log = Events(
        numbered_ids("user", shop.users),
        item_ids,
        Ids((NO_MODE,)),
        np.where(rng.random(count) < shop.guests, UNKNOWN, people)[visits].astype(np.int32),
        items,
        np.zeros(len(items), np.int32),
        np.full(len(items), Kind.PURCHASE if orders else Kind.VIEW, np.int8),
        times=np.floor(_START + DAY * shop.days * moments[visits] + 40 * steps * (not orders)),
        visits=visits,
        quantities=1.0 + rng.poisson(0.3, len(items)) if orders else None,
        prices=shoppers.prices[items] if orders else None,
        catalog=Catalog.from_rows(
            (item, f"Generated item {n + 1}", "", [names[n]]) for n, item in enumerate(item_ids)
        ),
        account=ReadReport(source="generated data", generated=True),
    )
    return from_events(log).with_log(log)
