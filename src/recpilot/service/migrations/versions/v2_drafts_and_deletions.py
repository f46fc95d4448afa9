"""Drafts, sent forms, judged lists, kept results, deleted users and the server's lease."""

from alembic import op
from sqlalchemy import JSON, Column, Double, Integer, Text, column, select, table

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("pilot_ratings", Column("client_time", Double))
    op.add_column("pilot_answers", Column("listed", JSON))
    op.create_table(
        "pilot_drafts",
        Column("person", Text, primary_key=True),
        Column("item", Text, primary_key=True),
        Column("ratings", JSON, nullable=False),
        Column("doubt", Text, nullable=False),
    )
    op.create_table(
        "pilot_forms",
        Column("person", Text, primary_key=True),
        Column("form", Text, primary_key=True),
        Column("sent", JSON, nullable=False),
    )
    op.create_table(
        "pilot_results",
        Column("name", Text, primary_key=True),
        Column("value", JSON, nullable=False),
    )
    op.create_table("pilot_deleted", Column("person_hash", Text, primary_key=True))
    op.create_table(
        "pilot_lease",
        Column("holder", Text, primary_key=True),
        Column("renewals", Integer, nullable=False),
    )
    # Version 1 left the minimum unstored where it was the default of that time.
    facts = table("pilot_facts", column("name"), column("value", JSON))
    named = facts.c.name == "settings"
    if settings := op.get_bind().scalar(select(facts.c.value).where(named)):
        op.get_bind().execute(facts.update().where(named).values(value={"minimum": 10} | settings))
