"""What was read, in words: for `inspect` and for the report."""

import numpy as np

from recpilot.data.events import Events, Kind
from recpilot.data.ids import UNKNOWN
from recpilot.data.ratings import NO_MODE
from recpilot.data.summary import ReadReport, Summary


def one_line(data: Summary) -> str:
    rest = f"of {data.items:,} items, from {data.account.source}."
    if data.feedback == "explicit":
        return f"{data.ratings:,} ratings by {data.users:,} users {rest}"
    events, guests = data.events or data.ratings, data.account.guests
    who = f"by {data.users:,} users{' and by guests,' if guests else ''}"
    if guests == events:
        who = f"in {data.users:,} visits by guests,"
    return f"{events:,} clicks or purchases {who} {rest}"


def cautions(data: Summary) -> list[str]:
    """What the reader of a verdict must know of how the file was read."""
    return left_out(data.account, data.feedback == "implicit" and data.events is not None)


def left_out(account: ReadReport, repeats_count: bool = True) -> list[str]:
    dropped = {"duplicate": 0 if repeats_count else account.duplicates} | account.skipped
    counts = ", ".join(f"{count:,} ({reason})" for reason, count in dropped.items() if count)
    return [*([f"Rows left out: {counts}."] if counts else []), *account.notes]


def facts(data: Summary) -> list[tuple[str, str]]:
    account = data.account
    kept = f"{account.kept:,} kept, {account.duplicates:,} duplicates"
    if data.feedback == "implicit" and data.events is not None:
        kept = (
            f"{data.events:,} kept ({account.duplicates:,} repeats, {account.guests:,} by guests)"
        )
    skipped = [f"{count:,} skipped ({reason})" for reason, count in account.skipped.items()]
    scale = f"{data.scale[0]:g} to {data.scale[1]:g}, with a mean of {data.mean:.2f}"
    dates = data.period and f"{data.period.first[:10]} to {data.period.last[:10]}"
    listed = [
        ("Platform", account.platform or ""),
        ("Columns", "; ".join(f"{role}: {column}" for role, column in account.roles.items())),
        ("Unused", ", ".join(account.unused)),
        ("Rows", f"{account.rows:,}: {', '.join([kept, *skipped])}"),
        ("Events", _counted(account.event_types)),
        ("Visits", f"{data.visits:,}" if data.visits else ""),
        (
            "Scale",
            scale if data.feedback == "explicit" else "none: each row is a click or purchase",
        ),
        ("Density", f"{data.density:.3%}, or {data.ratings / data.users:,.1f} rows a user"),
        ("Modes", _counted(data.modes) or "none"),
        ("Times", dates or ("yes" if data.timed else "none")),
        ("Catalogue", _catalog(data)),
        *(("Note", note) for note in account.notes),
    ]
    return [(label, text) for label, text in listed if text]


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counts.items())


def _catalog(data: Summary) -> str:
    if not (catalog := data.catalog):
        return "none"
    covers = f"matches {catalog.matched:,} of the {data.items:,} items"
    return f"{'from the log' if catalog.from_log else covers}, in {catalog.categories:,} categories"


def examples(events: Events, count: int = 3) -> list[str]:
    """A few rows as they were understood. They name users, so they go into no report."""
    rows = np.unique(np.linspace(0, len(events) - 1, count).astype(int))
    return [_example(events, row) for row in rows.tolist()]


def _example(events: Events, row: int) -> str:
    user, item = events.users[row], events.item_ids[events.items[row]]
    verbs = {Kind.VIEW: "viewed", Kind.CART: "put in the cart", Kind.PURCHASE: "bought"}
    verb = "rated" if events.values is not None else verbs.get(Kind(events.kinds[row]), "chose")
    parts = [f"{'a guest' if user == UNKNOWN else repr(events.user_ids[user])} {verb} {item!r}"]
    if events.catalog and (entry := events.catalog.ids.numbers.get(item)) is not None:
        parts[0] += f" ({title})" if (title := events.catalog.titles[entry]) != item else ""
    numbers = {"rating": events.values, "quantity": events.quantities, "price": events.prices}
    for name, column in (numbers | {"step": events.steps}).items():
        if column is not None and not np.isnan(column[row]):
            parts.append(f"{name} {column[row]:.10g}")
    if (mode := events.mode_ids[events.modes[row]]) != NO_MODE:
        parts.append(f"mode {mode}")
    if events.times is not None and not np.isnan(events.times[row]):
        parts.append(f"at {events.times[row].astype('datetime64[s]')}".replace("T", " "))
    return ", ".join(parts)
