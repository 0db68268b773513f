import subprocess
from dataclasses import replace

import pytest

from slopweb.errors import SlopwebError
from slopweb.projects import changes, exporting
from slopweb.runs.attachments import upload
from slopweb.store.apps import images
from slopweb.store.chat import records
from slopweb.store.people.accounts import OWNER
from tests.exchange.samples import app_files, chat, haul_of, think, tool, zipped
from tests.support.provider import Pause, call, picture, say, sealed_thought, thought, write_app
from tests.support.server import KEY
from tests.support.turns import Project, on_every_protocol, opened, speaking


async def exported(project, form, **options):
    return (await project.studio.db.read(exporting.export, OWNER, project.id, form, **options))[1]


async def imported(studio, content, into=None):
    summary = await studio.importing.store(OWNER, haul_of(content), into)
    return Project(studio, summary.project), summary


def looks(turn):
    """Without its cost, which no export has, and what only this server's blobs can answer for."""
    parts = [
        replace(part, change=part.change.model_copy(update={"before": None, "after": None}))
        if part.type == "tool" and part.change
        else part
        for part in turn.parts
    ]
    return replace(turn, id="", seq=0, author="", cost=None, parts=parts)


@on_every_protocol
async def test_in_another_home_it_looks_the_same_and_the_model_gets_the_same(
    studio, settings, project, provider, tmp_path
):
    image = await upload(studio.db, OWNER, "sketch.png", picture())
    provider.reply(thought(f"It is {KEY}\r\n\0"), sealed_thought(), say("On it."), write_app("One"))
    provider.reply(thought('Say """so"""'), say("Done."))
    await project.send("Build it", uploads=[image])
    await studio.editor.set_instructions(OWNER, project.id, "Be brief")
    provider.reply(thought("Half a ", pause := Pause(), "thought"))
    await project.begin("And more")
    await project.until(lambda turn: turn.thoughts and turn.thoughts[0].content)
    await project.stop()
    pause.release()

    async with opened(settings, home=tmp_path / "elsewhere") as elsewhere:
        content = await exported(project, "zip", with_history=True)
        copy, summary = await imported(elsewhere.studio, content)
        assert summary.imported.endswith("2 turns, 3 thoughts, 1 step, 1 image.")
        assert await copy.files() == await project.files()
        ours, theirs = await project.snapshot(), await copy.snapshot()
        assert (theirs.title, list(map(looks, theirs.turns))) == (
            ours.title,
            list(map(looks, ours.turns)),
        )
        assert await copy.studio.db.read(images.view, OWNER, image.hash)
        redactor = studio.models.redactor
        [change] = await copy.studio.db.read(changes.of_turn, copy.id, theirs.turns[0].id, redactor)
        assert change.diff == ours.turns[0].changes[0].diff

        for one in (project, copy):
            provider.reply(say("Yes."))
            assert (await one.send("Go on")).status == "completed"
    first, second = ({**request, "prompt_cache_key": 0} for request in provider.requests[-2:])
    assert first == second


async def test_only_the_raw_items_of_a_history_hold_a_secret(project, provider):
    provider.reply(thought(f"It is {KEY}"), say("Done."))
    await project.send(f"My key is {KEY}")
    lines = [line for line in (await exported(project, "toml")).decode().split("\n") if KEY in line]
    assert lines
    assert all(line.startswith('  \'{"type"') for line in lines)


async def test_a_history_cannot_name_what_is_stored_here(studio, project, provider):
    image = await upload(studio.db, OWNER, "private.png", picture())
    provider.reply(write_app("Private"))
    provider.reply(say("Done."))
    turn = await project.send(uploads=[image])
    text = (await exported(project, "toml")).decode().partition("[[images]]")[0]
    text = text.replace(
        'action = "edited"', f'action = "edited"\nafter = "{turn.changes[0].after}"'
    )
    copy, _ = await imported(studio, text)
    [record] = await studio.db.read(records.of, copy.id)
    assert not [*record.images, *(a for entry in record.entries for a in entry.attachments)]
    assert (await copy.snapshot()).turns[0].changes[0].after is None


