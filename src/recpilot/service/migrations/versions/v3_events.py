"""Clicks, views and orders, and the catalogue's other attributes."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, Double, Integer, Text, UniqueConstraint

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("pilot_items", Column("attributes", JSON))
    op.create_table(
        "pilot_events",
        Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("person", Text),
        Column("item", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("mode", Text, nullable=False),
        Column("at", Double),
        Column("visit", Text),
        Column("step", Double),
        Column("quantity", Double),
        Column("price", Double),
        Column("key", Text),
        Column("origin", Text, nullable=False),
        UniqueConstraint("person", "key", name="pilot_events_once"),
    )
