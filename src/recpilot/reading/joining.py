"""Join a catalogue to the rated items."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from recpilot.data.catalog import Catalog
from recpilot.data.ids import Ids
from recpilot.errors import InputError
from recpilot.reading.table import listed, shown, tidy

_FEW_MATCHED = 0.8  # of the rated items


def join(catalog: Catalog, items: Ids) -> tuple[Catalog, list[str]]:
    """The catalogue, with ids such as `12.0` spelled as the ratings spell them, and notes."""
    notes = []
    if renamed := _counterparts(catalog.ids, items, _without_point):
        listed_as, rated_as = next(iter(renamed.items()))
        notes.append(
            f"Catalogue ids joined despite their spelling, as {shown(listed_as)} to "
            f"{shown(rated_as)}: {len(renamed):,}."
        )
        ids = (renamed.get(item, item) for item in catalog.ids)
        catalog = Catalog.from_rows(
            zip(ids, catalog.titles, catalog.texts, catalog.categories, strict=True),
            ((renamed.get(item, item), link) for item, link in catalog.links.items()),
        )
    matched = sum(item in catalog.ids.numbers for item in items)
    near = _counterparts(catalog.ids, items, lambda item: _without_point(item).lstrip("0").lower())
    if near:
        listed_as, rated_as = next(iter(near.items()))
        message = (
            f"Rated items that do not join the catalogue because of leading zeros or letter case: "
            f"{len(near):,}. The ratings have {shown(rated_as)} where the catalogue has "
            f"{shown(listed_as)}. Save both id columns as text."
        )
        if not matched or len(near) > max(2, len(items) / 20):
            raise InputError(message)
        notes.append(message)
    if not matched:
        raise InputError(
            f"The catalogue matches no rated item. The ratings have ids such as "
            f"{listed(list(items.labels[:3]))}, and the catalogue has "
            f"{listed(list(catalog.ids.labels[:3]))}. "
            "Check --item-column and --catalog-item-column."
        )
    if matched < _FEW_MATCHED * len(items):
        absent = [item for item in items if item not in catalog.ids.numbers]
        notes.append(
            f"The catalogue matches only {matched:,} of the {len(items):,} rated items. The others "
            f"have no title or category: {listed(absent, 3)}. Check that it is complete."
        )
    return catalog, notes


def shares_ids(listed_ids: Iterable[str], rated_ids: Iterable[str]) -> bool:
    """Whether a column of the catalogue would join any rated item."""
    return not set(map(_without_point, rated_ids)).isdisjoint(map(_without_point, listed_ids))


def _without_point(item: str) -> str:
    return re.sub(r"^([0-9]+)[.,]0+$", r"\1", tidy(item))


def _counterparts(listed_ids: Ids, rated_ids: Ids, loosen: Callable[[str], str]) -> dict[str, str]:
    """Unmatched catalogue ids that loosely equal one unmatched rated id, and only that one."""
    rated = [(loosen(item), item) for item in rated_ids if item not in listed_ids.numbers]
    if not rated:
        return {}
    spare = [(loosen(item), item) for item in listed_ids if item not in rated_ids.numbers]
    uses = Counter(key for key, _ in rated + spare)
    partners = dict(rated)
    return {item: partners[key] for key, item in spare if key in partners and uses[key] == 2}
