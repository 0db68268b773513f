"""Alembic's entry point. `make migration` runs it on a scratch database to write a revision."""

from alembic import context
from sqlalchemy import Connection, create_engine

from slopweb.store.tables import metadata


def run(connection: Connection) -> None:
    context.configure(connection, target_metadata=metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with create_engine(context.get_x_argument(as_dictionary=True)["url"]).begin() as scratch:
        run(scratch)
