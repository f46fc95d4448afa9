"""Alembic runs this, on the connection that `database.migrate` hands over."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
