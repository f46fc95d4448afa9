"""Live tests, the lists that they served, and what people did with each."""

from alembic import op
from sqlalchemy import JSON, Column, Double, Integer, Text

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.create_table(
        "pilot_tests",
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("design", Text, nullable=False),
        Column("metric", Text, nullable=False),
        Column("systems", JSON, nullable=False),
        Column("salt", Text, nullable=False),
        Column("started_at", Double, nullable=False),
        Column("stopped_at", Double),
        Column("serving", Text),
    )
    op.create_table(
        "pilot_lists",
        Column("list_id", Text, primary_key=True),
        Column("test", Integer, nullable=False),
        Column("person", Text, nullable=False, index=True),
        Column("placement", Text, nullable=False),
        Column("arm", Integer, nullable=False),
        Column("teams", JSON, nullable=False),
        Column("at", Double, nullable=False),
    )
    op.create_table(
        "pilot_responses",
        Column("list_id", Text, primary_key=True),
        Column("kind", Text, primary_key=True),
        Column("item", Text, primary_key=True),
        Column("test", Integer, nullable=False),
        Column("person", Text, nullable=False, index=True),
        Column("arm", Integer, nullable=False),
        Column("at", Double, nullable=False),
    )
