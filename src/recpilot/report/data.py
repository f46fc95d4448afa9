"""What was read, in words: for `inspect` and for the report."""

from recpilot.data.summary import Summary


def one_line(data: Summary) -> str:
    noun = "ratings" if data.feedback == "explicit" else "clicks or purchases"
    return (
        f"{data.ratings:,} {noun} by {data.users:,} users of {data.items:,} items, "
        f"from {data.account.source}."
    )


def cautions(data: Summary) -> list[str]:
    """What the reader of a verdict must know of how the file was read."""
    account = data.account
    dropped = {"duplicate": account.duplicates} | account.skipped
    counts = ", ".join(f"{count:,} ({reason})" for reason, count in dropped.items() if count)
    return [*([f"Rows left out: {counts}."] if counts else []), *account.notes]


def facts(data: Summary) -> list[tuple[str, str]]:
    account = data.account
    skipped = [f"{count:,} skipped ({reason})" for reason, count in account.skipped.items()]
    rows = ", ".join([f"{account.kept:,} kept", f"{account.duplicates:,} duplicates", *skipped])
    scale = f"{data.scale[0]:g} to {data.scale[1]:g}, with a mean of {data.mean:.2f}"
    modes = ", ".join(f"{name} ({count:,})" for name, count in data.modes.items())
    catalog = data.catalog and (
        f"matches {data.catalog.matched:,} of the {data.items:,} items, in "
        f"{data.catalog.categories:,} categories"
    )
    listed = [
        ("Columns", "; ".join(f"{role}: {column}" for role, column in account.roles.items())),
        ("Rows", f"{account.rows:,}: {rows}"),
        (
            "Scale",
            scale if data.feedback == "explicit" else "none: each row is a click or purchase",
        ),
        ("Density", f"{data.density:.3%}, or {data.ratings / data.users:,.1f} rows a user"),
        ("Modes", modes or "none"),
        ("Times", "yes" if data.timed else "none"),
        ("Catalogue", catalog or "none"),
        *(("Note", note) for note in account.notes),
    ]
    return [(label, text) for label, text in listed if text]
