import asyncio
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest

from slopweb.errors import SlopwebError
from slopweb.store.apps import projects
from slopweb.store.engine import backups, schema, vault
from slopweb.store.engine.sqlite import Sqlite
from slopweb.store.people.accounts import OWNER
from tests.store.homes import FOLDER
from tests.support.provider import Pause, say, thought, write_app

SAMPLE = FOLDER / "0005.zip"


async def titles(db):
    return [one.project.title for one in await db.read(projects.recent, OWNER, 9)]


async def test_a_restore_while_serving_takes_watchers_back_and_ends_later_work(
    studio, project, provider, tmp_path
):
    db, home, path = studio.db, studio.settings.home, tmp_path / "backup.zip"
    db.vault.update(vault.SIGN_IN_KEY, lambda _: b"then")
    provider.reply(write_app("Then"))
    provider.reply(thought("Midway.", first := Pause()), say("Done."))
    await project.begin("Then")
    assert await asyncio.to_thread(first.reached.wait, 60)
    await asyncio.to_thread(backups.save, db, path)
    assert path.stat().st_mode & 0o077 == 0
    first.release()
    await project.ended()

    db.vault.update(vault.SIGN_IN_KEY, lambda _: b"later")
    provider.reply(second := Pause(), write_app("Later"))
    await project.begin("Later")
    assert await asyncio.to_thread(second.reached.wait, 60)
    with studio.feed.watch(OWNER, project.id) as watcher:
        assert len((await watcher.look()).turns) == 2
        replaced = await asyncio.to_thread(backups.restore, db, path, home)
        second.release()
        while len(turns := (await watcher.look()).turns) == 2:
            await watcher.wait()

    assert (turns[0].status, turns[0].answer) == ("failed", "")
    assert db.vault.read(vault.SIGN_IN_KEY) == b"then"
    provider.reset()
    provider.reply(say("Again."))
    assert (await project.retry(turns[0])).answer == "Again."
    assert b"Then" in (await project.files())["src/App.tsx"]

    await asyncio.to_thread(backups.restore, db, replaced, home)
    assert [turn.prompt for turn in (await project.snapshot()).turns] == ["Then", "Later"]


def repacked(tmp_path, change=lambda path: None, folder=""):
    with ZipFile(SAMPLE) as sample:
        sample.extractall(tmp_path / "unpacked")
    change(tmp_path / "unpacked" / "slopweb.db")
    with ZipFile(tmp_path / "repacked.zip", "w") as archive:
        for file in (tmp_path / "unpacked").iterdir():
            archive.write(file, folder + file.name)
    return tmp_path / "repacked.zip"


def from_the_future(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")


async def test_a_bad_backup_is_named_and_changes_nothing(db, settings, tmp_path):
    def refused(path, cause):
        with pytest.raises(SlopwebError, match=cause):
            backups.restore(db, path, settings.home)

    await db.write(projects.create, OWNER, "Kept", {})
    whole, path = SAMPLE.read_bytes(), tmp_path / "bad.zip"
    refused(path, "No such file")
    for content in (b"", whole[:-500], whole[:500] + bytes(50) + whole[550:]):
        path.write_bytes(content)
        refused(path, "not a whole backup")
    refused(repacked(tmp_path, lambda file: file.unlink()), "slopweb import")
    refused(repacked(tmp_path, lambda file: file.write_bytes(b"")), "it is empty")
    refused(repacked(tmp_path, lambda f: f.write_bytes(f.read_bytes()[:90_000])), "no sound")
    refused(repacked(tmp_path, from_the_future), "newer slopweb")
    assert await titles(db) == ["Kept"]
    assert not (settings.home / "backups").exists()


async def test_a_backup_that_was_unpacked_and_packed_again_fills_a_new_database(
    open_unused, tmp_path
):
    db = open_unused()
    assert backups.restore(db, repacked(tmp_path, folder="backup/"), tmp_path) is None
    assert await titles(db) == ["Grüße"]


async def test_a_migration_waits_for_its_backup(open_unused, tmp_path):
    db = open_unused()
    (tmp_path / "a home?%").mkdir()
    with db.altering() as connection:
        schema.upgrade(connection, "0004")
        connection.exec_driver_sql("UPDATE account SET name = 'Before'")
    (tmp_path / "backups").write_text("In the way")
    with pytest.raises(SlopwebError, match="backups"):
        backups.migrate(db, tmp_path)
    assert db.revision() == "0004"

    (tmp_path / "backups").unlink()
    for _ in range(2):
        backups.migrate(db, tmp_path)
    [kept] = (tmp_path / "backups").iterdir()
    with ZipFile(kept) as archive:
        archive.extractall(tmp_path / "old")
    with closing(sqlite3.connect(tmp_path / "old" / "slopweb.db")) as old:
        assert old.execute("SELECT * FROM alembic_version").fetchall() == [("0004",)]
        assert old.execute("SELECT name FROM account").fetchall() == [("Before",)]
    assert db.revision() == schema.CURRENT


async def test_going_back_from_a_newer_database(db, database, settings):
    with db.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    if database == "postgres":
        with pytest.raises(SlopwebError, match="into an empty database"):
            backups.restore(db, SAMPLE, settings.home)
    else:
        assert backups.is_backup(backups.restore(db, SAMPLE, settings.home))
        assert await titles(db) == ["Grüße"]


async def test_a_damaged_database_is_set_aside_for_a_backup(tmp_path):
    (tmp_path / "slopweb.db").write_bytes(b"garbage" * 1000)
    with closing(Sqlite(tmp_path / "slopweb.db")) as db:
        kept = backups.restore(db, SAMPLE, tmp_path)
        assert await titles(db) == ["Grüße"]
    assert (kept / "slopweb.db").read_bytes() == b"garbage" * 1000
