import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy.exc import IntegrityError

from slopweb.errors import SlopwebError
from slopweb.store import projects
from slopweb.store.accounts import OWNER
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


async def test_a_migration_can_rebuild_a_table_but_not_orphan_its_rows(db):
    db.migrate()
    project = await db.write(projects.create, OWNER, "Kept", {})
    with db.altering() as connection:
        operations = Operations(MigrationContext.configure(connection))
        with operations.batch_alter_table("project", recreate="always") as table:
            table.alter_column("title", nullable=True)

    def delete_projects():
        with db.altering() as connection:
            connection.exec_driver_sql("CREATE TABLE scratch (id)")
            connection.exec_driver_sql("DELETE FROM project")

    with pytest.raises(SlopwebError, match="unchanged"):
        delete_projects()
    assert (await db.read(projects.get, OWNER, project.id)).title == "Kept"
    with pytest.raises(IntegrityError):
        await db.write(projects.create, "nobody", "Refused", {})
