"""Plays the script as a Responses stream, from inside the process."""

import asyncio
import json
import re
import tomllib
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

import httpx

from slopweb.providers.endpoint import Endpoint
from slopweb.providers.http import Connection
from slopweb.providers.model import Model
from slopweb.providers.presets import Preset

_HERE = Path(__file__).parent
_SCRIPT = tomllib.loads((_HERE / "script.toml").read_text(encoding="utf-8"))

TITLE: str = _SCRIPT["title"]
PROMPT: str = _SCRIPT["prompt"]

_ENDPOINT = Endpoint(Preset(name="scripted"), "http://demo.invalid", "scripted-demo")
_PACE = 0.035
"""Seconds between deltas: slow enough to watch."""

Json = dict[str, Any]


def model() -> Model:
    return Model(_ENDPOINT, Connection(httpx.AsyncClient(transport=httpx.MockTransport(_respond))))


def _respond(request: httpx.Request) -> httpx.Response:
    played = sum(item["type"] == "reasoning" for item in json.loads(request.content)["input"])
    number = min(played, len(_SCRIPT["reply"]) - 1)
    headers = {"Content-Type": "text/event-stream"}
    return httpx.Response(200, headers=headers, content=_stream(number))


async def _stream(number: int) -> AsyncIterator[bytes]:
    def event(kind: str, **fields: Any) -> bytes:
        return f"data: {json.dumps({'type': f'response.{kind}', **fields})}\n\n".encode()

    for index, (item, channel, pieces) in enumerate(_items(number)):
        yield event("output_item.added", output_index=index, item=item)
        for piece in pieces:
            await asyncio.sleep(_PACE)
            yield event(f"{channel}.delta", output_index=index, delta=piece)
        yield event("output_item.done", output_index=index, item=item)
    yield event("completed", response={"status": "completed"})


def _items(number: int) -> Iterator[tuple[Json, str, list[str]]]:
    """Yields each output item of a reply, the channel that it streams on, and its deltas."""
    reply = _SCRIPT["reply"][number]
    for key, kind, channel in (
        ("thought", "reasoning", "reasoning_text"),
        ("say", "message", "output_text"),
    ):
        text = reply[key].strip()
        item = {"type": kind, "content": [{"type": channel, "text": text}]}
        yield item, channel, re.findall(r"\S+\s*", text)

    for index, call in enumerate(reply.get("calls", [])):
        arguments = {key: value for key, value in call.items() if key != "name"}
        if call["name"] == "write_file":
            arguments["content"] = (_HERE / "app" / call["path"]).read_text(encoding="utf-8")
        text = json.dumps(arguments)
        item = {
            "type": "function_call",
            "call_id": f"demo_{number}_{index}",
            "name": call["name"],
            "arguments": text,
        }
        yield item, "function_call_arguments", re.findall(r".{1,200}", text)
