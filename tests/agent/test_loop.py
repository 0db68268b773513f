import pytest

from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.support.provider import call, raw_call, say, thought, write_app
from tests.support.turns import Project, kinds

BROKEN = call("write_file", path="src/App.tsx", content="const a = 1;\nconst = 2;")
AT_ONCE = {"Retry-After": "0"}


def cut_off_write():
    return raw_call("write_file", '{"path": "a.txt", "content": "ha', status="incomplete")


def results(request):
    return [item["output"] for item in request["input"] if item["type"] == "function_call_output"]


async def test_a_build_reads_thought_step_thought_and_is_built_once_a_response(project, provider):
    provider.reply(thought("Look"), call("read_file", path="src/App.tsx"))
    provider.reply(thought("Write"), say("Writing."), write_app("One"), write_app("Two"))
    provider.reply(thought("Answer"), say("Done."))
    turn = await project.send()

    assert " ".join(kinds(turn)) == "thinking tool thinking narration tool tool build thinking text"
    assert (turn.status, turn.answer, turn.show_chat_thought) == ("completed", "Done.", False)
    assert b"Two" in (await project.previewed())["src/App.tsx"]
    assert [version.turn_id for version in await project.versions()] == [turn.id, None]


async def test_a_build_error_goes_back_to_the_model_with_file_and_line(project, provider):
    provider.reply(BROKEN)
    provider.reply(write_app("Fixed"))
    provider.reply(say("Done."))
    turn = await project.send()
    assert "src/App.tsx:2: Expected identifier" in results(provider.requests[1])[0]
    assert [part.ok for part in turn.parts if part.type == "build"] == [False, True]
    assert turn.status == "completed"


async def test_a_turn_that_leaves_the_app_broken_fails_and_retry_tells_the_model(project, provider):
    provider.reply(BROKEN)
    provider.reply(say("All done!"))
    turn = await project.send()
    assert turn.status == "failed"
    assert "src/App.tsx:2" in turn.error
    assert b"BrowserRouter" in (await project.previewed())["src/App.tsx"]

    provider.reply(write_app("Fixed"))
    provider.reply(say("Now it is."))
    turn = await project.retry(turn)
    assert "src/App.tsx:2" in provider.requests[2]["input"][-1]["content"]
    assert (turn.status, turn.answer) == ("completed", "Now it is.")
    assert [version.turn_id for version in await project.versions()] == [turn.id, turn.id, None]
    await project.studio.editor.undo(OWNER, project.id, 2)
    assert b"BrowserRouter" in (await project.files())["src/App.tsx"]


async def test_bad_calls_get_error_results_and_the_turn_goes_on(project, provider):
    provider.reply(
        raw_call("write_file", "{oops"),
        call("run_shell", command="ls"),
        call("write_file", path="../outside", content=""),
        write_app("Fine"),
    )
    provider.reply(say("Done."))
    turn = await project.send()
    assert [part.ok for part in turn.parts if part.type == "tool"] == [False, False, False, True]
    assert [result.startswith("Error") for result in results(provider.requests[1])] == [
        True
    ] * 3 + [False]
    assert turn.status == "completed"


@pytest.mark.parametrize("stream", [True, False])
async def test_a_cut_off_call_is_never_run_and_the_model_is_told(project, provider, stream):
    provider.reply(
        thought("Hm"), write_app("Whole"), cut_off_write(), ending="incomplete", stream=stream
    )
    provider.reply(say("Done."))
    turn = await project.send()
    assert [part.arguments["path"] for part in turn.parts if part.type == "tool"] == ["src/App.tsx"]
    assert "a.txt" not in await project.files()
    assert "was cut off" in results(provider.requests[1])[0]
    assert turn.status == "completed"


async def test_being_cut_off_twice_running_ends_the_turn(project, provider):
    for _ in range(3):
        provider.reply(thought("Hm"), cut_off_write(), ending="incomplete")
    turn = await project.send()
    assert (turn.status, len(provider.requests)) == ("failed", 2)
    assert "cut off" in turn.error


async def test_a_cut_off_answer_keeps_its_first_half_after_retry(project, provider):
    provider.reply(write_app("Hi"))
    provider.reply(say("First half."), ending="incomplete")
    provider.reply(say("Second half."))
    turn = await project.retry(await project.send())
    assert turn.answer == "First half. Second half."


@pytest.mark.parametrize("before", [[], [say("Hm.")]])
async def test_a_thought_that_is_cut_off_is_kept_and_the_next_turn_works(project, provider, before):
    provider.reply(*before, thought("On and on"), ending="incomplete")
    turn = await project.send()
    assert (turn.status, turn.parts[0].content) == ("failed", "On and on")
    provider.reply(say("Hi"))
    assert (await project.send()).status == "completed"


async def test_a_reply_cut_off_in_a_thought_after_a_call_can_be_replayed(project, provider):
    provider.reply(thought("One"), call("list_files"), thought("Tw"), ending="incomplete")
    provider.reply(say("Done."))
    assert (await project.send()).status == "completed"


async def test_an_empty_reply_says_so(project, provider):
    provider.reply()
    assert "neither text nor a tool call" in (await project.send()).error


async def test_the_step_limit_ends_a_turn_that_goes_in_circles(settings, provider):
    for _ in range(5):
        provider.reply(call("list_files"))
    async with Studio(settings.model_copy(update={"max_steps": 3})).open() as studio:
        turn = await Project(studio).send()
    assert (turn.status, len(provider.requests)) == ("failed", 3)
    assert "limit of 3 steps" in turn.error


async def test_a_passing_failure_is_retried_and_its_partial_output_never_used(project, provider):
    provider.refuse(503, "Busy", AT_ONCE)
    provider.reply(say("Half"), call("delete_file", path="index.html"), ending=None)
    provider.reply(say("Whole"))
    turn = await project.send()
    assert (turn.status, turn.answer) == ("completed", "Whole")
    assert kinds(turn) == ["model_call", "notice", "model_call", "notice", "model_call", "text"]
    assert provider.requests[0] == provider.requests[2]


@pytest.mark.parametrize(
    ("status", "headers", "attempts"),
    [(503, AT_ONCE, 4), (401, {}, 1), (429, {"Retry-After": "999"}, 1)],
)
async def test_retrying_has_an_end(project, provider, status, headers, attempts):
    for _ in range(5):
        provider.refuse(status, "The real cause", headers)
    turn = await project.send()
    assert (turn.status, len(provider.requests)) == ("failed", attempts)
    assert "The real cause" in turn.error
