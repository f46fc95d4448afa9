"""Search of the catalogue, which forgives case, accents, punctuation and a typo."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from anyascii import anyascii
from rapidfuzz import process
from rapidfuzz.distance import OSA

from recpilot.service.catalog import Item

_MOST_WORDS = 8
_SHORTEST_WITH_TYPO = 4  # one edit turns a shorter word into too many others
_COMMONER = 20
_PUNCTUATION = re.compile(r"[^a-z0-9\s]+")
_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
_LAST_ARTICLE = re.compile(r"(.*), (\w{1,3}['’]?)\s*")  # as in "Matrix, The"


class _Indexed(NamedTuple):
    item: Item
    names: set[str]  # ways to write the whole title, without spaces
    title: str  # its words, each between spaces
    everything: str  # the same, with the text and the categories


class SearchIndex:
    """Equally good matches keep the order of `items`, so that people's ratings overlap."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._entries = []
        for item in items:
            title, rest = _spaced(item.title), _spaced(" ".join([item.text, *item.categories]))
            self._entries.append(_Indexed(item, _names(item.title), title, title + rest))
        self._counts = Counter(word for e in self._entries for word in set(e.everything.split()))

    def search(self, query: str) -> list[Item]:
        """The items that hold every word: an exact title first, then matches in the title."""
        words, literal = _words(query)[:_MOST_WORDS], query.strip().casefold()
        if not words:  # a title may be all punctuation
            return [e.item for e in self._entries if literal and literal in e.item.title.casefold()]
        name = "".join(_words(query))
        # A typo can be a word too. It counts as one if it is rare, or else if it finds nothing.
        for ratio in (_COMMONER, 0):
            spellings = [[word, *self._near(word, ratio)] for word in words]
            found = self._entries
            for forms in spellings:
                found = [e for e in found if name in e.names or _holds(e.everything, forms)]
            if found:
                break

        def rank(entry: _Indexed) -> tuple[bool, int, int, bool]:
            misfit = sum(_misfit(entry, forms) for forms in spellings)
            # With a typo too, "Toy Story" comes before "Toy Story 2".
            edits = min(OSA.distance(name, other, score_cutoff=1) for other in entry.names)
            return edits > 0, misfit, edits, literal not in entry.item.title.casefold()

        return [entry.item for entry in sorted(found, key=rank)]

    def _near(self, word: str, ratio: int) -> list[str]:
        """The words one letter or swap away that are `ratio` times as common, between spaces."""
        if len(word) < _SHORTEST_WITH_TYPO or word.isdigit():
            return []
        near = process.extract_iter(word, self._counts.keys(), scorer=OSA.distance, score_cutoff=1)
        least = ratio * self._counts[word]
        return [f" {other} " for other, _, _ in near if self._counts[other] >= least]


def _holds(text: str, forms: Sequence[str]) -> bool:
    return any(form in text for form in forms)


def _misfit(entry: _Indexed, forms: Sequence[str]) -> int:
    """In the title: the word, its start, a typo, or a part. Then the same in the rest."""
    word, *near = forms
    ways = [f" {word} "], [f" {word}"], near, [word]
    places = ((text, way) for text in (entry.title, entry.everything) for way in ways)
    return next((number for number, place in enumerate(places) if _holds(*place)), 0)


def _words(text: str) -> list[str]:
    return _PUNCTUATION.sub(" ", anyascii(text).lower().replace("'", "")).split()


def _spaced(text: str) -> str:
    """Of "Wi-Fi", all of "wi", "fi" and "wifi"."""
    folded = anyascii(text).lower()
    forms = (_PUNCTUATION.sub(gap, folded).split() for gap in (" ", ""))
    return f" {' '.join(dict.fromkeys(word for words in forms for word in words))} "


def _names(title: str) -> set[str]:
    """The title with and without what is in brackets, such as a year, and its article."""
    names = {title, _BRACKETS.sub("", title)}
    names |= {part for part in _BRACKETS.findall(title) if not part.isdigit()}
    for moved in filter(None, map(_LAST_ARTICLE.fullmatch, list(names))):
        names |= {moved[1], moved[2] + moved[1]}
    return {"".join(_words(name)) for name in names}
