"""Twenty faults that other products have shipped, each through a whole turn."""

import json

import pytest

from slopweb.agent import conversation
from tests.support.models import Asker, chunks, endpoint, fragment
from tests.support.provider import Pause, call, say, thought
from tests.support.turns import kinds, on_every_protocol, opened, speaking

FENCED = "Write:\n```\n<think>x</think>\n```"
LIST = fragment("{}", "list_files", id="call_1", index=0)


def seen(turn):
    return [part.content for part in turn.thoughts], turn.answer


def replayed(request):
    return next(message for message in request["messages"] if message["role"] == "assistant")


streamed_or_not = pytest.mark.parametrize("stream", [True, False])
with_each_use_of_tags = pytest.mark.parametrize(
    ("pieces", "thoughts", "answer"),
    [
        pytest.param(["<", "thinking", ">", "a</thinking>b"], ["a"], "b", id="1 split opener"),
        pytest.param(["<think>a</thi", "nk>b"], ["a"], "b", id="2 split closer"),
        pytest.param(["a</think>b"], ["a"], "b", id="3 no opener"),
        pytest.param([FENCED], [], FENCED, id="5 a tag in a fence"),
        pytest.param(["<think>a\n```\n</think>b"], ["a\n```"], "b", id="5 a fence in a thought"),
        pytest.param(["Use <think> here"], [], "Use <think> here", id="6 a tag in prose"),
        pytest.param(["<thinking>a</thinking>b"], ["a"], "b", id="8 the longer tag"),
    ],
)


@on_every_protocol
@streamed_or_not
@with_each_use_of_tags
async def test_each_protocol_splits_inline_thinking_off_and_sends_it_back(
    provider, protocol, stream, pieces, thoughts, answer
):
    provider.reply(say(*pieces), stream=stream)
    provider.reply(say("Again"))
    asker = Asker(endpoint(provider, protocol))
    reply = await asker.ask()
    assert (reply.thinking_text, reply.text) == ("".join(thoughts), answer)
    await asker.ask()
    assert json.dumps("".join(pieces)) in json.dumps(provider.requests[1])


@streamed_or_not
@with_each_use_of_tags
async def test_inline_thinking_is_kept_apart_and_goes_back_with_its_tags(
    project, provider, stream, pieces, thoughts, answer
):
    provider.reply(say(*pieces), stream=stream)
    provider.reply(say("Again"))
    turn = await project.send()
    assert seen(turn) == (thoughts, answer)
    assert turn.show_chat_thought == bool(thoughts)
    assert [entry.text for entry in await project.transcript() if entry.origin] == [answer]
    await project.send()
    assert json.dumps("".join(pieces)) in json.dumps(provider.requests[1])


@on_every_protocol
async def test_3_text_that_was_already_shown_moves_to_the_thought(project, provider):
    first, second = Pause(), Pause()
    provider.reply(say("Let me see", first, "</think>So", second, " it is."))
    await project.begin()
    await project.until(lambda turn: seen(turn) == ([], "Let me see"))
    first.release()
    await project.until(lambda turn: seen(turn) == (["Let me see"], "So"))
    # A draft can be read just before the event that ends its thought.
    await project.until(lambda turn: turn.thoughts[0].duration_ms is not None)
    second.release()
    assert seen(await project.ended()) == (["Let me see"], "So it is.")


@on_every_protocol
async def test_4_a_stray_closer_after_a_reasoning_field_is_dropped(project, provider):
    provider.reply(thought("a"), say("</think>b"))
    assert seen(await project.send()) == (["a"], "b")


@on_every_protocol
@pytest.mark.parametrize("ending", ["limit", "stop", "error"])
async def test_7_an_open_thought_is_closed_however_the_reply_ends(project, provider, ending):
    pause = Pause()
    provider.reply(say("<think>a", pause), ending="incomplete" if ending == "limit" else None)
    await project.begin()
    await project.until(lambda turn: seen(turn) == (["a"], ""))
    if ending == "stop":
        await project.stop()
    pause.release()
    turn = await project.ended()
    assert seen(turn) == (["a"], "")
    assert turn.thoughts[0].duration_ms is not None
    assert ("cut off" in (turn.error or "")) == (ending == "limit")

    provider.reply(say("Hi"))
    assert (await project.send()).status == "completed"


@speaking("chat")
@pytest.mark.parametrize(
    ("deltas", "thoughts", "answer"),
    [
        pytest.param(
            [
                {"content": "<di", "reasoning_content": ""},
                {"content": "v>", "reasoning_content": ""},
            ],
            [],
            "<div>",
            id="9 empty reasoning",
        ),
        pytest.param(
            [{"reasoning": "a", "reasoning_content": "a"}, {"content": "b"}],
            ["a"],
            "b",
            id="10 mirrored fields",
        ),
        pytest.param(
            [{"reasoning_content": "a"}, {"content": "<think>a</think>b"}],
            ["a"],
            "b",
            id="10 mirrored in the text",
        ),
        pytest.param(
            [
                {"reasoning": "a"},
                {"reasoning_details": [{"type": "reasoning.text", "text": "a"}]},
                {"content": "b"},
            ],
            ["a"],
            "b",
            id="10 mirrored late",
        ),
        pytest.param([{"reasoning": "a"}, {"content": "b"}], ["a"], "b", id="12 the other field"),
    ],
)
async def test_a_reasoning_field_is_shown_once(project, provider, deltas, thoughts, answer):
    provider.stream(*chunks(*deltas))
    assert seen(await project.send()) == (thoughts, answer)


