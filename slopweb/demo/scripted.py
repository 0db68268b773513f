"""Plays a demo's script as a Responses stream, from inside the process."""

import asyncio
import json
import re
import tomllib
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from slopweb.providers.endpoint import Endpoint, Prices
from slopweb.providers.http import Connection
from slopweb.providers.model import Model
from slopweb.providers.presets import Preset

_HERE = Path(__file__).parent

Json = dict[str, Any]


@dataclass(frozen=True)
class Script:
    title: str
    prompt: str
    reply: list[Json]
    folder: Path
    """Where the files that it writes are."""

    @classmethod
    def read(cls, name: str, folder: str) -> "Script":
        return cls(
            **tomllib.loads((_HERE / name).read_text(encoding="utf-8")), folder=_HERE / folder
        )


HABITS = Script.read("script.toml", "app")
BOOKING = Script.read("booking.toml", "booking")
TITLE, PROMPT = HABITS.title, HABITS.prompt

_FREE = Prices(input=0, output=0)
_ENDPOINT = Endpoint(Preset(name="scripted"), "http://demo.invalid", "scripted-demo", prices=_FREE)
_PACE = 0.035
"""Seconds between deltas: slow enough to watch."""


def model() -> Model:
    return Model(_ENDPOINT, Connection(httpx.AsyncClient(transport=httpx.MockTransport(_respond))))


def _respond(request: httpx.Request) -> httpx.Response:
    items = json.loads(request.content)["input"]
    script = BOOKING if BOOKING.prompt in json.dumps(items) else HABITS
    played = sum(item["type"] == "reasoning" for item in items)
    number = min(played, len(script.reply) - 1)
    headers = {"Content-Type": "text/event-stream"}
    return httpx.Response(200, headers=headers, content=_stream(script, number))


async def _stream(script: Script, number: int) -> AsyncIterator[bytes]:
    def event(kind: str, **fields: Any) -> bytes:
        return f"data: {json.dumps({'type': f'response.{kind}', **fields})}\n\n".encode()

    for index, (item, channel, pieces) in enumerate(_items(script, number)):
        yield event("output_item.added", output_index=index, item=item)
        for piece in pieces:
            await asyncio.sleep(_PACE)
            yield event(f"{channel}.delta", output_index=index, delta=piece)
        yield event("output_item.done", output_index=index, item=item)
    yield event("completed", response={"status": "completed"})


def _items(script: Script, number: int) -> Iterator[tuple[Json, str, list[str]]]:
    """Yields each output item of a reply, the channel that it streams on, and its deltas."""
    reply = script.reply[number]
    for key, kind, channel in (
        ("thought", "reasoning", "reasoning_text"),
        ("say", "message", "output_text"),
    ):
        text = reply[key].strip()
        item = {"type": kind, "content": [{"type": channel, "text": text}]}
        yield item, channel, re.findall(r"\S+\s*", text)

    for index, call in enumerate(reply.get("calls", [])):
        text = json.dumps(_arguments(script, call))
        item = {
            "type": "function_call",
            "call_id": f"demo_{number}_{index}",
            "name": call["name"],
            "arguments": text,
        }
        yield item, "function_call_arguments", re.findall(r".{1,200}", text)


def _arguments(script: Script, call: Json) -> Json:
    """A call's arguments stand beside its name, or under `arguments` if one is called "name"."""
    given: Json = call.get("arguments") or {key: one for key, one in call.items() if key != "name"}
    if call["name"] == "write_file":
        return given | {"content": (script.folder / given["path"]).read_text(encoding="utf-8")}
    if call["name"] == "add_migration":
        return given | {"sql": (script.folder / f"{given['name']}.sql").read_text(encoding="utf-8")}
    return given
