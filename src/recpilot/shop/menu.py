"""The lists of products that a shopper can browse: categories, all products, search results."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from recpilot.arrays import Bools, Ints
from recpilot.data.catalog import Catalog
from recpilot.data.ids import UNKNOWN, Ids
from recpilot.errors import InputError, UnsuitableDataError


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
            raise UnsuitableDataError(
                f"None of the {len(products):,} most rated products has a category in the "
                "catalogue, so the simulated store would have no shelves."
            )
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
            raise UnsuitableDataError(
                "The simulated store needs a catalogue with categories. Give one with --items."
            )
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
