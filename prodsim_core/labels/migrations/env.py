"""Alembic runs this inside the transaction that `Database` has opened and locked."""

from alembic import context

from prodsim_core.labels.storage.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
