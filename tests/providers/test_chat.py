import json

import pytest

from slopweb.providers.failures import ProviderError
from tests.support.models import PROMPT, Asker, chunks, endpoint, fragment
from tests.support.provider import call, say, thought


@pytest.fixture
def asker(provider):
    return Asker(endpoint(provider, "chat"))


@pytest.mark.parametrize(
    "fragments",
    [
        pytest.param(
            [
                fragment("", "a", index=0, id="1"),
                fragment('{"n"', "b", index=1, id="2"),
                fragment('{"n": 1}', index=0),
                fragment(": 2}", "", index=1, id=""),
            ],
            id="interleaved, with later empty names and ids",
        ),
        pytest.param(
            [fragment('{"n"', "a", id="1"), fragment(": 1}"), fragment('{"n": 2}', "b", id="2")],
            id="no index",
        ),
        pytest.param(
            [
                fragment('{"n": 1}', "a", index=1, id="1"),
                fragment('{"n": 2}', "b", index=1, id="2"),
            ],
            id="one index",
        ),
        pytest.param(
            [fragment('{"n": 1}', "a", id=""), fragment('{"n": 2}', "b", id="")], id="empty ids"
        ),
        pytest.param(
            [fragment('{"n":', "a", id="1"), fragment(" 1}", "a", id="1"), fragment({"n": 2}, "b")],
            id="a repeated name, and arguments as an object",
        ),
    ],
)
async def test_call_fragments_find_their_calls(provider, asker, fragments):
    provider.stream(*chunks(*fragments))
    calls = (await asker.ask()).calls
    assert [(c.name, json.loads(c.arguments)) for c in calls] == [("a", {"n": 1}), ("b", {"n": 2})]

    provider.reply(say("Done"))
    await asker.ask()
    assistant, *results = provider.requests[1]["messages"][2:]
    ids = [sent["id"] for sent in assistant["tool_calls"]]
    assert ids == [result["tool_call_id"] for result in results]
    assert len(set(filter(None, ids))) == 2


@pytest.mark.parametrize(("finish", "runs"), [("tool_calls", True), ("length", False)])
async def test_no_arguments_mean_none_unless_the_limit_fell_there(provider, asker, finish, runs):
    provider.stream(*chunks(fragment("", "list_files", id="1"), finish=finish))
    assert bool((await asker.ask()).calls) == runs


async def test_a_finish_reason_is_an_end_and_an_error_is_not(provider, asker):
    provider.stream(*chunks({"content": "Hi"})[:-1])
    assert (await asker.ask()).text == "Hi"
    provider.stream(*chunks({"content": "H"}, finish="error"))
    with pytest.raises(ProviderError, match="broke off"):
        await asker.ask()


async def test_a_new_name_is_a_new_call_and_odd_arguments_do_not_go_back(provider, asker):
    provider.stream(*chunks(fragment("", "a", id=""), fragment('{"n": NaN}', "b", id="")))
    provider.reply(say("Done"))
    assert [call.name for call in (await asker.ask()).calls] == ["a", "b"]
    await asker.ask()
    assert "NaN" not in json.dumps(provider.requests[1])


async def test_gemini_gets_a_placeholder_for_its_own_unsigned_call(provider):
    asker = Asker(endpoint(provider, "chat", "gemini"))
    provider.stream(*chunks({"extra_content": {"google": {"thought": True}}}, fragment("{}", "a")))
    provider.reply(say("Done"))
    await asker.ask()
    await asker.ask()
    assert "skip_thought_signature_validator" in json.dumps(provider.requests[1])


async def test_details_join_by_type_and_index_and_encrypted_ones_never(provider, asker):
    def details(*entries):
        return {"reasoning_details": [{"index": 0, **entry} for entry in entries]}

    summary, sealed = {"type": "reasoning.summary"}, {"type": "reasoning.encrypted", "data": "x"}
    provider.stream(
        *chunks(
            details({**summary, "summary": "A"}),
            details({**summary, "summary": "1"}, {**summary, "summary": "B", "index": 1}),
            details(sealed, sealed),
            {"content": "Hi"},
        )
    )
    reply = await asker.ask()
    assert reply.thinking_text == asker.live_thought == "A1\n\nB"
    assert reply.items[0].raw == details(
        {**summary, "summary": "A1"}, {**summary, "summary": "B", "index": 1}, sealed, sealed
    )


async def test_mistrals_chunks_go_back_as_a_list_with_their_signature(provider, asker):
    def thinking(text, **fields):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}], **fields}

    answer = {"type": "text", "text": "b"}
    provider.stream(
        *chunks(
            {"content": [thinking("a")]},
            {"content": [thinking("a", signature="s"), answer]},
            {"content": "b"},
        )
    )
    reply = await asker.ask()
    assert (reply.thinking_text, reply.text) == ("aa", "bb")
    provider.reply(say("Done"))
    await asker.ask()
    sent = provider.requests[1]["messages"][2]["content"]
    assert sent == [thinking("aa", signature="s"), {**answer, "text": "bb"}]


def assistant(request):
    return next(message for message in request["messages"] if message["role"] == "assistant")


STRICT = {
    "deepseek": (
        lambda request: "reasoning_content" in assistant(request),
        "The `reasoning_content` in the thinking mode must be passed back to the API.",
    ),
    "gemini": (
        lambda request: "extra_content" in assistant(request)["tool_calls"][0],
        "Function call is missing a thought_signature in functionCall parts.",
    ),
    "mistral": (
        lambda request: len(assistant(request)["tool_calls"][0]["id"]) == 9,
        "Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.",
    ),
}


@pytest.mark.parametrize("name", STRICT)
@pytest.mark.parametrize("known", [True, False], ids=["by its preset", "by its refusal"])
async def test_a_strict_provider_takes_over_another_models_work(provider, name, known):
    provider.reply(thought("Theirs"), call("list_files"))
    first = Asker(endpoint(provider, "anthropic"))
    await first.ask()

    accepts, message = STRICT[name]
    provider.objection = lambda request: not accepts(request) and message
    provider.reply(say("Done"))
    there = endpoint(provider, "chat", name if known else "custom")
    assert (await Asker(there, transcript=[*first.transcript, PROMPT]).ask()).text == "Done"
    assert len(provider.requests) == (2 if known else 3)
    assert "Theirs" not in json.dumps(provider.requests[-1])


async def test_mistral_never_gets_a_user_message_right_after_a_result(provider):
    asker = Asker(endpoint(provider, "chat", "mistral"))
    provider.reply(call("list_files"))
    provider.reply(say("Done"))
    await asker.ask()
    asker.transcript += [PROMPT, PROMPT]
    await asker.ask()
    roles = " ".join(message["role"] for message in provider.requests[1]["messages"])
    assert roles == "system user assistant tool assistant user"
