"""What a move between versions, a copy and a purge do to an app's data."""

import math

import pytest
from sqlmodel import update

from slopweb.backend import limits
from slopweb.store.apps import purging
from slopweb.store.apps.migration_files import CrossesMigrationError
from slopweb.store.tables import Project
from slopweb.web.credentials import Credential
from tests.support.backends import NOTES, App, migration
from tests.support.provider import say

DROP = migration("alter table notes drop body", "drop_body")


async def with_a_note(app):
    await app.create(NOTES)
    await app.sql("insert into notes (body) values ('Kept')")
    return app


async def test_undo_asks_then_brings_back_the_data_and_redo_what_came_after(app, provider):
    await (await with_a_note(app)).turn(provider, DROP)
    await app.sql("insert into notes default values")
    with pytest.raises(CrossesMigrationError, match=r"takes back the migration \d+_drop_body.sql"):
        await app.undo(asks=True)
    assert await app.sql("select count(*) from notes") == [["2"]]

    await app.undo()
    assert (await app.request("/rest/v1/notes?select=body")).json() == [{"body": "Kept"}]
    with pytest.raises(CrossesMigrationError, match="brings back"):
        await app.undo(asks=True)
    await app.undo()
    assert (await app.request("/rest/v1/notes?select=id")).json() == [{"id": 1}, {"id": 2}]


async def test_undo_finds_its_data_after_pruning(app, provider):
    data = await (await with_a_note(app)).data()
    await data.run_sql("update notes set body = 'Latest'")
    await app.turn(provider, DROP)
    backends = app.studio.backends
    (superseded,) = await backends.snapshots.superseded(data.database, math.inf)
    await backends.databases.drop(superseded)
    await app.undo()
    assert await app.bodies() == ["Latest"]


async def test_each_branch_has_the_data_of_its_own_migrations(app, provider):
    await (await with_a_note(app)).turn(provider, DROP)
    first = (await app.ended()).id
    provider.reply(migration("update notes set body = 'Other'", "other"))
    provider.reply(say("Done."))
    await app.studio.prompts.resend(app.account_id, app.id, first, "Differently")
    second = (await app.ended()).id
    assert await app.bodies() == ["Other"]
    await app.studio.editor.switch_branch(app.account_id, app.id, first)
    assert await app.sql("select * from notes") == [["1", None]]
    await app.studio.editor.switch_branch(app.account_id, app.id, second)
    assert await app.bodies() == ["Other"]


async def test_undoing_the_backend_itself_keeps_its_data_for_redo(app, provider):
    await app.turn(provider, migration(NOTES))
    await app.sql("insert into notes (body) values ('Kept')")
    await app.undo()
    assert not await app.studio.data.exists(app.account_id, app.id)
    await app.undo()
    assert await app.bodies() == ["Kept"]


async def test_a_snapshot_is_restored_and_only_the_oldest_are_dropped(app, monkeypatch):
    monkeypatch.setattr(limits, "SNAPSHOTS", 2)
    data = await (await with_a_note(app)).data()
    for body in ("A", "B", "C"):
        await data.run_sql(f"update notes set body = '{body}'")
    _, before_b = await data.snapshots()
    await data.restore(before_b.database.copy)
    assert await app.bodies() == ["A"]
    await data.restore((await data.snapshots())[0].database.copy)
    assert await app.bodies() == ["C"]

    newest, older = await data.snapshots()
    snapshots, made_at_ms = app.studio.backends.snapshots, older.database.made_at_ms
    assert await snapshots.superseded(data.database, made_at_ms - 1) == []
    assert await snapshots.superseded(data.database, newest.database.made_at_ms) == [older.database]
    sizes = await app.studio.backends.databases.sizes([data.database, older.database])
    assert sizes.keys() == {data.database, older.database}
    counted = await app.studio.backends.bytes_of([app.id, "absent"])
    assert counted == {app.id: pytest.approx(sizes[data.database], rel=0.2)}


async def test_a_duplicate_gets_the_rows_and_a_remix_only_the_schema(app, studio):
    await with_a_note(app)
    copy = App(studio, project_id=(await studio.library.duplicate(app.account_id, app.id)).id)
    await copy.sql("insert into notes (body) values ('Its own')")
    assert (await app.bodies(), await copy.bodies()) == (["Kept"], ["Kept", "Its own"])

    token = await studio.sharing.create_link(app.account_id, app.id, allows_remix=True)
    guest = await studio.db.read(Credential.of_link(token).holder)
    remix = App(studio, project_id=(await studio.library.remix(app.account_id, guest)).id)
    assert await remix.bodies() == []


async def test_a_deleted_app_keeps_its_data_until_it_is_purged(app, studio):
    await (await with_a_note(app)).publish()
    await studio.library.delete(app.account_id, app.id)
    await studio.backends.purge()
    await studio.library.bring_back(app.account_id, app.id)
    assert await app.bodies() == ["Kept"]

    long_ago = update(Project).where(Project.id == app.id).values(deleted_at_ms=1)
    await studio.db.write(lambda session: session.exec(long_ago))
    await studio.backends.purge()
    await studio.db.write(purging.purge)
    assert await studio.backends.databases.listed(app.id) == []
    async with studio.backends.server.admin() as admin:
        logins = await admin.execute("SELECT FROM pg_roles WHERE rolname ~ %s", [app.id])
        assert logins.rowcount == 0


async def test_a_migration_that_fails_on_the_rows_takes_one_snapshot_and_lets_them_be_mended(app):
    await with_a_note(app)
    await app.add_migration("alter table notes add check (body <> 'Kept')")
    for _ in range(2):
        assert (await app.request("/rest/v1/notes")).status_code == 503
    data = await app.data()
    assert "is violated by some row" in data.problem
    assert len(await data.snapshots()) == 1
    await app.sql("update notes set body = 'Mended'")
    assert (await app.request("/rest/v1/notes")).status_code == 200


async def test_a_snapshot_that_a_crash_has_left_half_dropped_is_in_no_ones_way(app, studio):
    data = await (await with_a_note(app)).data()
    await data.run_sql("delete from notes")
    [snapshot] = await data.snapshots()
    async with studio.backends.server.admin() as admin:
        mark = "UPDATE pg_database SET datconnlimit = -2 WHERE datname = %s"
        await admin.execute(mark, [snapshot.database.name])
    assert await data.snapshots() == []
    await studio.backends.purge()
    assert not await studio.backends.databases.exists(snapshot.database)
