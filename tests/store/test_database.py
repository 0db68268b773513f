import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from slopweb.errors import SlopwebError
from slopweb.store.apps import projects
from slopweb.store.engine import schema
from slopweb.store.engine.connect import database_of
from slopweb.store.people import accounts, spending
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import metadata


def test_the_migrations_make_exactly_the_tables(open_unused):
    (db := open_unused()).migrate()
    with db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_the_current_revision_is_the_last_migration():
    assert ScriptDirectory("slopweb/store/migrations").get_heads() == [schema.CURRENT]


async def test_several_may_open_a_new_database_at_once(open_unused):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: open_unused().migrate(), range(4)))
    assert [account.id for account in await open_unused().read(accounts.everyone)] == [OWNER]


def test_a_newer_database_is_refused(db):
    with db.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SlopwebError, match="newer slopweb"):
        db.migrate()
    assert db.revision() == "9999"


async def test_writes_of_two_processes_take_turns(db, settings):
    def add_one_slowly(session):
        before = spending.today(session, OWNER)
        time.sleep(0.01)
        spending.add(session, OWNER, 1 + before - spending.today(session, OWNER))

    with closing(database_of(settings)) as other:
        await asyncio.gather(*(one.write(add_one_slowly) for one in [db, other] * 10))
    assert await db.read(spending.today, OWNER) == 20


async def test_a_read_sees_one_moment(db):
    def count_twice(session):
        before = spending.today(session, OWNER)
        db.run(db.writing, lambda other: spending.add(other, OWNER, 5))
        return before, spending.today(session, OWNER)

    assert await db.read(count_twice) == (0, 0)


async def test_a_title_may_hold_a_nul(db):
    await db.write(projects.create, OWNER, "a\0b", {})
    [found] = await db.read(projects.recent, OWNER, 1)
    assert found.project.title in ("a\0b", "a\ufffdb")


def test_the_vault_keeps_what_it_is_given_and_nothing_of_a_failed_change(db):
    def refuse(_old):
        raise SlopwebError("No")

    assert db.vault.read("key") is None
    db.vault.update("key", lambda old: (old or b"") + b"\0one")
    db.vault.update("key", lambda old: old + b"two")
    with pytest.raises(SlopwebError, match="No"):
        db.vault.update("key", refuse)
    assert db.vault.read("key") == b"\0onetwo"
