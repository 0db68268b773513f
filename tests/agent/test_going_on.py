"""A conversation goes on after whatever interrupted it, on every protocol."""

import json

import pytest

from slopweb.trajectory.replay import CARRY_ON
from slopweb.trajectory.wording import current_step
from tests.support.models import Asker, chunks, endpoint, fragment
from tests.support.provider import Pause, call, raw_call, say, sealed_thought, thought
from tests.support.turns import kinds, on_every_protocol, opened, speaking

CUT_CALL = raw_call("write_file", '{"path": "a.txt", "content": "ha', status="incomplete")


def messages(request):
    return request.get("input") or request["messages"]


@on_every_protocol
async def test_each_request_begins_with_the_one_before_in_any_process(settings, provider):
    provider.reply(say("\n\n"), thought("One"), sealed_thought(), call("list_files"), call("nope"))
    provider.reply(thought("Two"), say("Done."), stream=False)
    provider.reply(say("Still here."))
    async with opened(settings) as project:
        await project.send()
    async with opened(settings, project) as project:
        assert (await project.send()).answer == "Still here."

    one, two, three = provider.requests
    for earlier, later in ((one, two), (two, three)):
        assert messages(later)[: len(messages(earlier))] == messages(earlier)
        assert {**later, "input": 0, "messages": 0} == {**earlier, "input": 0, "messages": 0}
    assert all(word in json.dumps(three) for word in ("One", "gAAAA-ciphertext", "Two"))


@on_every_protocol
@pytest.mark.parametrize(
    "items",
    [[thought("Hm")], [thought("Hm"), say("Half")], [thought("Hm"), CUT_CALL], []],
    ids=["in a thought", "in the answer", "in a call", "before anything"],
)
async def test_the_next_prompt_works_after_a_cut_off_reply(project, provider, items):
    provider.reply(thought("First"), call("list_files"))
    provider.reply(*items, ending="incomplete")
    assert (await project.send()).status == "failed"
    asked = len(provider.requests)
    provider.reply(say("Hi"))
    assert (await project.send()).answer == "Hi"
    assert len(provider.requests) == asked + 1
    assert "a.txt" not in await project.files()


@on_every_protocol
async def test_the_next_prompt_works_after_a_stop_in_a_tool_loop(project, provider):
    provider.reply(thought("First"), call("list_files"))
    provider.reply(thought("Never finished", pause := Pause()))
    await project.begin()
    await project.until(lambda turn: turn.thoughts[1:] and turn.thoughts[1].content)
    await project.stop()
    pause.release()
    provider.reply(say("Hi"))
    assert (await project.send()).answer == "Hi"
    last = json.dumps(provider.requests[2])
    assert ("First" in last, "Never finished" in last) == (True, False)


@on_every_protocol
async def test_retry_with_another_model_takes_over_at_a_user_message(settings, provider):
    provider.reply(thought("First"), call("list_files"))
    provider.refuse(402, "No credit")
    provider.reply(thought("Second"), call("list_files"))
    provider.reply(say("Done"))
    async with opened(settings) as project:
        failed = await project.send()
    async with opened(settings, project, model="another") as project:
        assert (await project.retry(failed)).answer == "Done"
    taking_over, going_on = map(messages, provider.requests[2:])
    assert CARRY_ON.text in json.dumps(taking_over[-1])
    assert going_on[: len(taking_over)] == taking_over


@speaking("chat")
async def test_call_ids_that_claude_would_refuse_are_mapped(settings, provider):
    for _ in range(2):
        provider.stream(*chunks(fragment("{}", "list.files", id="functions.list_files:0")))
        provider.stream(*chunks(fragment("{}", "list_files", id="call_0")))
    provider.reply(say("One"))
    provider.reply(say("Two"))
    async with opened(settings) as project:
        await project.send()
    async with opened(settings, project, protocol="anthropic") as project:
        assert (await project.send()).answer == "Two"


async def test_claude_gets_the_thinking_of_another_claude_model(provider):
    provider.reply(thought("Sonnet's"), say("One"))
    provider.reply(say("Two"))
    sonnet = Asker(endpoint(provider, "anthropic", "anthropic", "claude-sonnet-5-6"))
    await sonnet.ask()
    opus = endpoint(provider, "anthropic", "anthropic", "claude-opus-5-6")
    await Asker(opus, transcript=sonnet.transcript).ask()
    assert provider.requests[1]["messages"][1]["content"][0]["thinking"] == "Sonnet's"


@on_every_protocol
async def test_reasoning_that_is_refused_is_left_out_from_then_on(project, provider):
    provider.reply(thought("Stale"), say("One"))
    await project.send()
    provider.objection = lambda request: "Stale" in json.dumps(request) and "Invalid signature"
    provider.reply(thought("Fresh"), say("Two"))
    provider.reply(say("Three"))
    assert kinds(await project.send()) == ["model_call", "notice", "thinking", "text"]
    assert kinds(await project.send()) == ["model_call", "text"]
    assert all(word in json.dumps(provider.requests[-1]) for word in ("One", "Fresh"))
    assert any("Stale" in json.dumps(entry.raw) for entry in await project.transcript())


async def test_a_refusal_that_outlasts_its_remedy_ends_the_turn(project, provider):
    provider.reply(thought("Hm"), say("One"))
    await project.send()
    provider.objection = lambda request: "Invalid signature"
    assert "Invalid signature" in (await project.send()).error
    assert len(provider.requests) == 3


async def test_a_wait_for_the_provider_shows_and_can_be_stopped(project, provider):
    provider.refuse(429, "Slow down", {"Retry-After": "90"})
    await project.begin()
    waiting = await project.until(lambda turn: turn.phase == "retrying")
    assert current_step(waiting) == "Trying again in 1m 30s. HTTP 429: Slow down"
    assert (await project.stop()).status == "stopped"


async def test_a_silent_provider_gets_one_more_chance(settings, provider):
    pause = Pause()
    for _ in range(3):
        provider.reply(pause)
    async with opened(settings, timeout=0.2) as project:
        turn = await project.send()
    pause.release()
    assert (len(turn.calls), "SLOPWEB_TIMEOUT" in turn.error) == (2, True)


@speaking("chat")
async def test_a_filtered_reply_is_not_called_cut_off(project, provider):
    provider.stream(*chunks({"content": "Well"}, finish="content_filter"))
    assert "declined" in (await project.send()).error


@on_every_protocol
@pytest.mark.parametrize("items", [[], [thought("Hm")], [say("<think>Hm</think> ")]])
async def test_a_reply_with_neither_text_nor_a_call_says_so(project, provider, items):
    provider.reply(*items)
    provider.reply(say("Hi"))
    turn = await project.send()
    assert "neither text nor a tool call" in turn.error
    assert (await project.retry(turn)).answer == "Hi"
