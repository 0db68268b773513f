import io
import random
import tomllib
from dataclasses import replace
from zipfile import ZipFile

import pytest

from slopweb.exchange.history import schema
from slopweb.projects import changes, histories
from slopweb.store.apps import files, projects, versions
from slopweb.store.chat import records, waits
from slopweb.store.people.accounts import OWNER
from slopweb.supabase_layout import MARKER
from slopweb.trajectory import events as e
from slopweb.trajectory.record import Stamped, TurnRecord
from tests.exchange.samples import zipped
from tests.projects.test_exchange import exported, imported
from tests.projects.test_why import SlowReplay, save, turn, why, write
from tests.support.provider import Pause, call, say, thought
from tests.support.turns import Project, on_both_databases, opened

APP = {
    "index.html": b"<p>Hello",
    "package.json": b'{"dependencies": {"react": "^19"}}',
    "a.md": b"one\ntwo\nthree\n",
}


@pytest.fixture
async def project(studio):
    created = await studio.db.write(projects.create, OWNER, "Notes", APP, "Imported")
    return Project(studio, created.id)


@pytest.fixture
async def elsewhere(settings, tmp_path):
    """A server that has none of the project's blobs."""
    async with opened(settings, home=tmp_path / "elsewhere") as other:
        yield other.studio


async def with_history(project):
    return await exported(project, "zip", with_history=True)


