"""Read ratings, clicks or purchases."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from recpilot.arrays import Bools, Floats, Ints
from recpilot.data.building import from_events
from recpilot.data.events import Events, Kind
from recpilot.data.ids import UNKNOWN
from recpilot.data.ratings import Ratings
from recpilot.data.summary import ReadReport
from recpilot.errors import InputError
from recpilot.reading import feedback, labels, names, skipping, wide
from recpilot.reading.catalog import join, read_described
from recpilot.reading.options import ReadOptions
from recpilot.reading.roles import Roles, find_roles
from recpilot.reading.skipping import Ledger
from recpilot.reading.sources import RATINGS, read_table
from recpilot.reading.table import Coded, Column, SourceTable, listed, nulls
from recpilot.reading.times import read_times

_REPEAT_SAMPLE = 200_000  # rows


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
    return ratings.with_catalog(catalog, account.model_copy(update=update))


def _read(source: Any, options: ReadOptions) -> Ratings:
    events = _read_events(source, options)
    pa.default_memory_pool().release_unused()  # the text is gone; make room for the sort
    ratings = from_events(events, None if events.values is None else options.scale)
    if (events.users == UNKNOWN).any():  # some items and modes may be the guests' alone
        item_ids, items = labels.number(Coded(list(ratings.item_ids), ratings.items))
        mode_ids, modes = labels.number(Coded(list(ratings.mode_ids), ratings.modes))
        ratings = replace(ratings, item_ids=item_ids, items=items, mode_ids=mode_ids, modes=modes)
    for role, ids in (("user", ratings.user_ids), ("item", ratings.item_ids)):
        if len(ids) == 1:
            raise InputError(
                f"{events.account.source} has only one {role}, and a recommender learns by "
                f"comparing several. Is {events.account.roles[role]!r} the right --{role}-column?"
            )
    if ratings.implicit:
        return ratings.with_log(events)
    if len(events) == len(ratings):
        return ratings
    others = np.ones(len(events), bool)
    others[events.counted()] = False
    return ratings.with_log(events.take(others))


def _read_events(source: Any, options: ReadOptions) -> Events:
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
    values, quantities = _read_feedback(table, roles, ledger, options)
    times = read_times(table, roles.time, ledger.keep, options.date_order) if roles.time else None
    keep = ledger.keep | ledger.guests
    rows = slice(None) if keep.all() else keep
    user_ids, known = labels.number(roles.user.coded(), ledger.keep)
    users = np.full(np.count_nonzero(keep), UNKNOWN, np.int32)
    users[ledger.keep[rows]] = known
    item_ids, items = labels.number(roles.item.coded(), keep)
    mode_ids, modes = labels.number_modes(table, roles.modes, keep)
    kinds = np.full(len(users), Kind.UNSTATED if values is None else Kind.RATING, np.int8)
    if roles.event:
        texts, codes = roles.event.coded()
        kinds = np.array([names.KINDS.get(names.key(t), 0) for t in texts], np.int8)[codes[rows]]
    events = Events(
        *(user_ids, item_ids, mode_ids, users, items, modes, kinds),
        values=None if values is None else values[rows],
        times=None if times is None or np.isnan(times[ledger.keep]).all() else times[rows],
        quantities=None if quantities is None else quantities[rows],
    )
    notes = [*table.notes, *labels.id_notes("User", user_ids), *labels.id_notes("Item", item_ids)]
    if values is not None:
        notes += _repeat_notes(events, roles, keep)
    account = ReadReport(
        source=table.source,
        roles=described or roles.named(),
        skipped=ledger.skipped,
        notes=tuple(notes),
    )
    return replace(events, account=account)


def _read_feedback(
    table: SourceTable, roles: Roles, ledger: Ledger, options: ReadOptions
) -> tuple[Floats | None, Floats | None]:
    """Skip the rows that give no feedback. Each row's rating and its quantity, if there are any."""
    values = _read_stars(table, roles, roles.rating, ledger, options) if roles.rating else None
    if values is not None:
        if options.events or (roles.event and options.event_column):
            raise InputError("Event types are for clicks and purchases. Give --feedback implicit.")
        roles.event, roles.statuses = None, []
        return values, None
    roles.rating = None
    ledger.skip(labels.guests(roles.user.coded(), implicit=True), "a guest", guests=True)
    counts = [skipping.read_values(table, c, ledger, options.missing) for c in roles.counts]
    if counts:
        skipping.skip_counts(counts, ledger)
    skipping.skip_events(table, roles, options.events, ledger)
    ledger.require_rows(table.source)
    table.notes.append("Read as implicit feedback: each user and item pair counts once.")
    return None, counts[0] if len(counts) == 1 else None


def _read_stars(
    table: SourceTable, roles: Roles, column: Column, ledger: Ledger, options: ReadOptions
) -> Floats | None:
    """Each row's rating, or None if the column turns out not to hold ratings."""
    values = skipping.read_values(table, column, ledger, options.missing)
    # A purchase may have no rating, but a cell marked "not rated" is no purchase.
    optional = nulls(column.cells) if options.feedback == "implicit" else np.False_
    ledger.skip(np.isnan(values) & ~optional, "no rating")
    ledger.skip(labels.guests(roles.user.coded(), implicit=False), "a guest", guests=True)
    ledger.require_rows(table.source)
    tally = feedback.Tally.of(values, ledger.keep)
    if feedback.is_implicit(table, column, tally, options):
        if feedback.holds_counts(column, tally):
            roles.counts.append(column)
        return None
    feedback.check_scale(table, column, values, ledger.keep, tally, options.scale)
    values += 0.0  # -0 becomes 0
    return values


def _repeat_notes(events: Events, roles: Roles, keep: Bools) -> list[str]:
    """Where many rows repeat a user and an item, offer the columns that tell them apart."""
    spare = [c for c in roles.spare[:50] if c.name and not names.is_id(c.name)]
    if not spare:
        return []
    users = events.users
    some = np.flatnonzero((users >= 0) & (users % (1 + len(users) // _REPEAT_SAMPLE) == 0))
    keys: Ints = users[some].astype(np.int64) * len(events.item_ids) + events.items[some]
    keys = keys * len(events.mode_ids) + events.modes[some]
    distinct, keys = np.unique(keys, return_inverse=True)
    if len(distinct) > 0.8 * len(keys):
        return []
    rows = np.flatnonzero(keep)[some]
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
