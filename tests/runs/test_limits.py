import pytest
from sqlmodel import func, select, update

from slopweb.errors import SlopwebError
from slopweb.preview import starter
from slopweb.providers import http, model
from slopweb.runs.attachments import upload
from slopweb.store import tables
from slopweb.store.apps import files, images, projects, purging
from slopweb.store.people.accounts import OWNER
from tests.support.provider import call, picture, say, thought
from tests.support.turns import Project, on_both_databases, on_every_protocol


async def test_an_account_has_only_so_many_projects(studio, project, provider, monkeypatch):
    monkeypatch.setattr(projects, "MAX_PROJECTS", 1)
    provider.reply(say("Hi."))
    await project.send()
    for one_more in (Project(studio).begin(), studio.library.duplicate(OWNER, project.id)):
        with pytest.raises(SlopwebError, match="Delete one first"):
            await one_more
    await studio.library.delete(OWNER, project.id)
    await Project(studio).begin()
    with pytest.raises(SlopwebError, match="Delete one first"):
        await studio.library.bring_back(OWNER, project.id)


@on_both_databases
async def test_an_app_can_shrink_but_not_grow_past_its_size(studio, project, provider, monkeypatch):
    size = sum(map(len, starter.files().values()))
    monkeypatch.setattr(files, "MAX_APP_BYTES", size + 1000)
    provider.reply(*(call("write_file", path=name, content="x" * 600) for name in "ab"))
    assert "MB of files" in (await project.send()).error
    assert set(await project.files()) - set(starter.files()) == {"a"}

    monkeypatch.setattr(files, "MAX_APP_BYTES", 1)
    await studio.editor.save_file(OWNER, project.id, "a", "x", files.blob_hash(b"x" * 600))


@on_both_databases
async def test_images_that_are_never_sent_are_limited_and_dropped(project, provider, monkeypatch):
    db = project.studio.db
    monkeypatch.setattr(images, "MAX_UNSENT", 1)
    provider.reply(say("Seen."))
    sent = await upload(db, OWNER, "a.png", picture())
    await project.send(uploads=[sent])
    unsent = await upload(db, OWNER, "b.png", picture(colour="red"))
    with pytest.raises(SlopwebError, match="without sending"):
        await upload(db, OWNER, "c.png", picture(colour="blue"))

    await db.write(purging.purge)
    assert await db.read(images.find, OWNER, unsent.hash)
    await db.write(lambda session: session.exec(update(tables.ImageRow).values(kept_at_ms=0)))
    await db.write(purging.purge)
    assert await db.read(images.view, OWNER, sent.hash)
    assert await db.read(lambda session: session.get(tables.Blob, unsent.hash)) is None

    await upload(db, OWNER, "b.png", picture(colour="red"))
    await db.write(lambda session: session.exec(update(tables.ImageRow).values(kept_at_ms=0)))
    await db.write(lambda session: session.add(tables.Account(id="ben")))
    fresh = await upload(db, "ben", "the same.png", picture(colour="red"))
    await db.write(purging.purge)
    assert await db.read(images.view, "ben", fresh.hash)


async def test_expired_links_and_invitations_are_dropped(studio, project, provider):
    def count(session, table):
        return session.exec(select(func.count()).select_from(table)).one()

    provider.reply(say("Hi."))
    await project.send()
    for lasts_ms in (-1, 60_000, None):
        await studio.sharing.create_link(OWNER, project.id, lasts_ms=lasts_ms)
    await studio.db.write(lambda s: s.add(tables.Invite(token_hash="", note="", expires_at_ms=1)))
    await studio.db.write(purging.purge)
    assert [await studio.db.read(count, t) for t in (tables.Share, tables.Invite)] == [2, 0]


@on_every_protocol
async def test_a_reply_that_never_ends_is_dropped(project, provider, monkeypatch):
    monkeypatch.setattr(model, "MAX_STREAMED", 1000)
    provider.reply(thought("again " * 100), say("again " * 100))
    assert "past 1,000 characters" in (await project.send()).error
    assert len(provider.requests) == 1


@pytest.mark.parametrize("stream", [True, False])
async def test_a_reply_of_too_many_bytes_is_dropped(project, provider, monkeypatch, stream):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 5000)
    provider.reply(say("x" * 6000), stream=stream)
    assert "reply went past" in (await project.send()).error
