import asyncio
import itertools
import threading

import pytest

from slopweb.errors import SlopwebError
from slopweb.models.form import ModelForm
from slopweb.store.chat import queue, turns
from slopweb.store.engine.database import StorageError
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory.wording import current_step
from tests.support import errands
from tests.support.provider import Pause, say, thought, write_app
from tests.support.turns import Project, kinds, on_both_databases, on_every_protocol, opened


async def test_a_turn_cut_off_before_any_of_its_commits_ends_the_same(
    studio, provider, monkeypatch
):
    async def write_to(project_id, change, *arguments, **options):
        if change in (turns.record, turns.end) and next(commits) == doomed:
            # As after a crash, the process keeps nothing but what it had committed.
            await real_write(project_id, queue.interrupt, arguments[0], queue.CRASHED, None)
        return await real_write(project_id, change, *arguments, **options)

    model, real_write = errands.Errands(provider), studio.db.write_to
    monkeypatch.setattr(studio.db, "write_to", write_to)
    for doomed in itertools.count():
        commits, project = itertools.count(), Project(studio)
        turn = await project.send("errand-1")
        assert (turn.status, turn.answer, model.complaints) == ("completed", "Done.", [])
        assert errands.ledger(await project.previewed()) == errands.expected_lines("errand-1")
        steps = [kind for kind in kinds(turn) if kind in ("tool", "build")]
        assert steps == ["tool", "tool", "build", "tool", "build"], doomed
        if "notice" not in kinds(turn):
            break
    assert doomed > 15


@on_every_protocol
async def test_a_shutdown_leaves_the_turn_to_the_next_start(settings, provider):
    provider.reply(thought("First."), write_app("Once"))
    provider.reply(thought("Midway.", Pause()))
    async with opened(settings) as project:
        await project.begin()
        await project.until(lambda turn: len(turn.thoughts) == 2 and turn.thoughts[1].content)

    provider.reply(say("Done."))
    async with opened(settings, project) as project:
        turn = await project.ended()
    assert (turn.status, len(turn.changes)) == ("completed", 1)
    assert [thought.content for thought in turn.thoughts] == ["First.", "Midway."]
    assert provider.requests[2] == provider.requests[1]
    assert "First." in str(provider.requests[2])


async def test_a_shutdown_as_a_turn_is_stored_leaves_it_queued(settings, monkeypatch):
    def begin(*arguments):
        storing.set()
        go_on.wait(60)
        return real_begin(*arguments)

    real_begin, storing, go_on = turns.begin, threading.Event(), threading.Event()
    monkeypatch.setattr(turns, "begin", begin)
    async with Studio(settings).open() as studio:
        sending = asyncio.create_task(studio.prompts.send(OWNER, "Go"))
        await asyncio.to_thread(storing.wait, 60)
        sending.cancel()
        go_on.set()
    async with Studio(settings).open(stays=False) as studio:
        assert len(await studio.db.read(queue.waiting)) == 1


async def test_a_turn_resumes_with_its_own_model_or_says_that_it_is_gone(settings, provider):
    async def interrupted_on_a_saved_model():
        provider.reply(pause := Pause())
        async with opened(settings) as project:
            project.id = (await project.studio.prompts.send(OWNER, "Go", model_id=saved)).project_id
            assert await asyncio.to_thread(pause.reached.wait, 60)
            await project.studio.prompts.switch_model(OWNER, project.id, "environment")
        return project

    async with Studio(settings).open(stays=False) as command:
        await command.models.save(ModelForm("", "custom", provider.url, "responses", "", "saved"))
        saved = (await command.models.catalog()).saved.models[0].id

        project = await interrupted_on_a_saved_model()
        provider.reply(say("Done."))
        async with opened(settings, project) as project:
            assert [call.model for call in (await project.ended()).calls] == ["saved", "saved"]

        project = await interrupted_on_a_saved_model()
        await command.models.remove(saved)
        async with opened(settings, project) as project:
            assert "model" in (await project.ended()).error


async def test_a_database_that_keeps_refusing_a_step_fails_the_turn_with_the_cause(
    project, provider, monkeypatch
):
    def refuse(*_):
        raise StorageError("The disk is full.")

    monkeypatch.setattr("slopweb.store.apps.files.change", refuse)
    provider.reply(write_app("Hi"))
    turn = await project.send()
    assert turn.error.startswith("The disk is full. The turn was interrupted 3 times")
    assert len(provider.requests) == 1

    monkeypatch.undo()
    provider.reply(say("Done."))
    assert len((await project.retry(turn)).changes) == 1


@on_both_databases
async def test_turns_past_the_limit_wait_visibly_and_in_order(settings, provider):
    async with opened(settings, max_turns=1) as first:
        second, third, fourth = (Project(first.studio) for _ in range(3))
        provider.reply(pause := Pause(), say("One."))
        await first.begin()
        assert await asyncio.to_thread(pause.reached.wait, 60)
        for project in (second, third, fourth):
            await project.begin()
            assert (await project.snapshot()).turns[0].status == "queued"
        await second.add("And this")
        assert current_step(await fourth.until(lambda t: t.place)) == "Queued, number 3 in line"
        assert (await third.stop()).status == "stopped"
        await fourth.until(lambda turn: turn.place == 2)

        provider.reply(say("Two."))
        provider.reply(say("Four."))
        pause.release()
        assert [(await one.ended()).answer for one in (second, fourth)] == ["Two.", "Four."]
        assert "And this" in str(provider.requests[1])
        assert "notice" not in kinds(await fourth.ended())


async def test_a_queue_that_is_too_long_refuses_and_leaves_nothing(settings, provider, monkeypatch):
    monkeypatch.setattr(queue, "MAX_UNFINISHED", 2)
    provider.reply(Pause())
    async with opened(settings, max_turns=1) as project:
        for _ in range(2):
            await project.studio.prompts.send(OWNER, "Go")
        with pytest.raises(SlopwebError, match="2 turns running or queued"):
            await project.begin()
        assert len(await project.studio.library.recent(OWNER, 9)) == 2
