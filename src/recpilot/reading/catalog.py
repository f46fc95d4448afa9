"""Read a catalogue: each item's title, text, categories and link."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from recpilot.data.catalog import Catalog, is_web_address
from recpilot.data.ids import Ids
from recpilot.errors import InputError
from recpilot.reading import labels, names
from recpilot.reading.labels import usual_spellings
from recpilot.reading.numbers import BLANKS, cast_numbers
from recpilot.reading.options import ReadOptions
from recpilot.reading.roles import Chooser
from recpilot.reading.skipping import body_rows
from recpilot.reading.sources import CATALOG, read_table
from recpilot.reading.table import Column, SourceTable, listed, shown, tidy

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


def _shares_ids(listed_ids: Iterable[str], rated_ids: Iterable[str]) -> bool:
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


# MovieLens 100K's u.item has no header. Its columns are fixed.
_U_ITEM = (
    "item|title|released|video released|link||Action|Adventure|Animation|Children's|Comedy|Crime|"
    "Documentary|Drama|Fantasy|Film-Noir|Horror|Musical|Mystery|Romance|Sci-Fi|Thriller|War|Western"
)


class Reading(NamedTuple):
    catalog: Catalog
    roles: dict[str, str]
    notes: list[str]


def read_catalog(source: Any, **options: Any) -> Catalog:
    """A catalogue from a file, or from a pandas, Polars or Arrow table.

    `options` are the fields of `ReadOptions`. Bad input raises `InputError`.
    """
    given = {key: value for key, value in options.items() if value is not None}
    for plain in ("item_column", "separator", "quoting", "encoding", "sheet"):
        if plain in given:
            given.setdefault(f"catalog_{plain}", given.pop(plain))
    return read_described(source, ReadOptions.checked(**given)).catalog


def read_described(
    source: Any, options: ReadOptions, item_name: str = "", rated: Collection[str] = ()
) -> Reading:
    """The catalogue and how it was read.

    `item_name` is what the ratings call their items, and `rated` are those items' ids.
    """
    if isinstance(source, Catalog):
        return Reading(source, {}, [])
    table = read_table(source, options, CATALOG)
    if not table.headed:
        _name_columns(table, options)
    chooser = Chooser(table)
    title = chooser.given(options.title_column, "--title-column")
    text = chooser.given(options.text_column, "--text-column")
    category = chooser.given(options.category_column, "--category-column")
    item = _item_column(chooser, options, item_name, rated)
    if options.title_column is None:
        title = chooser.one("title", "--title-column")
    if options.text_column is None:
        text = next(iter(chooser.best("text")), None)
    groups = [category] if category else []
    flags: dict[str, list[int]] = {}
    if options.category_column is None:
        groups = _category_columns(chooser)
        flags = {} if groups else _from_flags(chooser.free)
        if not groups and not flags:
            table.notes.append(f"{table.source} has no categories. See --category-column.")

    title, text = (column and table.filled_down(column) for column in (title, text))
    groups = [table.filled_down(column) for column in groups]
    memberships = _memberships(len(table), groups, flags, options.category_separator)
    link = _link_column(table, options)
    link = link and table.filled_down(link)
    ids, titles, texts, links = (_texts(c, len(table)) for c in (item, title, text, link))
    rows = zip(ids, titles, texts, memberships, strict=True)
    usable = _usable_rows(table, item)
    catalog = Catalog.from_rows(
        compress(rows, usable), zip(ids, links, strict=True) if link else ()
    )
    roles = {
        "catalogue item": item.name,
        "title": title and title.name,
        "text": text and text.name,
        "link": link and link.name,
        "categories": ", ".join(c.name for c in groups) or (flags and f"{len(flags)} 0/1 columns"),
    }
    return Reading(catalog, {role: str(name) for role, name in roles.items() if name}, table.notes)


def _name_columns(table: SourceTable, options: ReadOptions) -> None:
    filled = [column for column in table.columns if column.sample()]
    if len(table.columns) == 24 and all({*c.sample()} <= {"0", "1"} for c in table.columns[5:]):
        titles = _U_ITEM.split("|")
    elif len(filled) == 2:  # titles are distinct, and categories repeat or come in lists
        sample = filled[1].sample()
        repeats = 2 * len(set(sample)) <= len(sample) or any("|" in cell for cell in sample)
        titles = ["item", "categories" if repeats else "title"]
    elif len(filled) <= 3:
        titles = ["item", "title", "categories"]
    elif options.catalog_item_column:
        return
    else:
        raise InputError(
            f"{table.source} has no header and {len(filled)} columns. Give "
            "--catalog-item-column, --title-column and --category-column by number."
        )
    for column, title in zip(table.columns, titles, strict=False):
        column.name = title
    table.headed = True
    table.notes.append(f"{table.source} has no header, so its columns were taken in order.")


def _item_column(
    chooser: Chooser, options: ReadOptions, item_name: str, rated: Collection[str]
) -> Column:
    flag = "--catalog-item-column"
    if given := chooser.given(options.catalog_item_column, flag):
        return given
    chooser.free, nested = [c for c in chooser.free if c.is_flat], chooser.free
    same = [c for c in chooser.free if names.key(c.name) == names.key(item_name) != ""]
    ids = chooser.best("item", lambda c: names.rank(c.name, "item") != 2)
    found = same or [*chooser.best("id"), *ids] or chooser.best("item")
    if not found:
        raise chooser.missing("item", flag)
    if len(found) > 1:
        found = [c for c in found if _shares_ids(c.coded().texts, rated)] or found
    if len(found) > 1:
        raise chooser.which(found, "item", flag)
    chooser.free = nested
    return chooser.take(found[0])


def _link_column(table: SourceTable, options: ReadOptions) -> Column | None:
    """Only the pilot's pages use links, so a doubt about them never stops the reading."""
    chooser = Chooser(table)  # its own, since the link may also serve as the id
    if options.link_column is not None:
        return chooser.given(options.link_column, "--link-column")
    ranks = {
        column: rank
        for column in chooser.free
        if (rank := names.link_rank(column.name)) is not None
        and column.is_flat
        and any(map(is_web_address, column.sample()))
    }
    return min(ranks, key=ranks.__getitem__, default=None)


