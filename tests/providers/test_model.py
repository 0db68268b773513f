import asyncio
import json
import socket
from dataclasses import replace

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slopweb.providers.endpoint import Endpoint, Places
from slopweb.providers.failures import ProviderError
from slopweb.providers.presets import CUSTOM
from slopweb.trajectory.events import Usage
from tests.support.models import Asker, chunks, endpoint
from tests.support.provider import Item, Pause, Reply, call, say, sealed_thought, sse, thought
from tests.support.turns import on_every_protocol
from tests.support.wires import WIRES

SSE = {"Content-Type": "text/event-stream"}
PLACES = Places("THE_URL", "THE_KEY", "THE_MODEL", "THE_EFFORT", "THE_PROTOCOL")


async def failure(endpoint, **options):
    with pytest.raises(ProviderError) as caught:
        await Asker(endpoint, **options).ask()
    return caught.value


@on_every_protocol
async def test_a_stream_and_plain_json_give_the_same_reply(provider, protocol):
    items = thought("Line\u2028separator"), sealed_thought(), say("Hi"), call("list_files")
    provider.reply(*items)
    provider.reply(*items, stream=False)
    streamed, plain = [await Asker(endpoint(provider, protocol)).ask() for _ in range(2)]
    assert streamed == plain
    assert (plain.thinking_text, plain.text) == ("Line\u2028separator", "Hi")
    assert [call.name for call in plain.calls] == ["list_files"]
    assert plain.usage == Usage(input=9, cached=4, output=8, reasoning=7)
    assert provider.headers[0]["Authorization"] == "Bearer key"


class Chunked(Item):
    def deltas(self):
        return self.pieces


def in_pieces(text, sizes):
    pieces = []
    while text:
        size = sizes[len(pieces) % len(sizes)]
        pieces, text = [*pieces, text[:size]], text[size:]
    return pieces


WORDS = ["<think>", "</think>", "`", "\n", "\n\n", " ", "é", "🌱", "\u2028", "Thinking:", "data: x"]
TEXT = st.lists(st.sampled_from([*WORDS, "word"]), max_size=8).map("".join)
SIZES = st.lists(st.integers(1, 7), min_size=1, max_size=5)


@on_every_protocol
@settings(max_examples=60)
@given(TEXT, TEXT, TEXT, SIZES, SIZES)
async def test_any_chunking_of_a_stream_gives_the_same_items(
    protocol, thinking, text, content, delta_sizes, byte_sizes
):
    items = [thought("Hm", thinking), say("Hi", text), call("write_file", content=content)]

    async def read(items, sizes):
        async def respond(request):
            events = WIRES[protocol](json.loads(request.content)).events(Reply(tuple(items)))
            lines = (e if isinstance(e, str) else json.dumps(e, ensure_ascii=False) for e in events)

            async def body():
                for piece in in_pieces(sse(*lines), sizes):
                    yield piece

            return httpx.Response(200, headers=SSE, content=body())

        there = Endpoint(CUSTOM, "http://models.test/v1", "m", protocol=protocol)
        asker = Asker(there, transport=httpx.MockTransport(respond))
        return await asker.ask(), asker.live_thought, asker.live_text

    whole = [Chunked(item.raw, item.channel, (item.text,)) for item in items]
    split = [Chunked(i.raw, i.channel, tuple(in_pieces(i.text, delta_sizes))) for i in items]
    reply, *live = await read(whole, [10**6])
    assert await read(split, [size * 9 for size in byte_sizes]) == (reply, *live)
    assert json.loads(reply.calls[0].arguments) == {"content": content}


def error(message, **fields):
    return json.dumps({"error": {"message": message, **fields}})


