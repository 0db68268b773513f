import pytest
from sqlmodel import select, update

from slopweb.errors import SlopwebError
from slopweb.old_calls import add_unused
from slopweb.runs.attachments import upload
from slopweb.store import tables
from slopweb.store.apps import images, purging
from slopweb.store.people import access, shares
from slopweb.store.people.access import NoSuchProjectError, NotAllowedError, Role
from slopweb.store.people.accounts import OWNER
from slopweb.store.people.tokens import hashed
from tests.support.provider import Pause, call, picture, say, thought, write_app
from tests.support.turns import Project


@pytest.fixture
async def ben(studio, project, provider):
    """An editor of `project`, which has had one turn."""
    provider.reply(thought("Private"), write_app("One"))
    provider.reply(say("Done."))
    await project.send("Private wish")
    await studio.db.write(lambda session: session.add(tables.Account(id="ben", name="Ben")))
    await studio.sharing.give_role(OWNER, project.id, "ben", Role.EDITOR)
    return Project(studio, project.id, "ben")


async def guest_of(project, **options):
    token = await project.studio.sharing.create_link(OWNER, project.id, **options)
    return await project.studio.db.read(shares.guest, hashed(token))


async def test_a_remix_has_the_app_and_nothing_of_the_chat(studio, project, provider, ben):
    sketch = await upload(studio.db, OWNER, "sketch.png", picture())
    logo = await upload(studio.db, OWNER, "logo.png", picture(colour="red"))
    uses_logo = 'import a from "@/assets/logo.png"; export default () => a + "og-sketch.png"'
    provider.reply(call("write_file", path="src/App.tsx", content=uses_logo))
    provider.reply(say("Done."))
    await project.send("Private sketch", uploads=[sketch, logo])
    # The first release saved every attached picture in the app.
    await studio.db.write(add_unused, project.id, {"src/assets/sketch.png": sketch.hash})
    await studio.editor.set_instructions(OWNER, project.id, "Private rules")
    with pytest.raises(NotAllowedError):
        await studio.library.remix("ben", await guest_of(project, includes_chat=True))

    made = await studio.library.remix("ben", await guest_of(project, allows_remix=True))
    copy, original = Project(studio, made.id, "ben"), await project.files()
    assert set(original) - set(await copy.files()) == {"src/assets/sketch.png"}
    provider.reply(write_app("Mine"))
    provider.reply(say("Done."))
    await copy.send("Change it")
    assert "Private" not in str(provider.requests[-1]) + made.title
    assert "not a new app" in str(provider.requests[-1])
    assert await project.files() == original
    with pytest.raises(NoSuchProjectError):
        await studio.feed.snapshot(OWNER, copy.id)


async def test_a_guest_is_not_told_what_a_provider_said_of_itself(studio, project, provider, ben):
    provider.refuse(429, "Slow down, org-1234", {"Retry-After": "0"})
    provider.refuse(400, "No, org-1234")
    turn = await project.send()
    await studio.prompts.retry(OWNER, project.id, turn.id)
    await project.ended()
    assert "org-1234" in repr((await ben.snapshot()).turns)
    seen = await studio.feed.snapshot(await guest_of(project, includes_chat=True), project.id)
    assert seen.turns[-1].status == "failed"
    assert "org-1234" not in repr(seen.turns)


async def test_a_waiting_message_starts_its_turn_as_its_author(project, provider, ben):
    provider.reply(say("One", pause := Pause()))
    provider.reply(say("Two"))
    await project.begin()
    await project.until(lambda turn: turn.phase == "answering")
    await ben.add("And mine")
    pause.release()
    turn = await project.until(lambda turn: turn.answer == "Two")
    assert (turn.prompt, turn.author) == ("And mine", "ben")


async def test_an_editor_can_resend_anothers_prompt_with_its_image(studio, project, provider, ben):
    image = await upload(studio.db, OWNER, "a.png", picture())
    assert await studio.db.read(images.view, "ben", image.hash) is None
    provider.reply(say("One"))
    provider.reply(say("Two"))
    turn = await project.send(uploads=[image])
    await studio.prompts.resend("ben", project.id, turn.id, "Otherwise")
    assert (await ben.ended()).images == turn.images


async def test_leaving_a_project_stops_ones_turn_and_ends_ones_preview(
    studio, project, provider, ben
):
    key = (await ben.snapshot()).project_access.preview_key
    provider.reply(pause := Pause())
    await ben.begin()
    await ben.add("Delete everything")
    with pytest.raises(SlopwebError, match="stays its owner"):
        await studio.sharing.give_role(OWNER, project.id, OWNER, None)
    await studio.sharing.give_role("ben", project.id, "ben", None)
    assert (await project.ended()).status == "stopped"
    pause.release()
    assert not (await project.snapshot()).extras.pending
    assert await studio.db.read(access.by_preview_key, key) is None


async def test_a_purged_project_takes_its_links_members_and_site_along(studio, project, ben):
    await guest_of(project)
    await studio.publishing.publish(OWNER, project.id, 1)
    await studio.db.write(lambda s: s.exec(update(tables.Project).values(deleted_at_ms=1)))
    await studio.db.write(purging.purge)
    for table in (tables.Share, tables.Member, tables.Site, tables.Release, tables.Blob):
        assert await studio.db.read(lambda s, table=table: s.exec(select(table)).all()) == []


@pytest.mark.parametrize(("then", "live"), [("unpublish", None), ("roll back", 1)])
async def test_the_last_click_wins_over_a_build_that_ends_later(
    studio, project, ben, monkeypatch, then, live
):
    publishing, build = studio.publishing, studio.bundler.build
    await publishing.publish(OWNER, project.id, 1)
    await studio.editor.save_file(OWNER, project.id, "a.md", "New", None)

    async def interrupted(files, production=False):
        if production and then == "unpublish":
            await publishing.unpublish(OWNER, project.id)
        elif production:
            await publishing.publish(OWNER, project.id, 1)
        return await build(files, production=production)

    monkeypatch.setattr(studio.bundler, "build", interrupted)
    await publishing.publish(OWNER, project.id, 2)
    assert (await publishing.of(OWNER, project.id)).site.live == live


async def test_a_message_whose_author_is_out_of_tokens_says_why_it_waits(
    studio, project, provider, ben
):
    provider.reply(say("One", pause := Pause()))
    provider.reply(say("Two"))
    await project.begin()
    await project.until(lambda turn: turn.phase == "answering")
    await ben.add("And mine")
    await studio.team.cap(OWNER, "ben", 0)
    pause.release()
    with studio.feed.watch("ben", project.id) as watcher:
        while not (refusal := (await watcher.look()).extras.pending[0].refusal):
            await watcher.wait()
    assert "Ben has reached the limit of 0 tokens a day" in refusal
    await studio.team.cap(OWNER, "ben", None)
    await project.until(lambda turn: turn.answer == "Two")
