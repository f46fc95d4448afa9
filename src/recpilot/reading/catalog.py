"""Read a catalogue: each item's title, text, categories and link."""

import re
from collections.abc import Collection
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from recpilot.data.catalog import Catalog, is_web_address
from recpilot.errors import InputError
from recpilot.reading import categories, labels, names
from recpilot.reading.choosing import Chooser
from recpilot.reading.joining import shares_ids
from recpilot.reading.options import ReadOptions
from recpilot.reading.skipping import body_rows
from recpilot.reading.sources import CATALOG, read_table
from recpilot.reading.table import Column, Table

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
        flags = {} if groups else categories.from_flags(chooser.free)
        if not groups and not flags:
            table.notes.append(f"{table.source} has no categories. See --category-column.")

    title, text = (column and table.filled_down(column) for column in (title, text))
    groups = [table.filled_down(column) for column in groups]
    memberships = categories.gather(len(table), groups, flags, options.category_separator)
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


def _name_columns(table: Table, options: ReadOptions) -> None:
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
        found = [c for c in found if shares_ids(c.coded().texts, rated)] or found
    if len(found) > 1:
        raise chooser.which(found, "item", flag)
    chooser.free = nested
    return chooser.take(found[0])


def _link_column(table: Table, options: ReadOptions) -> Column | None:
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


def _usable_rows(table: Table, item: Column) -> list[bool]:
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
