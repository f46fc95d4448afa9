"""The catalogue in memory: items by id, by category and by keyword."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from recpilot.data.catalog import Catalog

_MOST_WORDS = 8
_JOINERS = re.compile("[-\u00ad\u2010-\u2013'\u2019]")  # hyphens and apostrophes


class Item(NamedTuple):
    id: str
    title: str
    text: str = ""
    categories: tuple[str, ...] = ()
    link: str = ""


def _folded(text: str) -> str:
    """The form that search compares, in which "wifi" is "Wi-Fi"."""
    return _JOINERS.sub("", text.casefold())


class CatalogIndex:
    """The catalogue, ready to be shown and searched."""

    def __init__(self, catalog: Catalog, anchors: Sequence[str]) -> None:
        columns = catalog.ids, catalog.titles, catalog.texts, catalog.categories
        self.items = {
            item: Item(item, title, text, names, catalog.links.get(item, ""))
            for item, title, text, names in zip(*columns, strict=True)
        }
        self.anchors = list(dict.fromkeys(anchors))
        self._searched = [
            (item, _folded(item.title), _folded(" ".join([item.text, *item.categories])))
            for item in map(self.items.__getitem__, self.anchors)
        ]
        self._members: dict[str, list[str]] = {}
        for item, _, _ in self._searched:
            for name in item.categories:
                self._members.setdefault(name, []).append(item.id)

    def beside(self, item: str) -> Sequence[str]:
        """The items of this item's smallest category."""
        names = self.items[item].categories if item in self.items else ()
        return min((self._members[name] for name in names), key=len, default=[])

    def title(self, item: str) -> str:
        return self.items[item].title if item in self.items else item

    def search(self, query: str) -> list[Item]:
        """The items that hold every word: matches in the title first, then in anchor order.

        People who search for the same thing thus see the same items, and their ratings overlap.
        """
        words = _folded(query).split()[:_MOST_WORDS]
        found = self._searched if words else []
        for word in words:
            found = [entry for entry in found if word in entry[1] or word in entry[2]]
        found.sort(key=lambda entry: -sum(word in entry[1] for word in words))
        return [entry[0] for entry in found]
