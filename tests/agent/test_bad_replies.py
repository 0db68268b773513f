"""A reply that is broken, cut off or badly formed leaves the chat and the model with the truth."""

import json

import pytest

from slopweb.trajectory.replay import CARRY_ON
from tests.providers.test_refusals import TOO_LARGE
from tests.support.models import chunks, fragment
from tests.support.provider import Pause, call, raw_call, say, thought, write_app
from tests.support.turns import kinds, on_every_protocol, opened, speaking

WRITTEN = (
    "<function=write_file><parameter=path>a.txt</parameter>"
    "<parameter=content>Hi</parameter></function>"
)


def break_off(provider):
    provider.stream(chunks({"content": "Alpha beta"})[0], {"error": {"code": "billing_error"}})


def sent(provider):
    return json.dumps(provider.requests[-1])


@speaking("chat")
async def test_retry_replaces_the_text_of_a_broken_reply(project, provider):
    break_off(provider)
    failed = await project.send()
    assert failed.answer == "Alpha beta"
    provider.reply(say("Alpha beta gamma."))
    assert (await project.retry(failed)).answer == "Alpha beta gamma."
    assert "Alpha" not in sent(provider)


@speaking("chat")
async def test_a_new_prompt_after_a_broken_reply_brings_its_text_along(project, provider):
    break_off(provider)
    await project.send()
    provider.reply(say("Yes."))
    await project.send("What?")
    assert {"role": "assistant", "content": "Alpha beta"} in provider.requests[-1]["messages"]


@on_every_protocol
async def test_what_was_seen_of_a_stopped_reply_goes_back_once_and_marked(project, provider):
    provider.reply(thought("First"), call("list_files"))
    provider.reply(thought("Unfinished"), say("Alpha beta", pause := Pause(), " gamma"))
    await project.begin()
    await project.until(lambda turn: turn.answer == "Alpha beta")
    await project.stop()
    pause.release()
    for _ in range(2):
        provider.reply(say("Yes."))
        assert (await project.send("What?")).status == "completed"
    before, _, after = sent(provider).partition("Alpha beta")
    assert "Unfinished" not in before
    assert "Alpha" not in after
    assert after.index("was interrupted there") < after.index("What?")


@on_every_protocol
async def test_the_halves_of_a_cut_off_reply_join(project, provider):
    provider.reply(say("It works like this: the quick bro"), ending="incomplete")
    provider.reply(say("this: the quick brown fox jumps."))
    turn = await project.retry(await project.send())
    assert turn.answer == "It works like this: the quick brown fox jumps."
    assert "last words again: this: the quick bro" in sent(provider)


@on_every_protocol
@pytest.mark.parametrize("stream", [True, False])
async def test_a_call_written_as_text_runs_and_goes_back_as_a_call(project, provider, stream):
    provider.reply(say(f"<think>Plan</think>Writing.\n{WRITTEN}"), stream=stream)
    provider.reply(say("Done."))
    turn = await project.send()
    assert (await project.files())["a.txt"] == b"Hi"
    assert (turn.answer, [part.content for part in turn.narration]) == ("Done.", ["Writing."])
    assert "<think>Plan</think>Writing." in sent(provider)
    assert "<function" not in sent(provider)
    assert CARRY_ON.text not in sent(provider)
    assert any(WRITTEN in json.dumps(entry.raw) for entry in await project.transcript())


async def test_a_thought_that_has_the_same_call_goes_back_whole(project, provider):
    provider.reply(say(f"<think>Do {WRITTEN}</think>\n{WRITTEN}"))
    provider.reply(say("Done."))
    await project.send()
    assert f"<think>Do {WRITTEN}</think>" in sent(provider)
    assert sent(provider).count(WRITTEN) == 1


@speaking("chat")
async def test_a_cut_off_under_a_lowered_limit_names_what_lowered_it(project, provider):
    provider.refuse(402, "You requested up to 32000 tokens, but can only afford 1333.")
    provider.reply(say("Half"), ending="incomplete")
    assert "can only afford 1333" in (await project.send()).error