def _category_columns(chooser: Chooser) -> list[Column]:
    """One column, or a numbered series such as `Genre 1`, `Genre 2`."""
    series = [c for c in chooser.free if re.fullmatch(r"(category|genre)\d+", names.key(c.name))]
    if series:
        return series
    column = chooser.one("category", "--category-column", lambda c: not c.is_empty)
    return [column] if column else []


def _usable_rows(table: SourceTable, item: Column) -> list[bool]:
    filled = body_rows(table, item)
    usable = filled & item.coded().where(bool)
    if not usable.any():
        raise InputError(f"{table.source} has no rows with an item id.")
    labels.check_digits(table, item, usable)
    if unnamed := np.count_nonzero(filled & ~usable):
        table.notes.append(f"Rows of {table.source} skipped for having no item id: {unnamed:,}.")
    return list(usable.tolist())


def _texts(column: Column | None, rows: int) -> list[str]:
    if column is None:
        return [""] * rows
    cells = column.cells.to_pylist()
    return [" ".join(map(column.text, c)) if isinstance(c, list) else column.text(c) for c in cells]


_NO_CATEGORY = BLANKS | {"(no genres listed)", "uncategorized", "uncategorised", "nan"}
_LIST = re.compile(r"\[[\[\s]*(['\"{\]].*)?\]", re.DOTALL)  # as pandas or JSON writes one


def _memberships(
    rows: int, columns: list[Column], flags: dict[str, list[int]], separator: str | None
) -> list[list[str]]:
    """Each row's categories, each in its usual spelling."""
    memberships: list[list[str]] = [[] for _ in range(rows)]
    for column in columns:
        for row, found in enumerate(_from_cells(column, separator)):
            memberships[row] += found
    for name, members in flags.items():
        for row in members:
            memberships[row].append(name)
    usual = usual_spellings(Counter(name for names in memberships for name in names))
    return [[usual[name] for name in names] for names in memberships]


def _from_cells(column: Column, separator: str | None) -> list[list[str]]:
    if not column.is_flat:
        return [_named(_flatten(cell)) for cell in column.cells.to_pylist()]
    coded = column.coded()
    separator = separator or _separator(column.name, coded.texts)
    split = [_named(_split(text, separator)) for text in coded.texts]
    return [split[code] for code in coded.codes.tolist()]


def _from_flags(columns: list[Column]) -> dict[str, list[int]]:
    """The rows of each category, if at least three columns hold only 0 and 1."""
    members = {}
    for column in columns:
        values = cast_numbers(column) if column.name and column.is_flat else None
        if values is None or np.isnan(values).all():
            continue
        if np.isin(np.nan_to_num(values), (0, 1)).all():
            members[column.name] = np.flatnonzero(values == 1).tolist()
    return members if len(members) >= 3 else {}


def _separator(name: str, cells: list[str]) -> str:
    if name.endswith(":token_seq"):  # RecBole
        return " "
    if any("|" in cell for cell in cells):
        return "|"
    # "Action, Comedy" is two categories if one also occurs in another cell, and
    # "Home, Garden & Tools" is one if neither does. A path such as "Home > Tools" is one.
    for mark in ";,":
        parts = Counter(p for cell in set(cells) for p in {p.strip() for p in cell.split(mark)})
        joined = [cell for cell in set(cells) if mark in cell and " > " not in cell.split(mark)[0]]
        shared = sum(any(parts[p.strip()] > 1 for p in cell.split(mark)) for cell in joined)
        if joined and (mark == ";" or 2 * shared > len(joined)):
            return mark
    return "none"


def _split(text: str, separator: str) -> Iterator[str]:
    if _LIST.fullmatch(text):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return _flatten(ast.literal_eval(text))
    return iter([text] if separator == "none" else text.split(separator))


def _flatten(cell: object) -> Iterator[str]:
    if isinstance(cell, list | tuple):
        for part in cell:
            yield from _flatten(part)
    elif isinstance(cell, dict):
        yield from _flatten(cell.get("name"))
    elif cell is not None:
        yield str(cell)


def _named(parts: Iterator[str]) -> list[str]:
    return [part for part in map(str.strip, parts) if part.lower() not in _NO_CATEGORY]
