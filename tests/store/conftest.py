"""Every test here that takes a database runs on both."""

from contextlib import closing

import pytest

from slopweb.store.engine import schema
from slopweb.store.engine.connect import database_of
from slopweb.store.engine.postgres import Postgres
from slopweb.store.engine.sqlite import Sqlite
from tests.support import databases


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.param


@pytest.fixture
def db(settings):
    with closing(database_of(settings)) as db:
        yield db


@pytest.fixture
def open_unused(request, database, tmp_path, monkeypatch):
    """Opens one and the same database, which has no tables yet, as often as it is called."""
    monkeypatch.setattr(schema, "upgrade", databases.real_upgrade)
    opened = []
    if database == "postgres":
        kind, place = Postgres, request.getfixturevalue("postgres").new_database(migrated=False)
    else:
        kind, place = Sqlite, tmp_path / "a home?%" / "slopweb.db"

    def open_one():
        opened.append(kind(place))
        return opened[-1]

    yield open_one
    for db in opened:
        db.close()
