"""Read ratings, clicks or purchases."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from recpilot.arrays import Floats, Ints
from recpilot.data.building import Numbered, assemble
from recpilot.data.ratings import Ratings
from recpilot.data.summary import ReadReport
from recpilot.errors import InputError
from recpilot.reading import feedback, labels, names, skipping, wide
from recpilot.reading.catalog import read_described
from recpilot.reading.coding import nulls
from recpilot.reading.joining import join
from recpilot.reading.options import ReadOptions
from recpilot.reading.roles import Roles, find_roles
from recpilot.reading.skipping import Ledger
from recpilot.reading.sources import RATINGS, read_table
from recpilot.reading.table import Column, Table, listed
from recpilot.reading.times import read_times

_REPEAT_SAMPLE = 200_000  # rows


class _Columns(NamedTuple):
    users: Numbered
    items: Numbered
    values: Floats | None
    modes: Numbered | None
    times: Floats | None


def read_ratings(source: Any, items: Any = None, **options: Any) -> Ratings:
    """Ratings from a file, or from a pandas, Polars or Arrow table.

    `items` is the catalogue: a file, a table or a `Catalog`. `options` are the fields of
    `ReadOptions`. The result's `account` says how the source was read and where each row went.
    Input that is faulty, or that could be read in two ways, raises `InputError`.
    """
    given = ReadOptions.checked(**options)
    ratings = source if isinstance(source, Ratings) else _read(source, given)
    if items is None:
        return ratings
    account = ratings.account
    reading = read_described(items, given, account.roles.get("item", ""), ratings.item_ids.labels)
    catalog, notes = join(reading.catalog, ratings.item_ids)
    update = {
        "roles": account.roles | reading.roles,
        "notes": (*account.notes, *reading.notes, *notes),
    }
    return replace(ratings, catalog=catalog, account=account.model_copy(update=update))


def _read(source: Any, options: ReadOptions) -> Ratings:
    columns, account = _read_columns(source, options)
    pa.default_memory_pool().release_unused()  # the text is gone; make room for the sort
    if len(columns.users[0]) == 1 or len(columns.items[0]) == 1:
        role = "user" if len(columns.users[0]) == 1 else "item"
        raise InputError(
            f"{account.source} has only one {role}, and a recommender learns by comparing "
            f"several. Is {account.roles[role]!r} the right --{role}-column?"
        )
    scale = None if columns.values is None else options.scale
    return assemble(*columns, scale=scale, account=account)


def _read_columns(source: Any, options: ReadOptions) -> tuple[_Columns, ReadReport]:
    table = read_table(source, options, RATINGS)
    layout = wide.find_layout(table, options)
    described: dict[str, str] = {}
    if layout == "long":
        roles = find_roles(table, options)
    else:
        table, roles, described = wide.melt(table, layout, options)
    with ThreadPoolExecutor(1) as pool:  # Arrow lets go of the GIL
        pool.submit(roles.item.coded)
        roles.user.coded()
    ledger = skipping.skip_unusable(table, roles)
    ledger.require_rows(table.source)
    values = _read_feedback(table, roles, ledger, options)
    keep = ledger.keep
    times = (
        ledger.kept(read_times(table, roles.time, keep, options.date_order)) if roles.time else None
    )
    columns = _Columns(
        labels.number(roles.user.coded(), keep),
        labels.number(roles.item.coded(), keep),
        values,
        labels.number_modes(table, roles.modes, keep) if roles.modes else None,
        None if times is None or np.isnan(times).all() else times,
    )
    table.notes += labels.id_notes("User", columns.users[0])
    table.notes += labels.id_notes("Item", columns.items[0])
    if values is not None:
        table.notes += _repeat_notes(columns, roles, ledger)
    return columns, ReadReport(
        source=table.source,
        roles=described or roles.named(),
        skipped=ledger.skipped,
        notes=tuple(table.notes),
    )


def _read_feedback(
    table: Table, roles: Roles, ledger: Ledger, options: ReadOptions
) -> Floats | None:
    """Skip the rows that give no feedback. The kept rows' ratings, or None for implicit data."""
    values = _read_stars(table, roles, roles.rating, ledger, options) if roles.rating else None
    if values is not None:
        if options.events or (roles.event and options.event_column):
            raise InputError("Event types are for clicks and purchases. Give --feedback implicit.")
        roles.event, roles.statuses = None, []
        return values
    roles.rating = None
    ledger.skip(labels.guests(roles.user.coded(), implicit=True), "a guest")
    if roles.counts:
        counts = [skipping.read_values(table, c, ledger, options.missing) for c in roles.counts]
        skipping.skip_counts(counts, ledger)
    skipping.skip_events(table, roles, options.events, ledger)
    ledger.require_rows(table.source)
    table.notes.append("Read as implicit feedback: each user and item pair counts once.")
    return None


def _read_stars(
    table: Table, roles: Roles, column: Column, ledger: Ledger, options: ReadOptions
) -> Floats | None:
    """The kept rows' ratings, or None if the column turns out not to hold ratings."""
    values = skipping.read_values(table, column, ledger, options.missing)
    # A purchase may have no rating, but a cell marked "not rated" is no purchase.
    optional = nulls(column.cells) if options.feedback == "implicit" else np.False_
    ledger.skip(np.isnan(values) & ~optional, "no rating")
    ledger.skip(labels.guests(roles.user.coded(), implicit=False), "a guest")
    ledger.require_rows(table.source)
    tally = feedback.Tally.of(values, ledger.keep)
    if feedback.is_implicit(table, column, tally, options):
        if feedback.holds_counts(column, tally):
            roles.counts.append(column)
        return None
    feedback.check_scale(table, column, values, ledger.keep, tally, options.scale)
    values += 0.0  # -0 becomes 0
    return ledger.kept(values)


def _repeat_notes(columns: _Columns, roles: Roles, ledger: Ledger) -> list[str]:
    """Where many rows repeat a user and an item, offer the columns that tell them apart."""
    spare = [c for c in roles.spare[:50] if c.name and not names.is_id(c.name)]
    if not spare:
        return []
    users = columns.users[1]
    some = np.flatnonzero(users % (1 + len(users) // _REPEAT_SAMPLE) == 0)  # whole users
    keys: Ints = users[some].astype(np.int64) * len(columns.items[0]) + columns.items[1][some]
    if columns.modes:
        keys = keys * len(columns.modes[0]) + columns.modes[1][some]
    distinct, keys = np.unique(keys, return_inverse=True)
    if len(distinct) > 0.8 * len(keys):
        return []
    rows = np.flatnonzero(ledger.keep)[some]
    telling = []
    for column in spare:
        texts, codes = column.take(rows).coded()
        if len(texts) <= 20 and len(np.unique(keys * len(texts) + codes)) > 1.1 * len(distinct):
            telling.append(column.name)
    share = 1 - len(distinct) / len(keys)
    note = (
        f"{share:.0%} of the rows repeat a user and an item, and only one rating of each pair is "
        f"kept. These columns tell the repeats apart: {listed(telling)}. "
        "Give one or more as --mode-column to keep them."
    )
    return [note] if telling else []
