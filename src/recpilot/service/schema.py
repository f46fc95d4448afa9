"""Today's tables. Every change to them needs a migration in `migrations/versions`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()

# The prefix lets a study share a database with other tables.
# Deleting someone clears every table that has a column named `person`.
facts = Table(
    "pilot_facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)
items = Table(
    "pilot_items",
    metadata,
    Column("item", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("categories", JSON, nullable=False),
    Column("anchor_rank", Integer, nullable=False),
    Column("link", Text, nullable=False),  # empty where there is none
    Column("attributes", JSON),  # such as the brand, by name
)
participants = Table(
    "pilot_participants",
    metadata,
    Column("person", Text, primary_key=True),
    Column("token_hash", Text, nullable=False, unique=True),
    Column("purpose", Text, nullable=False),
    Column("arm", Text),  # "cf" or "average"; null outside a split
    Column("consented_at", Double, nullable=False),
)
ratings = Table(
    "pilot_ratings",
    metadata,
    Column("person", Text, primary_key=True),
    Column("item", Text, primary_key=True),
    Column("mode", Text, primary_key=True),
    Column("rating", Double, nullable=False),
    Column("rated_at", Double),
    Column("origin", Text, nullable=False),  # "site", "api" or "file"
    Column("client_time", Double),  # the API's `time`, which may be ahead of the server's
    sqlite_with_rowid=False,
)
events = Table(
    "pilot_events",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("person", Text),  # null for a guest in a file
    Column("item", Text, nullable=False),
    Column("kind", Text, nullable=False),  # "view", "cart", "purchase" or "unstated"
    Column("mode", Text, nullable=False),
    Column("at", Double),
    Column("visit", Text),  # the application's id, or the visit's number in the file
    Column("step", Double),
    Column("quantity", Double),
    Column("price", Double),
    Column("key", Text),  # the application's id of the event, which makes a retry harmless
    Column("origin", Text, nullable=False),  # "api" or "file"
    UniqueConstraint("person", "key", name="pilot_events_once"),
)
tests = Table(
    "pilot_tests",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("design", Text, nullable=False),  # "ab" or "interleave"
    Column("metric", Text, nullable=False),  # the one that decides
    Column("systems", JSON, nullable=False),  # by placement, then by arm
    Column("salt", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("stopped_at", Double),
    Column("serving", Text),  # the arm that everybody gets once it has stopped
)
# An arm is 0 without CF, 1 with it, and -1 for both.
lists = Table(
    "pilot_lists",
    metadata,
    Column("list_id", Text, primary_key=True),
    Column("test", Integer, nullable=False),
    Column("person", Text, nullable=False, index=True),
    Column("placement", Text, nullable=False),
    Column("arm", Integer, nullable=False),
    Column("teams", JSON, nullable=False),  # its items in order, each with the arm that picked it
    Column("at", Double, nullable=False),
)
responses = Table(
    "pilot_responses",
    metadata,
    Column("list_id", Text, primary_key=True),
    Column("kind", Text, primary_key=True),  # "impression", "click" or "purchase"
    Column("item", Text, primary_key=True),  # empty for an impression, which is of the whole list
    Column("test", Integer, nullable=False),
    Column("person", Text, nullable=False, index=True),
    Column("arm", Integer, nullable=False),
    Column("at", Double, nullable=False),
)
unseen = Table(
    "pilot_unseen",
    metadata,
    Column("person", Text, primary_key=True),
    Column("item", Text, primary_key=True),
)
answers = Table(
    "pilot_answers",
    metadata,
    Column("person", Text, primary_key=True),
    Column("mode", Text, primary_key=True),
    Column("relevance", Integer, nullable=False),
    Column("novelty", Integer, nullable=False),
    Column("source", Text, nullable=False),  # what made the list that was judged
    Column("listed", JSON),  # its items; null for an answer from version 1
)
# Cards that are not ratings yet, since their owner has something to add or confirm.
drafts = Table(
    "pilot_drafts",
    metadata,
    Column("person", Text, primary_key=True),
    Column("item", Text, primary_key=True),
    Column("ratings", JSON, nullable=False),
    Column("doubt", Text, nullable=False),
)
# What each page last sent, as hashes that only that page can match.
forms = Table(
    "pilot_forms",
    metadata,
    Column("person", Text, primary_key=True),
    Column("form", Text, primary_key=True),
    Column("sent", JSON, nullable=False),
)
results = Table(
    "pilot_results",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)
deleted = Table("pilot_deleted", metadata, Column("person_hash", Text, primary_key=True))
lease = Table(
    "pilot_lease",
    metadata,
    Column("holder", Text, primary_key=True),
    Column("renewals", Integer, nullable=False),
)
