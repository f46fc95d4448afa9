"""`recpilot inspect`."""

import json as json_format
from typing import Any

import recpilot
from recpilot.cli.options import Items, Json, RatingsFile, with_reader_flags
from recpilot.cli.running import say


@with_reader_flags
def inspect(
    ratings: RatingsFile, reader: dict[str, Any], items: Items = None, json: Json = False
) -> None:
    """Show what was read, and how."""
    from recpilot.report.data import examples, facts, one_line

    data = recpilot.read_ratings(ratings, items, **reader)
    summary = data.summary()
    if json:
        print(json_format.dumps({"data": summary.model_dump(mode="json")}, indent=1))
        return
    say(one_line(summary))
    for label, text in [*facts(summary), *(("Example", row) for row in examples(data.events))]:
        say(f"{label:<11}{text}", " " * 11)
