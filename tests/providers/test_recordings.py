"""Real provider traffic. It is other people's data, so it is read from beside the checkout."""

import json
import re
from pathlib import Path

import pytest

from slopweb.providers.pricing import cost_of
from tests.support.models import Asker, endpoint
from tests.support.provider import say

RECORDINGS = Path(__file__).resolve().parents[3] / "shared" / "recordings"
ABSENT = pytest.param(None, marks=pytest.mark.skip(reason="no recordings beside this checkout"))


def having(name, but=()):
    folders = [path.parent for path in sorted(RECORDINGS.glob(f"*/*/{name}"))]
    folders = [folder for folder in folders if not any(word in folder.name for word in but)]
    cases = [pytest.param(folder, id=f"{folder.parent.name}/{folder.name}") for folder in folders]
    return pytest.mark.parametrize("case", cases or [ABSENT])


def read(path):
    return json.loads(path.read_bytes())


@pytest.fixture
def protocol(case):
    return case.parent.name


def play(case, provider):
    body = next(case.glob("response.*"))
    media_type = "text/event-stream" if body.suffix == ".sse" else "application/json"
    status = read(case / "expected.json")["status"]
    provider.verbatim(status, body.read_bytes(), {"Content-Type": media_type, "Retry-After": "0"})


@having("expected.json")
async def test_a_recording_gives_its_expected_result(case, project, provider):
    expected = read(case / "expected.json")
    play(case, provider)
    turn = await project.send()

    first = turn.parts[: turn.parts.index(turn.calls[1]) if turn.calls[1:] else None]
    texts = [part.content for part in first if part.type in ("text", "narration")]
    calls = [{"name": p.name, "arguments": p.arguments} for p in first if p.type == "tool"]
    notices = {part.cause: part.content for part in first if part.type == "notice"}
    assert (first[0].content or "") == "\n\n".join(expected["thoughts"])
    assert ("".join(texts), calls) == (expected["text"], expected["tool_calls"])
    if "error" in expected:
        assert expected["error"] in notices.get("retry", turn.error)
    else:
        assert set(notices) == ({"cut_off"} if expected.get("truncated") else set())


@having("response.sse", but=("error", "inline"))
async def test_what_streams_is_what_is_kept(case, provider, protocol):
    expected = read(case / "expected.json")
    play(case, provider)
    asker = Asker(endpoint(provider, protocol))
    reply = await asker.ask()
    assert [i.thinking_text for i in reply.items if i.thinking_text] == expected["thoughts"]
    assert (asker.live_thought, asker.live_text.strip()) == (reply.thinking_text, reply.text)


def replayed_responses(request):
    fields = {
        "reasoning": ("id", "content", "summary", "encrypted_content"),
        "function_call": ("call_id", "name"),
    }
    items = [item for item in request["input"] if item.get("type") in fields]
    return [{key: item.get(key) or None for key in fields[item["type"]]} for item in items]


def replayed_anthropic(request):
    # We send a call's `caller` back as it came. The recording clients dropped it.
    blocks = request["messages"][1]["content"]
    return [{key: value for key, value in block.items() if key != "caller"} for block in blocks]


def replayed_chat(request):
    message = [m for m in request["messages"] if m["role"] == "assistant"][-1]
    calls = [
        (call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
        for call in message.get("tool_calls", [])
    ]
    # Recording clients dropped or nulled some of the labels that came with the reasoning.
    details = [
        {key: value for key, value in detail.items() if key != "format"}
        for detail in message.get("reasoning_details", [])
    ]
    content = message.get("content") or ""
    if isinstance(content, list):
        content = [{key: chunk[key] for key in ("type", chunk["type"])} for chunk in content]
    return message.get("reasoning_content"), details, content, calls


REPLAYED = {"responses": replayed_responses, "chat": replayed_chat, "anthropic": replayed_anthropic}


@having("next_request.json")
async def test_our_replay_carries_what_the_provider_accepted(case, provider, protocol):
    replayed = REPLAYED[protocol]
    play(case, provider)
    asker = Asker(endpoint(provider, protocol))
    await asker.ask()
    provider.reply(say("Done"))
    await asker.ask()
    assert replayed(provider.requests[1]) == replayed(read(case / "next_request.json"))


@having("response.sse", but=("error", "inline"))
async def test_a_providers_own_figure_is_the_calls_cost(case, provider, protocol):
    figures = re.findall(rb'"cost": ?([\d.e-]+)', next(case.glob("response.*")).read_bytes())
    play(case, provider)
    reply = await Asker(place := endpoint(provider, protocol)).ask()
    usd = cost_of(place, reply.usage, reply.raw, reply.usage).as_json()["usd"]
    assert usd == (float(figures[-1]) if figures else None)
