"""A turn can wait for the user, with no process holding it."""

import json

import pytest

from slopweb.errors import SlopwebError
from slopweb.store.chat import turns
from slopweb.store.people.accounts import OWNER
from tests.agent.test_declarations import as_guest, imported_again
from tests.support.commands import command
from tests.support.provider import Pause, call, say, thought, write_app
from tests.support.server import environment
from tests.support.turns import kinds, on_both_databases, on_every_protocol, opened

pytestmark = pytest.mark.usefixtures("added_tools")

ASK = call("ask", question="Which colour?")


async def wait(project, provider):
    provider.reply(thought("Unsure."), write_app("One"), ASK, call("list_files"))
    return await project.send()


@on_both_databases
async def test_a_wait_holds_no_lease_and_is_answered_after_a_restart(settings, provider):
    async with opened(settings) as project:
        turn = await wait(project, provider)
        assert (turn.status, turn.waiting_for) == ("waiting", "Which colour?")
        assert await project.studio.db.read(turns.running, project.id) is None
    provider.reply(say("Blue it is."))
    async with opened(settings, project) as project:
        assert (await project.snapshot()).turns == [turn]
        answers = project.studio.answers
        open_wait = await answers.open_wait(OWNER, project.id)
        await answers.tell(OWNER, project.id, open_wait, "Blue")
        done = await project.ended()
        with pytest.raises(SlopwebError, match="no longer waiting"):
            await answers.tell(OWNER, project.id, open_wait, "Red")
        assert b"One" in (await project.previewed())["src/App.tsx"]
        assert kinds(await imported_again(project)) == kinds(done)
    assert (done.id, done.status, done.waiting_for) == (turn.id, "completed", "")
    _, answer, listing = [i["output"] for i in provider.requests[1]["input"] if "output" in i]
    assert (answer, "index.html" in listing) == ("Blue", True)


async def test_stop_ends_a_wait(project, provider):
    await wait(project, provider)
    turn = await project.stop()
    assert (turn.status, turn.waiting_for) == ("stopped", "")


@on_every_protocol
async def test_a_new_prompt_ends_a_wait(project, provider):
    await wait(project, provider)
    provider.reply(say("Fine."))
    await project.add("Never mind")
    await project.ended()
    assert [turn.status for turn in (await project.snapshot()).turns] == ["stopped", "completed"]
    assert "the user did not answer" in json.dumps(provider.requests[1])


async def test_a_message_that_was_already_pending_ends_the_wait_too(project, provider):
    provider.reply(pause := Pause(), ASK)
    provider.reply(say("Fine."))
    await project.begin()
    await project.until(lambda turn: turn.calls)
    await project.add("Blue")
    pause.release()
    await project.until(lambda turn: turn.answer == "Fine.")
    assert "before they saw this" in json.dumps(provider.requests[1])


async def test_an_undo_during_a_wait_is_told_and_drops_the_calls_after_it(project, provider):
    await wait(project, provider)
    await project.studio.editor.undo(OWNER, project.id, 1)
    provider.reply(say("Fine."))
    answers = project.studio.answers
    await answers.tell(OWNER, project.id, await answers.open_wait(OWNER, project.id), "Blue")
    assert (await project.ended()).status == "completed"
    last = provider.requests[1]["input"][-1]["output"]
    assert ("was not run" in last, "Undid" in last) == (True, True)


async def test_a_guest_sees_that_it_waits_but_not_an_undeclared_question(project, provider):
    await wait(project, provider)
    seen = await as_guest(project)
    assert seen.status == "waiting"
    assert "colour" not in repr(seen)


def test_the_command_says_what_the_turn_waits_for(provider, tmp_path):
    provider.reply(ASK)
    env = environment(tmp_path / "home", provider)
    built = command("build", "A page", "--json", env=env)
    document = json.loads(built.stdout)
    assert (built.returncode, document["turns"][0]["waiting_for"]) == (1, "Which colour?")
    assert "waits for you: Which colour?" in built.stderr
    assert "Which colour?" in command("show", document["project"], env=env).stdout
