"""Spares each new database the work that an earlier one in this process has done."""

import functools
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Engine, event
from sqlalchemy.orm import Mapper
from sqlalchemy.util import LRUCache

from slopweb.store.engine import schema
from slopweb.store.engine.sqlite import Sqlite

real_upgrade = schema.upgrade


class _Statements(LRUCache):
    """Compiled SQL by the kind of database. SQLAlchemy would compile it anew for each engine."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


def share_statements():
    statements = Mapper._compiled_cache = _Statements(2000)

    @event.listens_for(Engine, "engine_connect")
    def share(connection):
        connection.execution_options(compiled_cache=statements)


@functools.cache
def new_database():
    """Returns the statements that make what the migrations make of an empty SQLite file."""
    with TemporaryDirectory() as folder, closing(Sqlite(Path(folder, "new.db"))) as db:
        with db.altering() as connection:
            real_upgrade(connection)
        with closing(sqlite3.connect(db.path)) as file:
            _begin, *statements, _commit = file.iterdump()
    return statements


def quick_upgrade(connection, to=schema.CURRENT):
    """Stands in for `schema.upgrade`. A database that holds anything is still really migrated."""
    if connection.dialect.name != "sqlite" or to != schema.CURRENT or schema.revision(connection):
        real_upgrade(connection, to)
    else:
        for statement in new_database():
            connection.exec_driver_sql(statement)
