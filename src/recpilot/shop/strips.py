"""The strips that a store can show. Each is products × length, as `with_strips` takes it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np

from recpilot.arrays import Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ids import UNKNOWN
from recpilot.data.ratings import Ratings
from recpilot.recommenders.item_knn import ItemKNN
from recpilot.recommenders.lists import top_lists
from recpilot.recommenders.popularity import RecentPopularity
from recpilot.recommenders.protocol import Histories, Recommender, name_of
from recpilot.shop.matches import likes_of
from recpilot.shop.menu import Menu
from recpilot.shop.store import merits

_REFILLS = 100
_PERSONAL_CHOICE = 3  # a personalised strip picks from this many times its length


@dataclass(frozen=True)
class Materials:
    """All that a strip is made from. The ratings are the builders' alone."""

    ratings: Ratings
    like: float
    menu: Menu
    length: int
    rng: np.random.Generator
    histories: Histories | None = None  # likes that the shoppers have told the store
    visits: Floats | None = None  # when each shopper came, where the data has times

    @property
    def products(self) -> int:
        return len(self.ratings.item_ids)

    @cached_property
    def likes(self) -> Ratings:
        return likes_of(self.ratings, self.like)


class Strip(NamedTuple):
    name: str
    kind: Literal["simple", "control", "cf", "personal", "own"]
    make: Callable[[Materials], Ints]


def table_of(lists: CSR, length: int) -> Ints:
    """A list for each product, cut or filled up to `length`."""
    table = np.full((lists.height, length), lists.height)
    rows = lists.rows
    slots = np.arange(len(rows)) - lists.starts[rows]
    table[rows[slots < length], slots[slots < length]] = lists.columns[slots < length]
    return table


def _best(materials: Materials, scores: Floats) -> Ints:
    """For each page, the other products of the highest positive score."""
    products = materials.products
    scores = np.broadcast_to(scores, (products, products)) * (
        1 + 1e-9 * materials.rng.random(products)
    )
    np.fill_diagonal(scores, 0)
    length = min(materials.length, products - 1)
    best = np.argpartition(-scores, length, axis=1)[:, :length]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1), axis=1), 1)
    return np.where(np.take_along_axis(scores, best, 1) > 0, best, products)


def _none(materials: Materials) -> Ints:
    return np.zeros((materials.products, 0), int)


def _random(materials: Materials) -> Ints:
    return _best(materials, materials.rng.random((materials.products, materials.products)))


def _best_sellers(materials: Materials) -> Ints:
    return _best(materials, merits(materials.ratings, "popularity", materials.like))


def _best_unopened(materials: Materials) -> Ints:
    """Refilled as products are opened, which to a shopper is one long strip.

    Without this rival, co-occurrence would win where nobody has any taste, just because its
    strips differ from page to page and so lead to more of the popular products.
    """
    endless = replace(materials, length=max(materials.length, _REFILLS))
    return _best(endless, merits(materials.ratings, "likes", materials.like))


def _best_lately(materials: Materials) -> Ints:
    """For each shopper, `_best_unopened` among the likes around the time of their visit.

    Without this rival, co-occurrence would win just by finding what was in fashion together.
    """
    if materials.visits is None or materials.ratings.times is None:
        return _best_unopened(materials)
    likes = materials.ratings.likes(materials.like)
    scores = RecentPopularity.tuned(likes).shares(materials.visits)
    best = np.argsort(-scores, axis=1, kind="stable")[:, : max(materials.length, _REFILLS)]
    return np.broadcast_to(best[:, None], (len(best), materials.products, best.shape[1]))


def _same_category(materials: Materials) -> Ints:
    holds = materials.menu.holds[: materials.menu.categories].astype(np.float32)
    shared = holds.T @ holds
    return _best(materials, (shared > 0) * merits(materials.ratings, "likes", materials.like))


def _similar(settings: ItemKNN, materials: Materials) -> Ints:
    ratings = materials.likes if settings.similarity == "cosine" else materials.ratings
    return table_of(settings.fit(ratings).nearest(materials.length), materials.length)


def _recommended(recommender: Recommender, materials: Materials) -> Ints:
    """What it recommends to a newcomer who has given only this product the top rating."""
    count = materials.products
    top = np.full(count, float(materials.ratings.scale[1]))
    fans = Histories(
        CSR(np.arange(count + 1), np.arange(count, dtype=np.int32), top),
        np.full(count, UNKNOWN, np.int32),
    )
    lists = top_lists(recommender.fit(materials.ratings), fans, count, materials.length)
    return table_of(lists, materials.length)


def _personalized(materials: Materials) -> Ints:
    """Of the products most often liked with this one, those liked with the shopper's likes."""
    assert materials.histories is not None
    products, choice = materials.products, _PERSONAL_CHOICE * materials.length
    similar = ItemKNN(similarity="cosine").fit(materials.likes).nearest(products)
    closeness = np.zeros((products, products + 1), np.float32)
    closeness[similar.rows, similar.columns] = similar.values
    told = materials.histories.rated
    strips = np.empty((told.height, products, materials.length), np.uint16)
    candidates = table_of(similar, choice)
    to_page = np.take_along_axis(closeness, candidates, 1)
    for shopper in range(told.height):
        history = told.columns[told.starts[shopper] : told.starts[shopper + 1]]
        scores = to_page * (closeness[history].sum(axis=0)[candidates] + 1e-6)
        best = np.argsort(-scores, axis=1)[:, : materials.length]
        strips[shopper] = np.take_along_axis(candidates, best, 1)
    return strips


def _given(table: Ints, materials: Materials) -> Ints:
    return table[:, : materials.length]


NO_STRIP = Strip("no strip", "simple", _none)
RANDOM = Strip("a random strip", "control", _random)
BEST_SELLERS = Strip("a best-seller strip", "simple", _best_sellers)
BEST_UNOPENED = Strip("a strip of the best liked not yet opened", "simple", _best_unopened)
BEST_LATELY = Strip("a strip of the best liked lately", "simple", _best_lately)
SAME_CATEGORY = Strip("a strip of the best liked in the same categories", "simple", _same_category)
PEARSON = Strip("a Pearson strip", "cf", partial(_similar, ItemKNN(similarity="pearson")))
SHRUNK = Strip("a shrunk Pearson strip", "cf", partial(_similar, ItemKNN(similarity="shrunk")))
CO_OCCURRENCE = Strip(
    "a co-occurrence strip", "cf", partial(_similar, ItemKNN(similarity="cosine"))
)
PERSONALIZED = Strip("a personalised strip", "personal", _personalized)


def recommended_by(recommender: Recommender) -> Strip:
    return Strip(f"a strip from {name_of(recommender)}", "cf", partial(_recommended, recommender))


def given(table: Ints) -> Strip:
    return Strip("the shop's own strip", "own", partial(_given, table))
