"""Reasoning is shown redacted and bounded, and goes back to the model untouched."""

import json

import pytest

from slopweb.studio import Studio
from slopweb.trajectory.redaction import CUT_NOTICE, MASK, MAX_THOUGHT
from tests.support.provider import Pause, call, say, sealed_thought, thought, write_app
from tests.support.server import KEY
from tests.support.turns import Project, kinds


async def diagnostics(project):
    events = [event for event in await project.events() if event.title == "Model call completed"]
    return [event.model_dump(exclude_none=True)["payload"]["diagnostics"] for event in events]


@pytest.mark.parametrize("stream", [True, False])
async def test_each_completion_event_carries_its_own_calls_thought(project, provider, stream):
    provider.reply(thought(" One "), thought("Two"), call("list_files"), stream=stream)
    provider.reply(sealed_thought(), call("list_files"), stream=stream)
    provider.reply(say("Done"), stream=stream)
    turn = await project.send()

    found = await diagnostics(project)
    assert all(call.pop("duration_ms") >= 0 for call in found)
    common = {"model": "test-model", "provider": "responses-compatible"}
    assert found == [
        {"call_index": 1, **common, "thinking_text": "One\n\nTwo"},
        {"call_index": 2, **common},
        {"call_index": 3, **common},
    ]
    assert kinds(turn) == ["thinking", "tool", "thinking", "tool", "model_call", "text"]


async def test_without_streaming_a_thought_lasts_as_long_as_its_call(project, provider):
    provider.reply(thought("Hm"), say("Hi"), stream=False)
    turn = await project.send()
    assert turn.parts[0].duration_ms == (await diagnostics(project))[0]["duration_ms"]


async def test_what_is_shown_is_redacted_and_bounded_and_what_is_sent_back_is_not(
    project, provider
):
    raws = provider.reply(thought(f"The key is {KEY}. " + "x" * MAX_THOUGHT), call("list_files"))
    provider.reply(say(f"It is {KEY}."))
    turn = await project.send(f"Is it {KEY}?")

    shown = (await diagnostics(project))[0]["thinking_text"]
    assert shown.startswith(f"The key is {MASK}. xxx")
    assert shown.endswith(CUT_NOTICE)
    assert (len(shown), turn.parts[0].content) == (MAX_THOUGHT, shown)
    assert not any(KEY in event.model_dump_json() for event in await project.events())
    assert provider.requests[1]["input"][2:4] == raws


async def test_a_secret_that_straddles_chunks_never_shows_live(project, provider):
    pause = Pause()
    provider.reply(thought(f"The key is {KEY[:10]}", pause, f"{KEY[10:]}."), say("Hi"))
    await project.begin()
    live = await project.until(lambda t: t.thoughts and "key is " in (t.thoughts[0].content or ""))
    assert live.thoughts[0].content == "The key is "
    pause.release()
    ended = await project.ended()
    assert ended.thoughts[0].content == f"The key is {MASK}."
    assert ended.thoughts[0].thinking_event == live.thoughts[0].thinking_event


async def test_reasoning_goes_back_as_it_came_in_later_calls_turns_and_processes(
    settings, provider
):
    odd = thought("Half a pair \ud83d, a NUL \0 and \u2028.")
    odd.raw["vendor_field"] = {"z": 1, "a": [1.5, None]}
    first = provider.reply(odd, sealed_thought(), say("Writing."), write_app("Hi"))
    second = provider.reply(thought("Done now."), say("Done."))
    provider.reply(say("Still here."))
    async with Studio(settings).open() as studio:
        project = Project(studio)
        assert (await project.send("One")).status == "completed"
    async with Studio(settings).open() as studio:
        project = Project(studio, project.id)
        await project.send("Two")
        reasoning = [entry for entry in await project.transcript() if entry.type == "reasoning"]

    assert [(entry.text, entry.raw) for entry in reasoning] == [
        ("", raw) for raw in (first[0], first[1], second[0])
    ]
    one, two, three = provider.requests
    result = {"call_id": first[3]["call_id"], "output": "Edited src/App.tsx."}
    assert json.dumps(three["input"][1:]) == json.dumps(
        [
            {"type": "message", "role": "user", "content": "One"},
            *first,
            {"type": "function_call_output", **result},
            *second,
            {"type": "message", "role": "user", "content": "Two"},
        ]
    )
    assert two["input"] == three["input"][:7]
    assert {**one, "input": []} == {**two, "input": []} == {**three, "input": []}
    assert "reasoning" not in one
