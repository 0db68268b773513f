import json

import pytest
from sqlmodel import select

from slopweb.runs.attachments import upload
from slopweb.store.apps import files, purging
from slopweb.store.people.access import NoSuchProjectError
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import Blob, Comm
from tests.support.provider import Pause, picture, say, thought, write_app
from tests.support.turns import Project


async def built(project, provider, name):
    provider.reply(thought(f"About {name}"), write_app(name))
    provider.reply(say("Done."))
    await project.send(name)
    return project


async def test_a_copy_has_the_whole_project_and_then_goes_its_own_way(studio, project, provider):
    await built(project, provider, "Café")
    copy = Project(studio, (await studio.library.duplicate(OWNER, project.id)).id)
    original, copied = await project.snapshot(), await copy.snapshot()
    assert copied.turns[0].parts == original.turns[0].parts
    assert copied.project.preview_key != original.project.preview_key

    await built(copy, provider, "Bar")
    assert "About Caf" in json.dumps(provider.requests[-1])
    assert "Café".encode() in (await project.files())["src/App.tsx"]
    assert [len(await p.versions()) for p in (project, copy)] == [2, 3]
    found = await studio.library.recent(OWNER, 9, "CAFÉ copy")
    assert [project_access.project.title for project_access in found] == ["Copy of Café"]
    assert await studio.library.recent(OWNER, 9, "%") == []


async def test_deleting_stops_the_turn_and_can_be_undone(studio, project, provider):
    provider.reply(pause := Pause())
    await project.begin()
    await studio.library.delete(OWNER, project.id)
    with pytest.raises(NoSuchProjectError):
        await project.snapshot()
    await studio.library.bring_back("someone else", project.id)
    assert await studio.library.recent(OWNER, 9) == []
    await studio.library.bring_back(OWNER, project.id)
    assert (await project.ended()).status == "stopped"
    pause.release()


async def test_a_long_deleted_project_goes_for_good_and_takes_nothing_shared(
    studio, provider, monkeypatch
):
    kept, gone = [await built(Project(studio), provider, name) for name in ("Kept", "Gone")]
    provider.reply(write_app("Gone on the way"), write_app("Gone again"))
    provider.reply(say("Done."))
    await gone.send(uploads=[await upload(studio.db, OWNER, "a.png", picture())])
    before = await kept.files()
    await studio.library.delete(OWNER, gone.id)
    await studio.db.write(purging.purge)
    assert len(await studio.library.deleted(OWNER)) == 1

    monkeypatch.setattr(purging, "KEPT_DAYS", -1)
    await studio.db.write(purging.purge)
    blobs = await studio.db.read(lambda session: session.exec(select(Blob.content)).all())
    owners = await studio.db.read(lambda session: set(session.exec(select(Comm.project_id))))
    assert not any(b"Gone" in blob or b"PNG" in blob for blob in blobs)
    assert (await studio.library.deleted(OWNER), owners, await kept.files()) == (
        [],
        {kept.id},
        before,
    )


async def test_a_purge_leaves_the_files_that_only_a_copys_steps_name(
    studio, project, provider, monkeypatch
):
    provider.reply(write_app("On the way"), write_app("In the end"))
    provider.reply(say("Done."))
    await project.send()
    copy = Project(studio, (await studio.library.duplicate(OWNER, project.id)).id)
    await studio.library.delete(OWNER, project.id)
    monkeypatch.setattr(purging, "KEPT_DAYS", -1)
    await studio.db.write(purging.purge)
    first, _ = (await copy.snapshot()).turns[0].changes
    assert b"On the way" in await studio.db.read(files.blob, first.after)
