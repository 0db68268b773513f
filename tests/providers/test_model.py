import socket
from dataclasses import replace

import httpx
import pytest

from slopweb.providers.failures import ProviderError
from slopweb.providers.items import Request
from slopweb.providers.model import Model
from slopweb.providers.presets import COMPATIBLE, PRESETS, Endpoint
from slopweb.trajectory.transcript import Entry
from tests.support.provider import call, say, thought

SSE = {"Content-Type": "text/event-stream"}


@pytest.fixture
def endpoint(provider):
    return Endpoint(COMPATIBLE, provider.url, "m", "key")


async def ask(endpoint):
    async def ignore(_):
        pass

    async with httpx.AsyncClient() as http:
        request = Request("", (), [Entry(type="prompt", text="Go")])
        return await Model(endpoint, http).call(request, ignore)


async def failure(endpoint):
    with pytest.raises(ProviderError) as caught:
        await ask(endpoint)
    return caught.value


async def test_a_stream_and_plain_json_give_the_same_reply(provider, endpoint):
    items = thought("Line\u2028separator"), say("Hi"), call("list_files")
    provider.reply(*items)
    provider.reply(*items, stream=False)
    streamed, plain = await ask(endpoint), await ask(endpoint)
    assert streamed == plain
    assert (plain.thinking_text, plain.text) == ("Line\u2028separator", "Hi")
    assert plain.usage.reasoning == 7
    assert provider.headers[0]["Authorization"] == "Bearer key"


@pytest.mark.parametrize(
    ("status", "body", "cause", "advice", "passing"),
    [
        (401, b'{"error": {"message": "Bad key"}}', "HTTP 401: Bad key", "SLOPWEB_API_KEY", False),
        (429, b'{"error": {"message": "No", "code": "insufficient_quota"}}', "No", "credit", False),
        (429, b'[{"error": {"message": "Slow down"}}]', "Slow down", "Wait", True),
        (404, b'{"detail": "Not Found"}', "Not Found", "Responses API", False),
        (502, b"<html><h1>Bad gateway</h1>", "HTTP 502: a web page", "Wait", True),
        (503, b"", "HTTP 503: Service Unavailable", "Wait", True),
        (200, b"<!doctype html>", "a web page", "SLOPWEB_BASE_URL", False),
        (200, b'{"choices": []}', "not a Responses reply", "SLOPWEB_BASE_URL", False),
        (
            200,
            b'{"error": {"code": 502, "message": "Up", "metadata": {"raw": "Down"}}}',
            "Up: Down",
            "Wait",
            True,
        ),
    ],
)
async def test_a_failure_names_its_cause_and_the_next_step(
    provider, endpoint, status, body, cause, advice, passing
):
    provider.verbatim(status, body)
    error = await failure(endpoint)
    assert cause in error.cause
    assert advice in str(error).removeprefix(error.cause)
    assert error.passing == passing


async def test_a_stream_without_its_end_marker_is_no_reply(provider, endpoint):
    provider.reply(call("delete_file", path="a"), ending=None)
    assert "broke off" in (await failure(endpoint)).cause


async def test_an_error_inside_a_stream_fails_the_call(provider, endpoint):
    provider.verbatim(200, b': ping\n\ndata: {"type": "error", "message": "Overloaded"}\n\n', SSE)
    assert (await failure(endpoint)).cause == "Overloaded"


async def test_a_server_that_is_down_is_named_without_its_password(endpoint):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        error = await failure(replace(endpoint, base_url=f"http://ann:pw@{address}/v1"))
    assert error.cause.startswith(f"Could not reach http://{address}/v1: ")


async def test_a_refused_summary_option_is_dropped(provider, endpoint):
    provider.refuse(400, "Verify your organisation", param="reasoning.summary")
    provider.reply(say("Hi"))
    assert (await ask(replace(endpoint, preset=PRESETS[0]))).text == "Hi"
    assert [request.get("reasoning") for request in provider.requests] == [
        {"summary": "auto"},
        None,
    ]
