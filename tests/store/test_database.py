import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from slopweb.errors import SlopwebError
from slopweb.store.database import Database
from slopweb.store.tables import metadata


@pytest.fixture
def db(tmp_path):
    db = Database(tmp_path / "a home?%" / "slopweb.db")
    yield db
    db.close()


def test_the_migrations_make_exactly_the_tables(db):
    db.migrate()
    with db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_only_its_owner_can_read_it(db):
    db.migrate()
    assert db.path.stat().st_mode & 0o077 == 0


def test_several_may_open_a_new_home_at_once(db):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Database(db.path).migrate(), range(4)))
    with closing(sqlite3.connect(db.path)) as connection:
        assert connection.execute("SELECT id FROM account").fetchall() == [("owner",)]


def test_a_newer_database_is_refused(db):
    db.migrate()
    with db.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SlopwebError, match="newer slopweb"):
        db.migrate()


def test_a_file_that_is_no_database_is_named_and_left_alone(db):
    db.path.parent.mkdir()
    db.path.write_bytes(b"my notes " * 100)
    with pytest.raises(SlopwebError, match="not a database"):
        db.migrate()
    assert db.path.read_bytes() == b"my notes " * 100