async def test_a_written_call_that_cannot_be_read_is_asked_for_twice_more(project, provider):
    for _ in range(3):
        provider.reply(say('<tool_call>\n{"name": "write_file", "arguments": {"path": }'))
    turn = await project.send()
    assert (turn.answer, len(provider.requests)) == ("", 3)
    assert "as text that cannot be read" in turn.error
    assert sent(provider).count("nothing was run") == 2


@speaking("chat")
async def test_the_model_is_told_what_was_wrong_with_a_refused_call(project, provider):
    refusal = {"code": "tool_use_failed", "failed_generation": '{"pth": 1}'}
    for _ in range(3):
        provider.refuse(400, "missing properties: 'path'", **refusal)
    failed = await project.send()
    assert len(provider.requests) == 3
    assert "Wait" not in failed.error
    told = provider.requests[1]["messages"][-1]["content"]
    assert "missing properties: 'path'" in told
    assert '{"pth": 1}' in told


@speaking("chat")
async def test_a_malformed_call_is_asked_for_again_and_its_tokens_count(project, provider):
    *events, done = chunks({}, finish="function_call_filter: MALFORMED_FUNCTION_CALL")
    provider.stream(*events, {"usage": {"prompt_tokens": 1000, "completion_tokens": 1}}, done)
    provider.reply(say("Hi"))
    assert kinds(await project.send()) == ["model_call", "notice", "model_call", "text"]
    assert (await project.studio.team.roster("owner")).me.tokens_today == 1001 + 17


@speaking("chat")
async def test_a_filter_with_a_detail_is_a_refusal(project, provider):
    provider.stream(*chunks({}, finish="content_filter: PROHIBITED_CONTENT"))
    assert (
        "declined to finish the reply (content_filter: PROHIBITED" in (await project.send()).error
    )


@speaking("chat")
async def test_repeated_call_ids_go_back_unique_and_are_stored_as_they_came(project, provider):
    listing = fragment("{}", "list_files", id="call_0", index=0)
    provider.stream(*chunks(listing, listing))
    provider.stream(*chunks(listing))
    provider.reply(say("Done"))
    await project.send()
    second, third = (request["messages"] for request in provider.requests[1:])
    assert len({call["id"] for one in third for call in one.get("tool_calls", [])}) == 3
    assert third[: len(second)] == second
    assert [entry.raw["id"] for entry in await project.transcript() if entry.call] == ["call_0"] * 3


@speaking("chat")
async def test_a_plans_tokens_a_minute_lower_the_limit_for_each_request_anew(project, provider):
    def objection(request):
        asked = request["max_tokens"] + 1000 * len(request["messages"])
        return asked > 8000 and TOO_LARGE.format(asked)

    provider.objection = objection
    provider.reply(call("list_files"))
    provider.reply(say("Done"))
    assert (await project.send()).answer == "Done"
    limits = [request["max_tokens"] for request in provider.requests]
    assert limits == [32_000, 4900, 32_000, 2900]


@speaking("chat")
async def test_a_plan_too_small_for_any_request_is_named(project, provider):
    provider.refuse(413, TOO_LARGE.format(14_810), code="rate_limit_exceeded")
    error = (await project.send()).error
    assert "allows 8000 tokens a minute" in error
    assert "larger context" not in error


@speaking("anthropic")
async def test_claude_streams_arguments_eagerly_and_hears_of_unfinished_json(project, provider):
    provider.reply(raw_call("write_file", '{"path": "a.txt", "content": "ha'))
    provider.reply(write_app("Hi"))
    provider.reply(say("Done"))
    assert (await project.send()).status == "completed"
    assert all(tool["eager_input_streaming"] for tool in provider.requests[0]["tools"])
    assert "a.txt" not in await project.files()
    _, asked, answered = provider.requests[1]["messages"]
    assert asked["content"][0]["input"] == {}
    assert "not valid JSON" in answered["content"][0]["content"]


@speaking("anthropic")
async def test_a_server_that_refuses_eager_streaming_keeps_getting_its_thinking(settings, provider):
    refusal = "tools.0.custom.eager_input_streaming: Extra inputs are not permitted"
    provider.objection = lambda request: "eager_input_streaming" in request["tools"][0] and refusal
    async with opened(settings) as project:
        for text in ("One", "Two"):
            provider.reply(thought(f"{text} thought"), say(text))
            assert (await project.send()).answer == text
    assert "One thought" in sent(provider)