async def test_a_repository_has_one_commit_a_version(studio, project, provider, tmp_path):
    for prompt, step in [
        ("One", write_app("1")),
        ("Two\n-m", call("delete_file", path="tsconfig.json")),
    ]:
        provider.reply(step)
        provider.reply(say("Done."))
        await project.send(prompt)
    await studio.editor.undo(OWNER, project.id, 2)
    folder = tmp_path / "new" / "repo"
    await studio.db.read(exporting.export_repository, OWNER, project.id, folder)

    def git(*arguments):
        return subprocess.check_output(["git", "-C", folder, *arguments], text=True).splitlines()

    assert git("log", "--format=%s", "main") == ["Undid “Two -m”", "Two -m", "One", "A new app"]
    assert git("diff", "--name-status", "HEAD~2", "HEAD~") == ["D\ttsconfig.json"]
    assert git("status", "--porcelain") + git("fsck", "--strict") == []
    assert (folder / "src/App.tsx").read_bytes() == (await project.files())["src/App.tsx"]
    with pytest.raises(SlopwebError, match="not empty"):
        await studio.db.read(exporting.export_repository, OWNER, project.id, folder)
    assert haul_of(await exported(project, "git")).app == await project.files()


@speaking("anthropic")
async def test_a_chat_joins_its_app_and_goes_on_from_there(studio, provider):
    project, summary = await imported(studio, zipped(app_files()))
    assert summary.remarks == []
    reply = (
        think(f"Their thought, {KEY}") + tool("lov-write", file_path="a.ts", content="1") + "Made."
    )
    await imported(studio, chat("Their prompt", reply), project.id)
    assert await project.files() == app_files()
    assert KEY not in (await project.snapshot()).turns[0].thoughts[0].content

    provider.reply(call("edit_file", path="src/pages/Index.tsx", old_text="High", new_text="Low"))
    provider.reply(say("Done."))
    assert (await project.send("Low water")).status == "completed"
    sent = str(provider.requests[0])
    assert (
        sent.index("Their prompt")
        < sent.index("Made.")
        < sent.index("was imported")
        < sent.index("Low water")
    )
    assert "Their thought" not in sent
    assert ("Tailwind 3" in sent, "react ^18.3.1" in sent) == (True, True)


async def test_an_app_that_does_not_build_comes_in_and_says_so(studio, provider):
    project, summary = await imported(
        studio, zipped(app_files() | {"src/main.tsx": "import './x'"})
    )
    assert summary.remarks == [
        'The app does not build yet. src/main.tsx:1: There is no file "./x" in the app.'
    ]
    provider.reply(call("write_file", path="src/x.ts", content=""))
    provider.reply(say("Done."))
    await project.send("Fix it")
    assert "There is no file" in str(provider.requests[0])
    assert (await project.snapshot()).project.preview_revision == 1


async def test_an_import_that_fails_late_leaves_nothing(studio, monkeypatch):
    def fail(*_):
        raise OSError("The disk is full")

    monkeypatch.setattr(records, "append", fail)
    with pytest.raises(OSError, match="full"):
        await imported(studio, chat("Hello", "Hi"))
    assert await studio.library.recent(OWNER, 1) == []


async def test_an_open_tab_gets_only_the_end_of_a_long_import(studio):
    project, _ = await imported(studio, chat("First", "Hi"))
    with studio.feed.watch(OWNER, project.id) as watcher:
        await watcher.look(10)
        await imported(studio, chat(*map(str, range(200))), project.id)
        snapshot = await watcher.look(10)
    assert (snapshot.earlier, len(snapshot.turns), snapshot.turns[-1].answer) == (91, 10, "199")
