"""Where an attachment goes with its project, and where it does not."""

import asyncio
import io
import json
from zipfile import ZipFile

import pytest
from sqlmodel import select

from slopweb.errors import SlopwebError
from slopweb.exchange import inbound
from slopweb.exchange.history import schema
from slopweb.store.apps import documents, files, images, projects, purging
from slopweb.store.engine import backups
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import Blob
from tests.support.attachments import STATEMENT, attach, scan, tall_picture
from tests.support.backends import PAGE
from tests.support.provider import call, say
from tests.support.turns import Project, on_both_databases

pytestmark = pytest.mark.usefixtures("readers_in_process")


@pytest.fixture
async def project(studio):
    return Project(studio, (await studio.db.write(projects.create, OWNER, "App", PAGE)).id)


async def send(project, provider, *more):
    provider.reply(say("Seen."))
    uploads = [await attach(project.studio, *file) for file in (("a.csv", STATEMENT), *more)]
    return await project.send(uploads=uploads)


async def can_read(project, provider):
    provider.reply(call("read_attachment", name="a.csv"))
    provider.reply(say("Read."))
    return "Gehalt" in (await project.send()).parts[1].result


async def exported(project, form="toml", **options):
    return (await project.studio.downloads.export(OWNER, project.id, form, **options))[1]


async def imported(studio, history):
    summary = await studio.importing.store(OWNER, inbound.from_bytes(schema.FILE_NAME, history))
    return Project(studio, summary.project), summary


async def blobs(studio):
    return await studio.db.read(lambda session: session.exec(select(Blob.content)).all())


@on_both_databases
async def test_sharing_cautions_for_as_long_as_the_app_has_data_from_a_file(project, provider):
    studio, use = project.studio, call("use_attachment", name="a.csv", path="a.json")
    provider.reply(use, call("rename_file", path="a.json", new_path="b.json"))
    await send(project, provider)
    [caution] = await studio.sharing.cautions(OWNER, project.id)
    assert "data from a.csv" in caution
    await studio.db.write(files.change, project.id, {"b.json": None})
    assert await studio.sharing.cautions(OWNER, project.id) == []


async def test_a_history_brings_attachments_along_and_an_export_of_the_app_does_not(
    project, provider
):
    original = await send(project, provider, ("page.png", tall_picture()), ("scan.pdf", scan(2)))
    with ZipFile(io.BytesIO(await exported(project, "zip"))) as archive:
        assert [name for name in archive.namelist() if "assets/" in name] == []
    history = await exported(project)
    await project.studio.library.delete(OWNER, project.id)
    await project.studio.db.write(purging.purge, 2**62)
    assert await blobs(project.studio) == []

    copy, summary = await imported(project.studio, history)
    assert (await copy.snapshot()).turns[0].files == original.files
    assert "2 attachments" in summary.imported
    assert await can_read(copy, provider)
    assert json.dumps(provider.requests[-1]).count(";base64,") == 8


async def test_a_history_without_room_for_a_file_keeps_its_name(project, provider, monkeypatch):
    await send(project, provider)
    monkeypatch.setattr(schema, "MAX_CONTENTS", len(STATEMENT) - 1)
    copy, summary = await imported(project.studio, await exported(project))
    [file] = (await copy.snapshot()).turns[0].files
    assert (file.name, file.hash) == ("a.csv", "")
    assert summary.skipped == ["attached files that were too large to export, or unreadable: 1"]
    assert not await can_read(copy, provider)


@on_both_databases
async def test_a_copy_keeps_them_through_a_purge_and_a_backup(project, provider, settings):
    studio = project.studio
    await send(project, provider)
    copy = Project(studio, (await studio.library.duplicate(OWNER, project.id)).id)
    await studio.library.delete(OWNER, project.id)
    await studio.db.write(purging.purge, 2**62)
    await asyncio.to_thread(backups.save, studio.db, backup := settings.home / "a.zip")
    await asyncio.to_thread(backups.restore, studio.db, backup, settings.home)
    assert await can_read(copy, provider)


async def test_unsent_files_are_limited_and_expire_but_sent_ones_stay(
    project, provider, monkeypatch
):
    studio = project.studio
    monkeypatch.setattr(documents, "MAX_UNSENT", 1)
    await send(project, provider)
    for _ in range(2):
        unsent = await attach(studio, "unsent.txt", b"Unsent")
    with pytest.raises(SlopwebError, match="without sending them"):
        await attach(studio, "more.txt", b"More")

    monkeypatch.setattr(images, "UNSENT_DAYS", -1)
    await studio.db.write(purging.purge)
    assert {b"Unsent", STATEMENT} & set(await blobs(studio)) == {STATEMENT}
    with pytest.raises(SlopwebError, match="Attach it again"):
        await project.send(uploads=[unsent])
