"""The schema's revisions. Alembic takes a third of a second to import, so only an upgrade does."""

from sqlalchemy import Connection, inspect

CURRENT = "0014"
"""The latest revision in `migrations/versions`. Revisions sort in the order in which they apply."""


def revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def upgrade(connection: Connection, to: str = CURRENT) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "slopweb.store:migrations")
    command.upgrade(config, to)
