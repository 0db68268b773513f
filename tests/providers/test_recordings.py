"""Real provider traffic. It is other people's data, so it is read from beside the checkout."""

import json
from pathlib import Path

import httpx
import pytest

from slopweb.providers.failures import ProviderError
from slopweb.providers.items import Request, ThinkingDelta
from slopweb.providers.model import Model
from slopweb.providers.presets import COMPATIBLE, Endpoint
from slopweb.trajectory.transcript import Entry
from tests.support.provider import say

RECORDINGS = Path(__file__).resolve().parents[3] / "shared" / "recordings" / "responses"
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason="no recordings beside this checkout"))
PROMPT = Entry(type="prompt", text="Go")


def having(name):
    cases = [pytest.param(p.parent, id=p.parent.name) for p in sorted(RECORDINGS.glob(f"*/{name}"))]
    return pytest.mark.parametrize("case", cases or [ABSENT])


def read(path):
    return json.loads(path.read_bytes())


@pytest.fixture
async def model(case, provider):
    body = next(case.glob("response.*"))
    media_type = "text/event-stream" if body.suffix == ".sse" else "application/json"
    status = read(case / "expected.json")["status"]
    provider.verbatim(status, body.read_bytes(), {"Content-Type": media_type})
    async with httpx.AsyncClient() as http:
        yield Model(Endpoint(COMPATIBLE, provider.url, "m"), http)


async def ask(model, *transcript):
    heard = []

    async def listen(delta):
        heard.append(delta)

    reply = await model.call(Request("", (), [PROMPT, *transcript]), listen)
    return reply, "".join(delta.text for delta in heard if isinstance(delta, ThinkingDelta))


@having("expected.json")
async def test_a_recording_gives_its_expected_result(case, model):
    expected = read(case / "expected.json")
    if "error" in expected:
        with pytest.raises(ProviderError) as caught:
            await ask(model)
        assert caught.value.cause.endswith(expected["error"])
        assert not caught.value.passing
        return

    reply, live_thought = await ask(model)
    calls = [{"name": call.name, "arguments": json.loads(call.arguments)} for call in reply.calls]
    assert [item.thinking_text for item in reply.items if item.thinking_text] == expected[
        "thoughts"
    ]
    assert (reply.text, calls) == (expected["text"], expected["tool_calls"])
    assert bool(reply.cut_off) == expected.get("truncated", False)
    assert live_thought == (reply.thinking_text if (case / "response.sse").exists() else "")


@having("next_request.json")
async def test_our_replay_carries_what_the_provider_accepted(case, model, provider):
    def replayed(request):
        fields = {
            "reasoning": ("id", "content", "summary", "encrypted_content"),
            "function_call": ("call_id", "name"),
            "function_call_output": ("call_id",),
        }
        items = [item for item in request["input"] if item.get("type") in fields]
        return [{key: item.get(key) or None for key in fields[item["type"]]} for item in items]

    reply, _ = await ask(model)
    provider.reply(say("Done"))
    await ask(model, *(item.entry(model.endpoint.origin, 1) for item in reply.items))
    assert replayed(provider.requests[1]) == replayed(read(case / "next_request.json"))