def unzipped(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


async def numbers_of(project):
    return {one: n for n, one in enumerate(await project.studio.db.read(records.every, project.id))}


async def chat_of(project):
    """Each turn that is shown, with its other branches and the notes after it."""
    numbers, snapshot = await numbers_of(project), await project.snapshot()
    return [
        (
            numbers[one.id],
            one.answer,
            [numbers[other] for other in snapshot.extras.forks.get(one.id, [])],
            [v.title for v in snapshot.extras.own_versions if v.after_turn_id == one.id],
        )
        for one in snapshot.turns
    ]


async def all_of(project):
    """All that the chat, History, Changes and `why` show, with each turn's id as its number."""
    read, numbers = project.studio.db.read, await numbers_of(project)
    turns, app = (await project.snapshot()).turns, await project.files()
    redactor = project.studio.models.redactor
    return {
        "chat": await chat_of(project),
        "turns": [replace(one, id="", seq=0, author="") for one in turns],
        "transcript": await project.transcript(),
        "changes": [await read(changes.of_turn, project.id, one.id, redactor) for one in turns],
        "versions": [
            (
                v.model_dump(include={"number", "kind", "title", "restores", "created_at_ms"}),
                (numbers.get(v.turn_id), numbers.get(v.after_turn_id)),
                await read(files.contents, v.manifest),
            )
            for v in await read(versions.every, project.id)
        ],
        "files": app,
        "why": [
            replace(reason, turn=numbers.get(reason.turn))
            for path, content in app.items()
            for line in range(len(content.splitlines()))
            for reason in await why(project, path, line + 1)
        ],
    }


@pytest.mark.parametrize("seed", range(2))
async def test_any_run_of_work_is_the_same_after_a_round_trip(project, provider, elsewhere, seed):
    rng, studio = random.Random(seed), project.studio
    slow = SlowReplay(rng)
    deeds = ["turn", "save", "undo", "restore", "resend", "resend", "switch"]
    for number, deed in enumerate(["turn", "turn", *rng.sample(deeds, len(deeds))]):
        shown, latest = (await project.snapshot()).turns, (await project.versions())[0].number
        slow.files = {
            path: [(line, "") for line in content.decode().splitlines()]
            for path, content in (await project.files()).items()
            if path.endswith(".md")
        }
        if deed in ("turn", "resend"):
            reads = (call("read_file", path=path) for path in slow.files)
            provider.reply(thought(f"Thought {number}"), *reads, slow.step(""), slow.step(""))
            provider.reply(say(f"Answer {number}"))
        match deed:
            case "turn":
                await project.send(f"Prompt {number}")
            case "resend":
                await studio.prompts.resend(OWNER, project.id, rng.choice(shown).id, "Again")
                await project.ended()
            case "save":
                path = rng.choice([*slow.files])
                await save(project, path, "\n".join(slow.rewritten(path, "")))
            case "undo":
                await studio.editor.undo(OWNER, project.id, latest)
            case "restore":
                await studio.editor.restore(OWNER, project.id, rng.randrange(latest))
            case "switch":
                wanted = rng.choice([*await numbers_of(project)])
                await studio.editor.switch_branch(OWNER, project.id, wanted)

    chat_only, _ = await imported(elsewhere, await exported(project, "toml"))
    assert await chat_of(chat_only) == await chat_of(project)
    copy, _ = await imported(elsewhere, await with_history(project))
    assert await all_of(copy) == await all_of(project)
    for ours, theirs in zip(await numbers_of(project), await numbers_of(copy), strict=True):
        await studio.editor.switch_branch(OWNER, project.id, ours)
        await elsewhere.editor.switch_branch(OWNER, copy.id, theirs)
        assert (await copy.files(), await chat_of(copy)) == (
            await project.files(),
            await chat_of(project),
        )


@on_both_databases
async def test_the_model_hears_of_an_undo_and_a_resend_takes_the_files_back(project, provider):
    await turn(project, provider, "First", write("b.md", "1"))
    await turn(project, provider, "Second", write("c.md", "2"))
    await project.studio.editor.undo(OWNER, project.id, 2)
    copy, summary = await imported(project.studio, await with_history(project))
    assert "4 versions, 2 turns" in summary.imported

    provider.reply(say("Yes."))
    await copy.send("Go on")
    assert "c.md (deleted)" in str(provider.requests[-1])
    provider.reply(say("Nothing."))
    await copy.studio.prompts.resend(OWNER, copy.id, (await copy.snapshot()).turns[0].id, "Again")
    await copy.ended()
    assert await copy.files() == APP


async def test_in_a_project_that_has_an_app_a_history_changes_no_file(studio, project, provider):
    migration = {MARKER: b"", "supabase/migrations/1_a.sql": b"create table a ();"}
    await turn(project, provider, "First", write("b.md", "1"))
    await studio.editor.undo(OWNER, project.id, 1)
    await studio.db.write(files.change, project.id, migration)
    await studio.db.write(versions.save, project.id, "edit", "A backend")
    history = unzipped(await with_history(project))[schema.FILE_NAME]

    host, _ = await imported(studio, zipped(APP))
    for _ in range(2):
        await imported(studio, history, host.id)
    assert await chat_of(host) == [(0, "Done.", [], ["Undid “First”", "A backend"])]
    stored = await studio.db.read(versions.every, host.id)
    assert [list(version.manifest) for version in stored] == [list(stored[0].manifest)] * 3
    alone, summary = await imported(studio, history)
    assert await alone.files() == APP | migration
    assert "data starts afresh" in summary.remarks[-1]


async def test_files_that_were_edited_beside_the_history_are_a_version(project, provider):
    await turn(project, provider, "First", write("b.md", "1"))
    edited = unzipped(await with_history(project)) | {"b.md": b"1\nmine\n"}
    copy, _ = await imported(project.studio, zipped(edited))
    assert [(await why(copy, "b.md", line))[0].source for line in (1, 2)] == ["model", "user"]
    assert (await copy.versions())[0].title == "Changed outside slopweb"


async def test_a_running_turn_leaves_with_what_it_has_written(project, provider):
    provider.reply(thought("Now."), write("b.md", "new"))
    provider.reply(say("Do", Pause()))
    await project.begin("Add")
    await project.until(lambda turn: turn.open_call is not None and turn.changes)
    copy, _ = await imported(project.studio, await with_history(project))
    await project.stop()
    assert [(one.thought, one.version) for one in await why(copy, "b.md", 1)] == [("Now.", 1)]


async def test_a_history_has_files_only_in_a_zip_and_up_to_a_limit(project, provider, monkeypatch):
    await turn(project, provider, "First", write("b.md", "1"))
    await project.studio.editor.undo(OWNER, project.id, 1)
    assert "contents" not in tomllib.loads((await exported(project, "toml")).decode())
    monkeypatch.setattr(schema, "MAX_CONTENTS", 10)
    assert await project.studio.db.read(histories.is_too_large, project.id)
    copy, summary = await imported(project.studio, await with_history(project))
    assert (await copy.files(), await chat_of(copy)) == (APP, await chat_of(project))
    assert "too large" in summary.remarks[0]


async def test_queue_time_and_every_kind_of_step_come_back(studio, project):
    about = {"name": "ask", "call_id": "c", "arguments": {}, "traits": e.ToolTraits(icon="key")}
    blob = files.blob_hash(APP["a.md"])
    payloads = [
        e.TurnStarted(prompt="Go", mode="plan", pointers=[e.Pointer(tag="p", blob=blob)]),
        e.TurnQueued(),
        e.TurnDequeued(),
        e.MessageAdded(text="And"),
        e.TurnWaiting(reason="A key", secret="KEY", **about),
        e.ToolFinished(ok=True, result=waits.UNANSWERED, **about),
        e.WaitAnswered(),
        e.CallAbandoned(reason="Busy", wait_ms=5, cause="interrupted"),
        e.Compacted(summary="So far", turns=1),
        e.ThoughtImported(thinking="Hm", duration_ms=3),
        e.TextImported(output="So"),
        e.BuildFinished(),
        e.CheckFinished(pages=["/"], blocked=["a.example"], access=["All"], open_data=["notes"]),
        e.TurnEnded(status="failed", error="No"),
        e.TurnResumed(),
        e.TurnEnded(status="completed"),
    ]
    assert {type(one) for one in payloads} >= set(schema.STEPS.values())
    events = [Stamped(f"e{n}", 10**12 + n * n * 1001, one) for n, one in enumerate(payloads)]
    await studio.db.write(
        lambda session: records.append(
            session, session.get_one(projects.Project, project.id), [[TurnRecord(events)]]
        )
    )
    copy, _ = await imported(studio, await with_history(project))
    assert (await studio.db.read(records.of, copy.id))[0].events == events
    chat_only, _ = await imported(studio, await exported(project, "toml"))
    assert (await chat_only.snapshot()).turns[0].pointers[0].blob == ""