async def test_9_tags_in_a_files_content_are_left_alone(project, provider):
    provider.reply(call("write_file", path="a.txt", content="<think>x</think>"))
    provider.reply(say("Done"))
    turn = await project.send("<think>mine</think>")
    assert (await project.files())["a.txt"] == b"<think>x</think>"
    assert (turn.prompt, turn.thoughts) == ("<think>mine</think>", [])


async def test_11_summaries_of_two_items_do_not_run_together(project, provider):
    events = []
    for index, text in enumerate(["**A**", "**B**"]):
        item = {"type": "reasoning", "summary": [{"type": "summary_text", "text": text}]}
        delta = {"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": text}
        done = {"type": "response.output_item.done", "item": item}
        events += [{**event, "output_index": index} for event in (delta, done)]
    provider.stream(*events)
    provider.stream(*events, {"type": "response.completed", "response": {}})
    shown_live, kept = seen(await project.send())[0]
    assert shown_live == kept == "**A**\n\n**B**"


@speaking("chat")
@pytest.mark.parametrize(
    ("deltas", "fields"),
    [
        pytest.param([{"reasoning_content": "a"}], {"reasoning_content": "a"}, id="13 kept"),
        pytest.param([{"reasoning_content": ""}], {"reasoning_content": ""}, id="14 kept empty"),
        pytest.param(
            [
                {"reasoning_details": [{"type": "reasoning.text", "text": "a"}]},
                {"reasoning_details": [{"type": "reasoning.text", "signature": "s"}]},
            ],
            {"reasoning_details": [{"type": "reasoning.text", "text": "a", "signature": "s"}]},
            id="16 a late signature",
        ),
        pytest.param([{"reasoning": "a"}], {"reasoning": "a"}, id="20 its own name"),
    ],
)
async def test_reasoning_goes_back_under_its_own_field_on_every_later_request(
    project, provider, deltas, fields
):
    provider.stream(*chunks(*deltas, LIST))
    provider.reply(say("One"))
    provider.reply(say("Two"))
    await project.send()
    await project.send()
    for request in provider.requests[1:3]:
        message = replayed(request)
        assert message == {"role": "assistant", "content": "", **fields} | {
            "tool_calls": message["tool_calls"]
        }
    assert len(provider.requests) == 3


async def test_15_reasoning_that_is_only_an_id_is_never_sent(project, provider):
    bare = thought()
    bare.raw = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": None}
    _, step = provider.reply(bare, call("list_files"))
    provider.reply(say("Done"))
    assert kinds(await project.send())[0] == "thinking"
    assert provider.requests[0]["include"] == ["reasoning.encrypted_content"]
    assert provider.requests[1]["input"][2] == {k: v for k, v in step.items() if k != "id"}


@speaking("chat")
@pytest.mark.parametrize("apart", [False, True])
async def test_17_a_call_with_a_signature_and_no_index_runs_and_keeps_it(project, provider, apart):
    signed = {"extra_content": {"google": {"thought_signature": "s"}}}
    late = [fragment("{}", "list_files", id="c"), {"tool_calls": [signed]}]
    provider.stream(*chunks(*(late if apart else [fragment("{}", "list_files", id="c", **signed)])))
    provider.reply(say("Done"))
    assert kinds(await project.send()) == ["model_call", "tool", "model_call", "text"]
    function = {"name": "list_files", "arguments": "{}"}
    assert replayed(provider.requests[1])["tool_calls"] == [
        {"id": "c", "type": "function", "function": function, **signed}
    ]


@speaking("anthropic")
@pytest.mark.parametrize("change", ["system prompt", "tools"])
async def test_18_signed_thinking_is_left_out_once_what_it_is_bound_to_changes(
    settings, provider, monkeypatch, change
):
    for text in ("Old", "New", "Last"):
        provider.reply(thought(f"{text} thought"), say(text))
    async with opened(settings) as project:
        await project.send()
    if change == "system prompt":
        monkeypatch.setattr(conversation, "SYSTEM_PROMPT", "An upgraded prompt.")
    images = provider.url if change == "tools" else None
    async with opened(settings, project, image_base_url=images) as project:
        assert [(await project.send()).answer for _ in range(2)] == ["New", "Last"]

    assert len(provider.requests) == 3
    last = json.dumps(provider.requests[2])
    assert ("Old thought" in last, "New thought" in last) == (False, True)


@on_every_protocol
@pytest.mark.parametrize("other", ["responses", "chat", "anthropic"])
async def test_19_each_model_gets_its_own_reasoning_and_no_one_elses(settings, provider, other):
    theirs = {"model": "another-model", "protocol": other}
    project = None
    for name, changes in [("First", {}), ("Second", theirs), ("Third", {})]:
        provider.reply(thought(f"{name} thought"), call("list_files"))
        provider.reply(say(f"<think>{name} aside</think>{name} answer"))
        async with opened(settings, project, **changes) as project:
            assert (await project.send()).answer == f"{name} answer"

    assert len(provider.requests) == 6
    words = [f"{n} {what}" for n in ("First", "Second") for what in ("thought", "aside", "answer")]
    to_second, to_third = (
        [word for word in words if word in json.dumps(provider.requests[n])] for n in (2, 4)
    )
    assert to_second == ["First answer"]
    assert to_third == ["First thought", "First aside", "First answer", "Second answer"]
