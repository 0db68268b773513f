"""Chooses the database that the settings name."""

from importlib.util import find_spec

from slopweb.errors import SlopwebError
from slopweb.settings import Settings
from slopweb.store.engine.database import Database
from slopweb.store.engine.sqlite import Sqlite


def database_of(settings: Settings) -> Database:
    """Returns the SQLite or PostgreSQL database that the settings name, without any I/O."""
    if settings.database_url is None:
        return Sqlite(settings.database)
    if not (find_spec("psycopg") and find_spec("procrastinate")):
        raise SlopwebError(
            "SLOPWEB_DATABASE_URL needs the packages for PostgreSQL. "
            "In slopweb's folder, run: pip install '.[team]'"
        )
    from slopweb.store.engine.postgres import Postgres

    secret_key = settings.secret_key.get_secret_value() if settings.secret_key else None
    return Postgres(
        settings.database_url.get_secret_value(), secret_key, settings.database_connections
    )
