"""Plan mode, messages sent during a turn, standing instructions, and turns that get nowhere."""

import json

import pytest

from slopweb.errors import SlopwebError
from slopweb.runs.attachments import upload
from slopweb.store.chat import pending
from slopweb.store.people.accounts import OWNER
from slopweb.trajectory.events import Pointer
from tests.support.provider import Pause, call, picture, say, thought, write_app
from tests.support.turns import kinds, on_every_protocol, opened


def broken(padding=0):
    return call("write_file", path="src/App.tsx", content="\n" * padding + "const = 2;")


def miss():
    return call("edit_file", path="index.html", old_text="zzzz", new_text="y")


async def test_plan_mode_reads_but_changes_nothing_and_offers_the_same_tools(project, provider):
    changing = [
        write_app("No"),
        call("delete_file", path="index.html"),
        call("add_dependency", name="a"),
    ]
    provider.reply(thought("Hm"), call("read_file", path="index.html"), *changing)
    provider.reply(say("The plan."))
    provider.reply(write_app("Yes"))
    provider.reply(say("Built."))
    plan = await project.send(mode="plan")
    assert [part.ok for part in plan.parts if part.type == "tool"] == [True, False, False, False]
    assert (plan.status, plan.has_activity, len(await project.versions())) == (
        "completed",
        False,
        1,
    )
    assert (await project.send()).changes
    assert "Plan mode is over" in json.dumps(provider.requests[2])
    assert {**provider.requests[0], "input": 0} == {**provider.requests[3], "input": 0}


@on_every_protocol
async def test_a_message_sent_during_a_turn_reaches_the_next_step(project, provider):
    provider.reply(thought("Hm"), call("list_files"), pause := Pause())
    provider.reply(thought("Ah"), say("Blue it is."))
    await project.begin()
    await project.until(lambda _: pause.reached.is_set())
    await project.add("Make it blue")
    await project.add("Never mind this")
    _, second = (await project.snapshot()).extras.pending
    await project.studio.prompts.withdraw(OWNER, project.id, second.id)
    pause.release()

    assert kinds(await project.ended()) == ["thinking", "tool", "message", "thinking", "text"]
    last = (provider.requests[1].get("input") or provider.requests[1]["messages"])[-1]
    assert (last["role"], "Make it blue" in json.dumps(last)) == ("user", True)
    assert "Never mind" not in json.dumps(provider.requests)
    assert (await project.snapshot()).extras.pending == []


@pytest.mark.parametrize(("first", "mode"), [(say("One."), "build"), (call("list_files"), "plan")])
async def test_a_message_with_no_step_to_join_gets_the_next_turn(project, provider, first, mode):
    provider.reply(first, pause := Pause())
    for _ in range(2):
        provider.reply(say("More."))
    await project.begin()
    await project.until(lambda _: pause.reached.is_set())
    await project.add("And then?", mode=mode)
    pause.release()
    turn = await project.until(lambda t: (t.prompt, t.status) == ("And then?", "completed"))
    assert (turn.mode, turn.answer) == (mode, "More.")


async def test_after_a_stop_a_message_waits_for_the_user_even_over_a_restart(settings, provider):
    provider.reply(pause := Pause())
    provider.reply(say("Here."))
    async with opened(settings) as project:
        await project.begin()
        await project.until(lambda _: pause.reached.is_set())
        await project.add("Keep me")
        await project.stop()
    pause.release()
    async with opened(settings, project) as project:
        [waiting] = (await project.snapshot()).extras.pending
        await project.studio.prompts.send_pending(OWNER, project.id, waiting.id)
        assert ((turn := await project.ended()).prompt, turn.answer) == ("Keep me", "Here.")
        with pytest.raises(SlopwebError, match="already reached"):
            await project.studio.prompts.send_pending(OWNER, project.id, waiting.id)


async def test_instructions_are_told_once_a_change_and_outlive_a_compaction(project, provider):
    async def last_request(instructions):
        await project.studio.editor.set_instructions(OWNER, project.id, instructions)
        provider.reply(say("Oui. " * 300))
        await project.send()
        return json.dumps(provider.requests[-1])

    provider.reply(say("Hi"))
    await project.send()
    assert [(await last_request(" In French. ")).count("In French.") for _ in range(2)] == [1, 1]
    provider.refuse(400, "prompt is too long")
    provider.reply(say("The summary."))
    compacted = await last_request("In French.")
    assert ("The summary." in compacted, compacted.count("In French.")) == (True, 1)
    assert "removed their standing instructions" in await last_request("")
    assert (
        len({request["instructions"] for request in provider.requests if "tools" in request}) == 1
    )


@pytest.mark.parametrize(("file", "line", "told"), [("src/App.tsx", 5, True), ("a\nb", 1, False)])
async def test_a_place_that_the_app_names_is_passed_on_only_if_it_is_there(
    project, provider, file, line, told
):
    provider.reply(say("Yes."))
    await project.send(pointers=[Pointer(tag="h1", text="Hi", file=file, line=line)])
    said = provider.requests[0]["input"][-1]["content"]
    assert "'h1' element that reads 'Hi'" in said
    assert said.endswith("src/App.tsx:5:\n    export default function App() {") == told


@pytest.mark.parametrize("failing", [broken, lambda _: broken(), lambda _: miss()])
async def test_the_same_failure_three_times_running_ends_the_turn(project, provider, failing):
    for attempt in range(5):
        provider.reply(failing(attempt))
        provider.reply(call("read_file", path="src/App.tsx"))
    turn = await project.send()
    assert (turn.status, len(provider.requests)) == ("failed", 5)
    assert "same failure three times running" in turn.error


async def test_writing_towards_a_file_that_is_already_imported_is_progress(project, provider):
    provider.reply(call("write_file", path="src/App.tsx", content='export { default } from "./P";'))
    for name in "abcP":
        provider.reply(call("write_file", path=f"src/{name}.tsx", content="export default 1;"))
    provider.reply(say("Done."))
    assert (await project.send()).status == "completed"


async def test_a_stopped_turns_message_is_not_taken_up_by_another_turn(project, provider):
    provider.reply(pause := Pause())
    provider.reply(say("Fresh."))
    image = await upload(project.studio.db, OWNER, "a.png", picture())
    await project.begin()
    await project.until(lambda _: pause.reached.is_set())
    await project.add("Delete it all", uploads=[image])
    await project.stop()
    pause.release()
    assert (await project.send("Something else")).answer == "Fresh."
    assert "Delete it all" not in json.dumps(provider.requests)
    assert await project.studio.db.read(pending.due) == []
    assert "src/assets/a.png" not in await project.files()


async def test_progress_in_between_starts_the_count_again(project, provider):
    for step in (miss(), miss(), write_app("Hi"), miss(), miss(), say("Done.")):
        provider.reply(step)
    assert (await project.send()).status == "completed"


async def test_no_later_change_completes_while_the_build_is_still_broken(project, provider):
    notes = call("write_file", path="notes.md", content="Hi")
    for step in (broken(), say("Done!"), notes, say("All is well!")):
        provider.reply(step)
    await project.send()
    turn = await project.send("Add a note")
    assert (turn.status, "does not build" in turn.error) == ("failed", True)
    assert "src/App.tsx:1" in provider.requests[2]["input"][-2]["content"]
    assert (turn.answer, turn.narration[-1].content) == ("", "All is well!")
