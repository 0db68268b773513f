import asyncio
import signal

import pytest

from slopweb.agent.tools.editing import WriteFile
from slopweb.errors import SlopwebError
from slopweb.preview import starter
from slopweb.runs.messages import MAX_PROMPT
from slopweb.settings import Settings
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.support.provider import Pause, call, raw_call, say, thought, write_app
from tests.support.turns import Project


def thinking(text):
    return lambda turn: any(part.content == text for part in turn.thoughts)


async def test_stop_does_not_wait_for_the_model_and_keeps_finished_work(project, provider):
    provider.reply(write_app("Kept"))
    provider.reply(thought("So far.", Pause(), " Never"))
    await project.begin()
    await project.until(thinking("So far."))
    turn = await project.stop()

    assert (turn.status, turn.error, turn.parts[-1].content) == ("stopped", None, "So far.")
    assert turn.parts[-1].duration_ms is not None
    assert b"Kept" in (await project.previewed())["src/App.tsx"]
    assert len(await project.versions()) == 2

    provider.reply(say("Going on."))
    assert (await project.send("Go on")).status == "completed"
    assert "So far" not in str(provider.requests[-1])


async def test_a_call_that_is_stopped_halfway_is_not_run(project, provider):
    provider.reply(raw_call("write_file", '{"path": "a.txt", ', Pause(), '"content": ""}'))
    await project.begin()
    await project.until(lambda turn: turn.path == "a.txt")
    assert (await project.stop()).has_activity
    assert "a.txt" not in await project.files()


@pytest.mark.own_bundler
async def test_stop_does_not_wait_for_a_build_and_the_preview_catches_up(project, provider):
    bundler = project.studio.bundler
    await bundler.build(starter.files())
    bundler.process.send_signal(signal.SIGSTOP)
    provider.reply(write_app("Kept"))
    await project.begin()
    await project.until(lambda turn: turn.phase == "building")
    assert (await project.stop()).status == "stopped"

    bundler.process.send_signal(signal.SIGCONT)
    with project.studio.feed.watch(OWNER, project.id) as watcher:
        async with asyncio.timeout(60):
            while (await watcher.look()).project.preview_revision == 0:
                await watcher.wait()
    assert b"Kept" in (await project.previewed())["src/App.tsx"]


@pytest.mark.own_bundler
async def test_a_bundler_that_cannot_start_fails_the_turn(project, provider, monkeypatch, tmp_path):
    monkeypatch.setattr(project.studio.toolchain, "bundler", lambda: tmp_path / "gone")
    provider.reply(write_app("Hi"))
    assert "The bundler does not start" in (await project.send()).error


async def test_retry_runs_the_calls_that_a_crash_came_before(project, provider, monkeypatch):
    def crash_once_on_b(tool, files):
        if tool.path == "b.txt":
            monkeypatch.undo()
            raise MemoryError
        return run(tool, files)

    run = WriteFile.run
    monkeypatch.setattr(WriteFile, "run", crash_once_on_b)
    provider.reply(*(call("write_file", path=f"{name}.txt", content="") for name in "abc"))
    provider.reply(say("Done."))
    failed = await project.send()
    assert (failed.status, len(failed.changes)) == ("failed", 1)

    turn = await project.retry(failed)
    assert [change.path for change in turn.changes] == ["a.txt", "b.txt", "c.txt"]
    assert (turn.status, len(provider.requests)) == ("completed", 2)


async def test_stop_right_after_sending(project, provider):
    provider.reply(Pause())
    await project.begin()
    assert (await project.stop()).status == "stopped"


async def test_retry_goes_on_from_the_last_step_without_repeating_it(project, provider):
    provider.reply(write_app("Once"))
    provider.refuse(402, "No credit")
    failed = await project.send()
    provider.reply(say("Done."))
    turn = await project.retry(failed)
    assert (turn.id, turn.status, len(turn.changes)) == (failed.id, "completed", 1)
    assert provider.requests[2] == provider.requests[1]
    with pytest.raises(SlopwebError, match="only after it has failed"):
        await project.retry(turn)


async def test_another_process_follows_a_turn_live_and_can_stop_it(project, settings, provider):
    provider.reply(thought("Over here.", Pause()))
    await project.begin()
    async with Studio(settings).open() as other:
        elsewhere = Project(other, project.id)
        assert (await elsewhere.until(thinking("Over here."))).status == "running"
        with pytest.raises(SlopwebError, match="still working"):
            await elsewhere.begin()
        assert (await elsewhere.stop()).status == "stopped"


async def test_two_projects_build_at_once(studio, provider):
    for _ in range(2):
        provider.reply(pause := Pause(), say("Done."))
        await (project := Project(studio)).begin()
        assert await asyncio.to_thread(pause.reached.wait, 30)
    pause.release()
    assert (await project.ended()).status == "completed"


async def test_a_watcher_pages_back_and_keeps_what_has_not_changed(project, provider):
    for number in range(4):
        provider.reply(say("Hi"))
        await project.send(str(number))
    with project.studio.feed.watch(OWNER, project.id) as watcher:
        joined = await watcher.look(2)
        provider.reply(say("Hi"))
        await project.send("4")
        paged = await watcher.look(3)
    assert ([turn.prompt for turn in joined.turns], joined.earlier) == (["2", "3"], 2)
    assert ([turn.prompt for turn in paged.turns], paged.earlier) == (["1", "2", "3", "4"], 1)
    assert paged.turns[1] is joined.turns[0]


@pytest.mark.parametrize("prompt", [" \n", "x" * (MAX_PROMPT + 1)], ids=["blank", "too long"])
async def test_a_refused_prompt_leaves_no_project(studio, prompt):
    with pytest.raises(SlopwebError, match="prompt"):
        await studio.prompts.send(OWNER, prompt)
    assert await studio.library.recent(OWNER, 1) == []


async def test_the_demo_never_answers_a_prompt(tmp_path):
    async with Studio(Settings(home=tmp_path)).open() as studio:
        demo = Project(studio, (await studio.prompts.start_demo(OWNER)).project_id)
        assert (await demo.stop()).source == "demo"
        for project in (demo, Project(studio)):
            with pytest.raises(SlopwebError, match="No model is set up"):
                await project.begin("A calm habit tracker")
