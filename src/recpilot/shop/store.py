"""The store: shelves that a shopper can browse, and a strip on every product's page."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.catalog import Catalog
from recpilot.data.ids import UNKNOWN, Ids
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError, UnsuitableDataError
from recpilot.kernels.shopper import Storefront
from recpilot.shop.options import Costs, Sort


@dataclass(frozen=True)
class Menu:
    """The categories come first, then the shelf of all products, then the searches."""

    names: tuple[str, ...]
    holds: Bools  # shelves × products
    categories: int

    @classmethod
    def of(cls, catalog: Catalog | None, products: Ids, keywords: Iterable[str] = ()) -> "Menu":
        catalog = cls.require_categories(catalog)
        members = catalog.members(products)
        if not members:
            raise UnsuitableDataError("no_shelves", products=len(products))
        queries = list(dict.fromkeys(keywords))
        holds = np.zeros((len(members) + 1 + len(queries), len(products)), bool)
        for shelf, numbers in enumerate(members.values()):
            holds[shelf, numbers] = True
        holds[len(members)] = True
        if queries:
            holds[len(members) + 1 :] = _results(catalog, products, queries)
        return cls((*members, "All products", *map(_search, queries)), holds, len(members))

    @staticmethod
    def require_categories(catalog: Catalog | None) -> Catalog:
        if catalog is None or not any(catalog.categories):
            raise UnsuitableDataError("no_categories")
        return catalog

    def largest(self) -> str:
        """The largest categories, for a message."""
        order = np.argsort(-self.holds[: self.categories].sum(axis=1), kind="stable")
        return ", ".join(sorted(self.names[shelf] for shelf in order[:30]))

    @property
    def everything(self) -> int:
        """The shelf of all products."""
        return self.categories

    def find(self, categories: Sequence[str]) -> Ints:
        names = self.names[: self.categories]
        if unknown := [name for name in categories if name not in names]:
            raise InputError(
                f"A shopping goal names {unknown[0]!r}, but no product in the store has that "
                f"category. The largest are {self.largest()}."
            )
        return np.array([names.index(name) for name in dict.fromkeys(categories)], np.int64)

    def searches(self, keywords: Sequence[str]) -> Ints:
        found = [self.names.index(_search(query), self.everything) for query in keywords]
        return np.array(list(dict.fromkeys(found)), np.int64)


def _search(query: str) -> str:
    return f"Search: {query}"


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _results(catalog: Catalog, products: Ids, queries: Sequence[str]) -> Bools:
    """For each query, the products whose title, text and categories hold all its words."""
    described = [
        set()
        if entry == UNKNOWN
        else _words(
            " ".join([catalog.titles[entry], catalog.texts[entry], *catalog.categories[entry]])
        )
        for entry in catalog.ids.find(products)
    ]
    results = np.zeros((len(queries), len(products)), bool)
    for found, query in zip(results, queries, strict=True):
        wanted = _words(query)
        found[:] = [bool(wanted) and wanted <= words for words in described]
        if not found.any():
            raise InputError(f"The search {query!r} finds none of the store's products.")
    return results


ORDERS = 8  # that an unsorted shelf is averaged over


def sort_keys(ratings: Ratings, sort: Sort, like: float, damping: float = 0) -> Floats:
    """What products are sorted by. `damping` adds that many average ratings to each average."""
    _, products, values = ratings.by_user
    count = len(ratings.item_ids)
    raters = np.bincount(products, minlength=count)
    if sort == "rating":
        totals = np.bincount(products, values - values.mean(), count)
        averages: Floats = totals / np.maximum(raters + damping, 1)
        return averages
    if sort == "likes":
        return 1.0 * np.bincount(products[values >= like], minlength=count)
    return raters * float(sort == "popularity")


def rankings(keys: Floats, rng: np.random.Generator, orders: int = 1) -> Ints:
    """Orders × products, best first. Each order breaks ties anew."""
    shape = (orders, len(keys))
    return np.lexsort((rng.random(shape), np.broadcast_to(-keys, shape)))


def shelve(menu: Menu, rankings: Ints, costs: Costs, page_size: int | None = None) -> Storefront:
    """A store without strips."""
    products = menu.holds.shape[1]
    lengths = menu.holds.sum(axis=1) + 1
    starts = np.cumsum(lengths) - lengths
    holds = np.column_stack([menu.holds, np.ones(len(lengths), bool)])
    ended = np.column_stack([rankings, np.full(len(rankings), products)])
    shelves = np.array([order[np.nonzero(holds[:, order])[1]] for order in ended], np.uint16)
    shelf = np.repeat(np.arange(len(lengths)), lengths)
    read = np.arange(len(shelf)) - starts[shelf]
    tolls = float(costs.search) * ((shelf > menu.everything) & (read > 0))
    if page_size:
        tolls += costs.page * (np.maximum(read - 1, 0) // page_size)
    empty = np.full((1, products), products, np.uint16)
    visit, switch = float(costs.visit), float(costs.switch)
    return Storefront(shelves, starts, tolls, empty, 1, visit, switch, visit)


def with_strips(store: Storefront, strips: Ints) -> Storefront:
    """`strips` is products × length, or has such a layer for each shopper.

    A short strip is filled up with the number of products, which marks its end.
    """
    products, length = strips.shape[-2:]
    layers = len(strips) if strips.ndim == 3 else 1
    ended = np.full((layers, products, length + 1), products, np.uint16)
    ended[:, :, :length] = strips
    return store._replace(strips=ended.reshape(layers, -1), width=length + 1)


def with_swaps(store: Storefront, swaps: int, rng: np.random.Generator) -> Storefront:
    """Ahn's sort noise: swap two random products of each shelf, this many times.

    With equal generators, more swaps continue from fewer.
    """
    shelves = store.shelves.copy()
    lengths = np.diff(store.starts, append=shelves.shape[1]) - 1
    starts, lengths = store.starts[lengths > 1], lengths[lengths > 1]
    for _ in range(swaps):
        one = rng.integers(lengths)
        other = starts + (one + rng.integers(1, lengths)) % lengths
        shelves[:, starts + one], shelves[:, other] = shelves[:, other], shelves[:, starts + one]
    return store._replace(shelves=shelves)
