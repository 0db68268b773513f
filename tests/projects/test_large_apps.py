"""An app's assets are read only by what needs their content, and never on the event loop."""

import asyncio
import io
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import event
from sqlmodel import select
from starlette.requests import HTTPConnection

from slopweb.app_files import HEAD_BYTES, AppFiles, Asset, blob_hash
from slopweb.errors import SlopwebError
from slopweb.exchange import inbound
from slopweb.preview import cache, starter
from slopweb.store.apps import files
from slopweb.store.engine import backups
from slopweb.store.engine.sqlite import Sqlite
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import Project as ProjectRow
from slopweb.store.tables import Release
from slopweb.web import file_replies, previews
from tests.exchange.samples import haul_of, zipped
from tests.projects.test_sharing import guest_of
from tests.support.provider import call, say
from tests.support.turns import Project, on_both_databases

VIDEO, PICTURE = bytes(range(256)) * 500, b"\0picture" * HEAD_BYTES
APP = {
    **starter.files(),
    "public/clip.mp4": VIDEO,
    "src/assets/hero.png": PICTURE,
    "src/App.tsx": b'import hero from "./assets/hero.png"; export default () => hero;',
}
ASSETS = {blob_hash(VIDEO), blob_hash(PICTURE)}


@pytest.fixture
async def app(studio):
    return Project(studio, (await studio.importing.store(OWNER, haul_of(zipped(APP)))).project)


@pytest.fixture
def read(studio, app):
    """The hashes of the blobs whose whole content is asked for. A query on the loop fails."""
    hashes = []

    @event.listens_for(studio.db.engine, "before_cursor_execute")
    def note(_connection, _cursor, statement, parameters, *_):
        with pytest.raises(RuntimeError):
            asyncio.get_running_loop()
        if "blob.content \nFROM" in statement:
            hashes.extend(parameters.values() if isinstance(parameters, dict) else parameters)

    return hashes


async def test_a_turn_reads_only_what_has_changed_since_the_app_was_last_read(app, provider, read):
    await app.files()
    read.clear()
    content = f"export const id = '{uuid.uuid4()}';"
    provider.reply(call("list_files"), call("search_files", query="picture"))
    provider.reply(call("delete_file", path="public/clip.mp4"))
    provider.reply(call("write_file", path="src/id.ts", content=content))
    provider.reply(say("Done."))
    turn = await app.send()
    assert turn.status == "completed"
    listed = next(part for part in turn.parts if part.type == "tool")
    assert f"public/clip.mp4 ({len(VIDEO)} bytes)" in listed.result
    assert set(read) == {blob_hash(content.encode())}


async def test_a_renamed_asset_keeps_its_content(app, provider, read):
    provider.reply(call("rename_file", path="public/clip.mp4", new_path="public/a.mp4"))
    provider.reply(say("Done."))
    await app.send()
    assert await (await app.files()).read("public/a.mp4") == VIDEO


async def test_publishing_copying_searching_and_moving_read_no_asset(studio, app, read):
    await studio.publishing.publish(OWNER, app.id, 0, anyway=True)
    remix = await studio.library.remix(OWNER, await guest_of(app, allows_remix=True))
    await studio.library.duplicate(OWNER, app.id)
    await studio.code.search(OWNER, app.id, "picture")
    await studio.code.move(OWNER, app.id, "public", "static")
    assert not ASSETS & set(read)
    release = await studio.db.read(lambda session: session.get(Release, (app.id, 0)))
    assert set(release.manifest.values()) > ASSETS
    assert await studio.db.read(files.listing, remix.id) == AppFiles.of(APP).manifest()
    assert await studio.db.read(files.read, app.id, "static/clip.mp4") == VIDEO


