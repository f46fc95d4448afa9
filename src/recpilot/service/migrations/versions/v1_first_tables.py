"""The first tables."""

from alembic import op
from sqlalchemy import JSON, Column, Double, Integer, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "pilot_facts",
        Column("name", Text, primary_key=True),
        Column("value", JSON, nullable=False),
    )
    op.create_table(
        "pilot_items",
        Column("item", Text, primary_key=True),
        Column("title", Text, nullable=False),
        Column("description", Text, nullable=False),
        Column("categories", JSON, nullable=False),
        Column("anchor_rank", Integer, nullable=False),
        Column("link", Text, nullable=False),
    )
    op.create_table(
        "pilot_participants",
        Column("person", Text, primary_key=True),
        Column("token_hash", Text, nullable=False, unique=True),
        Column("purpose", Text, nullable=False),
        Column("arm", Text),
        Column("consented_at", Double, nullable=False),
    )
    op.create_table(
        "pilot_ratings",
        Column("person", Text, primary_key=True),
        Column("item", Text, primary_key=True),
        Column("mode", Text, primary_key=True),
        Column("rating", Double, nullable=False),
        Column("rated_at", Double),
        Column("origin", Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "pilot_unseen",
        Column("person", Text, primary_key=True),
        Column("item", Text, primary_key=True),
    )
    op.create_table(
        "pilot_answers",
        Column("person", Text, primary_key=True),
        Column("mode", Text, primary_key=True),
        Column("relevance", Integer, nullable=False),
        Column("novelty", Integer, nullable=False),
        Column("source", Text, nullable=False),
    )