@pytest.mark.parametrize(
    ("status", "body", "cause", "advice", "fault"),
    [
        (401, error("Bad key"), "HTTP 401: Bad key", "THE_KEY", "lasting"),
        (400, f"[{error('API key not valid.')}]", "not valid", "THE_KEY", "lasting"),
        (429, error("No", code="insufficient_quota"), "No", "credit", "lasting"),
        (402, error("Insufficient Balance"), "Balance", "credit", "lasting"),
        (400, error("Your credit balance is too low"), "too low", "credit", "lasting"),
        (404, error("model: x", type="not_found_error"), "model: x", "THE_MODEL", "lasting"),
        (404, error("model 'x' not found"), "'x'", "THE_MODEL", "lasting"),
        (400, error("Model Not Exist"), "Not Exist", "THE_MODEL", "lasting"),
        (400, error("x is not a valid model ID"), "valid", "THE_MODEL", "lasting"),
        (400, error("x does not support tools"), "tools", "builds with tools", "lasting"),
        (429, f"[{error('Slow down')}]", "Slow down", "Wait", "passing"),
        (529, error("Overloaded"), "Overloaded", "Wait", "passing"),
        (404, '{"detail": "Not Found"}', "Not Found", "THE_PROTOCOL", "lasting"),
        (502, "<html><title>Bad &amp; gone</title>", "web page (Bad & gone)", "Wait", "passing"),
        (403, "\n<!doctype html>Blocked", "HTTP 403: a web page", "THE_URL", "lasting"),
        (503, "", "HTTP 503: Service Unavailable", "Wait", "passing"),
        (200, "<!doctype html>", "a web page", "THE_URL", "lasting"),
        (200, '{"choices": []}', "not a Responses reply", "THE_URL", "lasting"),
        (200, error("Up", code=502, metadata={"raw": "Down"}), "Up: Down", "Wait", "passing"),
        (422, '{"detail": [{"loc": ["x"], "msg": "No", "input": 1}]}', "['x']: No", "", "request"),
        (400, error("Invalid reasoning effort"), "effort", "THE_EFFORT", "request"),
        (400, error("x", code="context_length_exceeded"), "x", "larger context", "overflow"),
        (400, error("prompt is too long: 9 > 8"), "9 > 8", "larger context", "overflow"),
        (400, error("This model's maximum context length is 8"), "8", "larger", "overflow"),
        (400, error("x", type="exceed_context_size_error"), "x", "larger context", "overflow"),
        (400, error("The input token count (9) exceeds the maximum"), "9", "larger", "overflow"),
        (400, error("Please reduce the length of the messages"), "", "larger", "overflow"),
        (400, error("Prompt has 9 tokens, too large for model"), "9", "larger", "overflow"),
        (413, "<html>Too large", "413", "larger", "size"),
        (400, error("unknown variant `image_url`"), "image_url", "see images", "text_only"),
        (404, error("No endpoints found that support image input"), "", "see images", "text_only"),
        (500, error("image input is not supported"), "", "see images", "text_only"),
        (400, error("Unsupported image format"), "", "Retry", "images"),
        (400, error("At most 1 image(s) may be provided"), "", "Retry", "images"),
        (404, error("No endpoints found for a/b."), "a/b", "THE_MODEL", "lasting"),
        (404, error("No endpoints found matching your data policy"), "", "account", "lasting"),
        (403, error("Your input was flagged"), "", "another way", "lasting"),
        (200, error("Internal server error"), "Internal", "Wait", "passing"),
        (200, error("Bad", code="502"), "Bad", "Wait", "passing"),
        (200, error("Bad", type="invalid_request_error"), "Bad", "Comms", "request"),
        (400, error("x", code="invalid_encrypted_content"), "x", "Retry", "reasoning"),
        (400, error("Invalid `signature` in `thinking` block"), "", "Retry", "reasoning"),
    ],
)
async def test_a_failure_names_its_cause_and_the_next_step(
    provider, status, body, cause, advice, fault
):
    provider.verbatim(status, body.encode())
    error = await failure(endpoint(provider, places=PLACES))
    assert cause in error.cause
    assert advice in str(error).removeprefix(error.cause)
    assert error.fault == fault


@pytest.mark.parametrize(
    ("status", "headers", "passing", "wait"),
    [
        (429, {"Retry-After": "1.5"}, True, 1.5),
        (429, {"Retry-After": "9", "retry-after-ms": "250"}, True, 0.25),
        (429, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, True, 0),
        (429, {"Retry-After": "nan"}, True, None),
        (500, {"x-should-retry": "false"}, False, None),
        (402, {"Retry-After": "2"}, True, 2),
    ],
)
async def test_the_provider_says_whether_and_when_to_retry(
    provider, status, headers, passing, wait
):
    provider.refuse(status, "No", headers)
    error = await failure(endpoint(provider))
    assert (error.passing, error.retry_after) == (passing, wait)


@on_every_protocol
async def test_a_stream_without_its_end_is_no_reply(provider, protocol):
    provider.reply(call("delete_file", path="a"), ending=None)
    assert "broke off" in (await failure(endpoint(provider, protocol))).cause