@on_both_databases
async def test_a_preview_sends_an_asset_from_the_store_in_parts(studio, app, read, monkeypatch):
    async def get(*headers):
        scope = {"type": "http", "method": "GET", "path": "/clip.mp4", "headers": headers}
        served = previews.Previews(studio.db, studio.bundler)
        return await served.respond(HTTPConnection(scope), row.preview_key, "http://ui")

    monkeypatch.setattr(file_replies, "_PART_BYTES", 50_000)
    row = await studio.db.read(lambda session: session.get(ProjectRow, app.id))
    studio.bundler.cache = cache.BundleCache()
    reply = await get()
    parts = [part async for part in reply.body_iterator]
    assert (len(parts), b"".join(parts)) == (3, VIDEO)
    assert not ASSETS & set(read)
    bundle = studio.bundler.cache.find(cache.digests(APP))
    assert bundle.resources["/src/assets/hero.png"] == Asset(blob_hash(PICTURE), len(PICTURE))
    assert (await get((b"if-none-match", reply.headers["etag"].encode()))).status_code == 304
    assert (await get((b"range", b"bytes=5-"))).status_code == 206


@on_both_databases
async def test_exports_and_backups_have_the_assets(studio, app, read, tmp_path):
    for form in ("zip", "git"):
        _, content = await studio.downloads.export(OWNER, app.id, form, with_history=True)
        assert zipfile.ZipFile(io.BytesIO(content)).read("public/clip.mp4") == VIDEO
    assert set(read) > ASSETS
    await asyncio.to_thread(backups.save, studio.db, tmp_path / "backup.zip")
    with closing(Sqlite(tmp_path / "restored" / "slopweb.db")) as restored:
        backups.restore(restored, tmp_path / "backup.zip", tmp_path / "restored")
        assert await restored.read(files.current, app.id) == APP


def test_an_import_holds_no_asset_but_does_hold_a_source_in_any_encoding():
    wide = ("-- A comment\n" * HEAD_BYTES).encode("utf-16")
    entries = haul_of(zipped(APP | {"a.sql": wide})).app.entries
    assert {one.hash for one in entries.values() if isinstance(one, Asset)} == ASSETS


@pytest.mark.parametrize("change", [lambda file: file.write_bytes(PICTURE), Path.unlink])
async def test_a_folder_that_changes_during_its_import_stores_nothing(studio, tmp_path, change):
    zipfile.ZipFile(io.BytesIO(zipped(APP))).extractall(folder := tmp_path / "app")
    parsed = inbound.from_path(folder)
    change(folder / "public" / "clip.mp4")
    with pytest.raises(SlopwebError, match=r"public/clip\.mp4 changed during the import"):
        await studio.importing.store(OWNER, parsed)
    assert await studio.db.read(lambda session: session.exec(select(ProjectRow)).all()) == []


def test_a_zip_may_be_larger_than_any_other_file(monkeypatch):
    content = zipped(APP)
    monkeypatch.setattr(inbound, "MAX_BYTES", 10)
    assert inbound.from_file("a.zip", io.BytesIO(content)).app == APP
    with pytest.raises(SlopwebError, match=r"a\.json is larger than"):
        inbound.from_file("a.json", io.BytesIO(b"[]" * 6))
    monkeypatch.setattr(inbound, "MAX_ZIP_BYTES", len(content) - 1)
    with pytest.raises(SlopwebError, match=r"a\.zip is larger than"):
        inbound.from_file("a.zip", io.BytesIO(content))


@pytest.mark.parametrize("database", ["postgres"])
async def test_a_blob_that_another_transaction_has_just_stored_is_no_error(studio):
    def store(session):
        def read_asset(_digest):
            with ThreadPoolExecutor(1) as pool:
                pool.submit(db.run, db.engine, lambda other: files.put(other, VIDEO)).result()
            return VIDEO

        session.connection().exec_driver_sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        files.put_all(session, AppFiles({"a": Asset(blob_hash(VIDEO), len(VIDEO))}, read_asset))

    db = studio.db
    await db.read(store)
    assert await db.read(files.blob, blob_hash(VIDEO)) == VIDEO
