"""The study's data as CSV. No file holds a private link."""

from typing import Any

from sqlalchemy import Engine, Select, select

from recpilot.data.exporting import csv_text
from recpilot.service import schema

_ratings, _items, _people = schema.ratings.c, schema.items.c, schema.participants.c
_unseen, _answers = schema.unseen.c, schema.answers.c

EXPORTS: dict[str, Select[*tuple[Any, ...]]] = {
    "ratings": select(
        _ratings.person.label("user"),
        *_ratings["item", "rating", "mode"],
        _ratings.rated_at.label("timestamp"),
    ).order_by(*schema.ratings.primary_key),
    "items": select(*_items["item", "title", "description", "categories", "link"]).order_by(
        _items.item
    ),
    "participants": select(
        _people.person.label("user"), *_people["purpose", "arm", "consented_at"]
    ).order_by(_people.consented_at),
    "answers": select(
        _answers.person.label("user"), *_answers["mode", "relevance", "novelty", "source"]
    ).order_by(*schema.answers.primary_key),
    "unseen": select(_unseen.person.label("user"), _unseen.item).order_by(
        *schema.unseen.primary_key
    ),
}


def export(engine: Engine, name: str) -> bytes:
    """One table. The byte-order mark makes Excel read it as UTF-8."""
    with engine.connect() as connection:
        result = connection.execute(EXPORTS[name].execution_options(yield_per=5000))
        rows = (["|".join(c) if isinstance(c, list) else c for c in row] for row in result)
        return csv_text(result.keys(), rows).encode("utf-8-sig")
