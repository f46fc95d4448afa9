"""The door: columns go in, and checked `Ratings` come out."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from recpilot.arrays import Array, Bools, Floats, Ints
from recpilot.data.catalog import Catalog
from recpilot.data.ids import Ids
from recpilot.data.ratings import NO_MODE, Ratings
from recpilot.data.summary import ReadReport
from recpilot.errors import InputError
from recpilot.kernels.threads import cores

Numbered: TypeAlias = tuple[Ids, Ints]


def build_ratings(
    users: Iterable[object],
    items: Iterable[object],
    values: ArrayLike | None = None,
    modes: Iterable[object] | None = None,
    times: ArrayLike | None = None,
    *,
    scale: tuple[float, float] | None = None,
    catalog: Catalog | None = None,
) -> Ratings:
    """Ratings from columns in memory. With no `values` they are clicks."""
    return assemble(
        Ids.number(users),
        Ids.number(items),
        None if values is None else np.asarray(values, np.float64),
        None if modes is None else Ids.number(mode or NO_MODE for mode in modes),
        None if times is None else np.asarray(times, np.float64),
        scale=scale,
        catalog=catalog,
    )


def assemble(
    users: Numbered,
    items: Numbered,
    values: Floats | None,
    modes: Numbered | None = None,
    times: Floats | None = None,
    *,
    scale: tuple[float, float] | None = None,
    catalog: Catalog | None = None,
    account: ReadReport | None = None,
) -> Ratings:
    """Sort numbered columns by key, keep one row a key, and complete the account.

    Of repeated ratings the latest stays, else the last row. Of repeated clicks the first stays.
    """
    count = len(users[1])
    modes = modes or (Ids((NO_MODE,)), np.zeros(count, np.int32))
    if any(c is not None and len(c) != count for c in (items[1], values, modes[1], times)):
        raise InputError("The columns differ in length.")
    if count == 0:
        raise InputError("There are no ratings.")
    if values is not None and not np.isfinite(values).all():
        raise InputError("A rating is not a finite number.")
    order, firsts = _sort_by_key(users, items, modes)
    keep = order if firsts.all() else _one_a_key(order, firsts, times, latest=values is not None)
    columns = (users[1], items[1], modes[1] if len(modes[0]) > 1 else None, values, times)
    user_numbers, item_numbers, mode_numbers, kept, kept_times = _gather(columns, keep)
    kept = np.ones(len(keep)) if kept is None else kept
    span = (0.0, 1.0) if values is None else (float(kept.min()), float(kept.max()))
    if scale and not scale[0] <= span[0] <= span[1] <= scale[1]:
        raise InputError(f"Ratings from {span[0]:g} to {span[1]:g} do not fit the scale {scale}.")
    account = account or ReadReport()
    totals = {
        "rows": count + sum(account.skipped.values()),
        "kept": len(keep),
        "duplicates": count - len(keep),
    }
    return Ratings(
        users[0],
        items[0],
        modes[0],
        user_numbers.astype(np.int32, copy=False),
        item_numbers.astype(np.int32, copy=False),
        np.zeros(len(keep), np.int32) if mode_numbers is None else mode_numbers.astype(np.int32),
        kept,
        kept_times,
        (float(scale[0]), float(scale[1])) if scale else span,
        implicit=values is None,
        catalog=catalog,
        account=account.model_copy(update=totals),
    )


def _gather(columns: Iterable[Array | None], rows: Ints) -> list[Any]:
    """These rows of each column. Threads overlap their waits for memory."""
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(lambda column: None if column is None else column.take(rows), columns))


def _sort_by_key(*columns: Numbered) -> tuple[Ints, Bools]:
    """The stable order of the rows, and in that order which rows are the first of their key."""
    count = len(columns[0][1])
    keys = np.zeros(count, np.uint64)
    for ids, numbers in columns:
        if len(ids) > 1:
            keys *= np.uint64(len(ids))
            np.add(keys, numbers, out=keys, dtype=np.uint64, casting="unsafe")
    row_bits = count.bit_length()
    order: Ints
    if int(keys.max()).bit_length() + row_bits <= 64:
        # With each row's number in the low bits a plain sort will do, many times faster.
        keys <<= np.uint64(row_bits)
        keys |= np.arange(count, dtype=np.uint32)
        keys.sort()
        order = (keys & np.uint64(2**row_bits - 1)).view(np.int64)
        keys >>= np.uint64(row_bits)
    else:
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
    return order, np.append(True, keys[1:] != keys[:-1])


def _one_a_key(order: Ints, firsts: Bools, times: Floats | None, latest: bool) -> Ints:
    """Of each key's rows, the last of those with the best time. Any time is better than none."""
    lasts = np.append(firsts[1:], True)
    keep: Ints = order[lasts]
    if times is not None:
        repeated = ~(firsts & lasts)
        rows, starts = order[repeated], np.flatnonzero(firsts[repeated])
        merit = np.nan_to_num(times[rows] if latest else -times[rows], nan=-np.inf)
        best = np.repeat(np.maximum.reduceat(merit, starts), np.diff(starts, append=len(rows)))
        keep[repeated[lasts]] = np.maximum.reduceat(np.where(merit == best, rows, -1), starts)
    return keep