async def test_a_chunk_that_cannot_be_read_is_not_skipped(provider):
    first, *rest = chunks({"content": "Do"}, {"content": " delete it"})
    provider.stream(first, '{"choices": [{"delta": {"content": " not', *rest)
    assert "broke off" in (await failure(endpoint(provider, "chat"))).cause


@on_every_protocol
async def test_an_error_inside_a_stream_fails_the_call(provider, protocol):
    event = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    provider.verbatim(200, b": ping\n\nevent: error\n" + sse(event), SSE)
    error = await failure(endpoint(provider, protocol))
    assert (error.cause, error.passing) == ("Overloaded", True)


@pytest.mark.parametrize(
    "event", [[{"error": {"message": "Gone"}}], {"object": "error", "message": "Gone"}]
)
async def test_an_error_of_any_shape_spoils_a_stream_that_then_ends_well(provider, event):
    provider.stream(chunks({"content": "Half"})[0], event, "[DONE]")
    assert (await failure(endpoint(provider, "chat"))).cause == "Gone"


async def test_a_reply_that_has_begun_is_not_asked_for_again_unnoticed(provider):
    refusal = {"error": {"message": "Unsupported stream_options", "code": 400}}
    provider.stream(chunks({"content": "Half"})[0], refusal)
    assert "stream_options" in (await failure(endpoint(provider, "chat"))).cause
    assert len(provider.requests) == 1


async def test_an_option_is_dropped_by_its_param_whatever_the_message(provider):
    provider.refuse(400, "Encrypted content is not supported with this model.", param="include")
    provider.reply(say("Hi"))
    assert (await Asker(endpoint(provider)).ask()).text == "Hi"


async def test_an_output_limit_that_is_too_high_is_lowered(provider):
    provider.objection = lambda request: request["max_tokens"] > 8192 and "max_tokens: x > 8192"
    provider.reply(say("Hi"))
    await Asker(endpoint(provider, "anthropic")).ask()
    assert [request["max_tokens"] for request in provider.requests] == [32_000, 8192]


async def test_a_silent_stream_times_out(provider):
    provider.reply(thought("Hm", pause := Pause()))
    error = await failure(endpoint(provider), silence=0.05)
    pause.release()
    assert (error.fault, "sent nothing" in error.cause) == ("silent", True)


async def test_keep_alives_alone_do_not_hold_a_call_for_ever():
    async def pings():
        while True:
            yield b': keep-alive\n\nevent: ping\ndata: {"type": "ping"}\n\n'
            await asyncio.sleep(0.001)

    transport = httpx.MockTransport(lambda _: httpx.Response(200, headers=SSE, content=pings()))
    there = Endpoint(CUSTOM, "http://models.test/v1", "m")
    assert (await failure(there, silence=0.02, transport=transport)).fault == "silent"


async def test_a_server_that_is_down_is_named_without_its_password(provider):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        error = await failure(replace(endpoint(provider), base_url=f"http://ann:pw@{address}/v1"))
    assert error.cause.startswith(f"Could not reach http://{address}/v1: ")
    assert "server is running" in str(error)


async def test_a_refused_option_of_ours_is_dropped_and_the_users_is_not(provider):
    provider.refuse(400, "Verify your organisation", param="reasoning.summary")
    provider.refuse(400, "Unsupported value: 'max'", param="reasoning.effort")
    error = await failure(endpoint(provider, preset="openai", effort="max"))
    assert "'max'" in error.cause
    assert [request["reasoning"] for request in provider.requests] == [
        {"summary": "auto", "effort": "max"},
        {"effort": "max"},
    ]


@pytest.mark.parametrize(
    ("protocol", "option", "message"),
    [
        ("chat", "stream_options", "Unrecognized request argument supplied: stream_options"),
        ("anthropic", "cache_control", "cache_control: Extra inputs are not permitted"),
        ("responses", "include", "Unknown parameter: 'include'."),
    ],
)
async def test_a_server_that_rejects_a_strange_field_is_asked_without_it(
    provider, protocol, option, message
):
    provider.objection = lambda request: option in request and message
    provider.reply(say("Hi"))
    assert (await Asker(endpoint(provider, protocol)).ask()).text == "Hi"
    assert provider.requests[0].keys() - provider.requests[1].keys() == {option}
