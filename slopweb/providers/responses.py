"""The Responses protocol: OpenAI, DeepSeek and compatible servers."""

import json
import uuid
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from slopweb.providers import failures
from slopweb.providers.items import (
    ArgumentsDelta,
    CallBegun,
    Delta,
    OutputItem,
    Reply,
    Request,
    StreamedParagraphs,
    TextDelta,
    ThinkingDelta,
    paragraphs,
)
from slopweb.providers.presets import Endpoint
from slopweb.trajectory.events import Usage
from slopweb.trajectory.transcript import Entry, Origin, ToolCall, replayable

PATH = "/responses"

Json = dict[str, Any]


def request_body(endpoint: Endpoint, request: Request) -> Json:
    origin = endpoint.origin
    tools = [{"type": "function", **vars(tool), "strict": False} for tool in request.tools]
    return {
        "model": endpoint.model,
        "instructions": request.instructions,
        "input": [
            item for entry in replayable(request.transcript) if (item := _input(entry, origin))
        ],
        **({"tools": tools} if tools else {}),
        "stream": True,
    }


def _input(entry: Entry, origin: Origin) -> Json | None:
    """The model's own items go back as they came. Another model's go as plain text and calls."""
    own = entry.raw if entry.origin == origin else None
    match entry:
        case Entry(type="prompt" | "note"):
            return {"type": "message", "role": "user", "content": entry.text}
        case Entry(type="tool_result"):
            return {"type": "function_call_output", "call_id": entry.call_id, "output": entry.text}
        case Entry(call=ToolCall() as call):
            item = own or {"type": "function_call", "name": call.name}
            return {**item, "call_id": call.id, "arguments": _parsable(call.arguments)}
        case Entry(type="message") if entry.text and not own:
            content = [{"type": "output_text", "text": entry.text}]
            return {"type": "message", "role": "assistant", "content": content}
        case _:
            return own


def _parsable(arguments: str) -> str:
    """Local servers parse old calls for their chat template: one bad call would fail them all."""
    try:
        return arguments if isinstance(json.loads(arguments), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"


def read_reply(endpoint: Endpoint, response: Json, output: list[Any] | None = None) -> Reply:
    """Read a whole response. A stream passes the `output` that it collected on the way."""
    if response.get("error") or response.get("status") == "failed":
        raise failures.reported(endpoint, response)
    raws = _list(response.get("output")) if output is None else output
    items = [read_item(raw) for raw in raws if isinstance(raw, dict)]

    cut_off = None
    if response.get("status") == "incomplete":
        cut_off = str(_dig(response, "incomplete_details", "reason") or "max_output_tokens")
        # Not every server marks the item that the limit fell in.
        if items and not ((call := items[-1].call) and _parsable(call.arguments) == call.arguments):
            items[-1] = replace(items[-1], status="incomplete")
    elif any(item.call and item.status == "incomplete" for item in items):
        cut_off = "max_output_tokens"
    return Reply(items, _usage(response.get("usage")), cut_off)


def read_item(raw: Json) -> OutputItem:
    item = OutputItem(type="other", raw=raw)
    if raw.get("status") == "incomplete":
        item = replace(item, status="incomplete")
    match raw:
        case {"type": "reasoning"}:
            full = paragraphs(_texts(raw.get("content"), "reasoning_text"))
            summary = paragraphs(_texts(raw.get("summary"), "summary_text"))
            return replace(item, type="reasoning", thinking_text=full or summary)
        case {"type": "message", "content": str() as text}:
            return replace(item, type="message", text=text)
        case {"type": "message", "content": content}:
            said = _texts(content, "output_text") + _texts(content, "refusal", key="refusal")
            return replace(item, type="message", text="".join(said))
        case {"type": "function_call"}:
            arguments = raw.get("arguments") or ""
            call = ToolCall(
                id=str(raw.get("call_id") or raw.get("id") or f"call_{uuid.uuid4().hex}"),
                name=str(raw.get("name") or ""),
                arguments=arguments if isinstance(arguments, str) else json.dumps(arguments),
            )
            return replace(item, type="tool_call", call=call)
        case _:
            return item


class StreamReader:
    """Turns a stream's events into deltas. `reply` is set once its end marker has come."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.reply: Reply | None = None
        self._endpoint = endpoint
        self._done: list[tuple[int, Json]] = []
        self._order: dict[str, int] = {}
        self._thought = StreamedParagraphs()
        self._text = StreamedParagraphs()
        self._shown_field: dict[int, str] = {}
        self._ended_entries = 0

    def read(self, event: Any) -> Iterator[Delta]:
        match event:
            case {"type": "response.output_item.added", "item": {"type": "reasoning"}}:
                self._position(event)
                yield ThinkingDelta("")
            case {"type": "response.output_item.added", "item": {"type": "function_call"} as item}:
                self._position(event)
                yield CallBegun(str(item.get("name") or "tool"))
            case {"type": "response.output_item.added"}:
                self._position(event)
            case {"type": "response.reasoning_text.delta", "delta": str() as delta}:
                yield from self._think(event, "content", delta)
            case {"type": "response.reasoning_summary_text.delta", "delta": str() as delta}:
                yield from self._think(event, "summary", delta)
            case {"type": "response.reasoning_text.done"}:
                # `content_index` cannot mark a new entry: vLLM raises it with every delta.
                self._ended_entries += 1
            case {"type": "response.output_text.delta", "delta": str() as delta}:
                if text := self._text.add(self._position(event), delta):
                    yield TextDelta(text)
            case {"type": "response.function_call_arguments.delta", "delta": str() as delta}:
                yield ArgumentsDelta(delta)
            case {"type": "response.output_item.done", "item": dict() as item}:
                self._done.append((self._position(event), item))
            case {"type": "response.completed", "response": dict() as response}:
                self._finish(response)
            case {"type": "response.incomplete", "response": dict() as response}:
                self._finish({**response, "status": "incomplete"})
            case {"type": "response.failed", "response": failure}:
                raise failures.reported(self._endpoint, failure)
            case {"type": "error"} | {"error": dict() | str()}:
                raise failures.reported(self._endpoint, event)

    def _think(self, event: Json, field: str, delta: str) -> Iterator[Delta]:
        item = self._position(event)
        # An item that streams both its reasoning and a summary of it is shown once.
        if delta and self._shown_field.setdefault(item, field) == field:
            entry = (item, self._ended_entries, event.get("summary_index"))
            yield ThinkingDelta(self._thought.add(entry, delta))

    def _position(self, event: Json) -> int:
        """Items can finish out of order, and llama.cpp sends no `output_index`."""
        item_id = str(event.get("item_id") or _dig(event, "item", "id"))
        seen = self._order.setdefault(item_id, len(self._order))
        return index if isinstance(index := event.get("output_index"), int) else seen

    def _finish(self, response: Json) -> None:
        # The closing copy of an item can have another id or ciphertext than the one that the
        # provider accepts back, so it only stands in when the items were not all streamed.
        streamed = [item for _, item in sorted(self._done, key=lambda done: done[0])]
        complete = len(streamed) >= len(_list(response.get("output")))
        self.reply = read_reply(self._endpoint, response, streamed if complete else None)


def _usage(usage: Any) -> Usage:
    counts = {
        "input": _dig(usage, "input_tokens"),
        "cached": _dig(usage, "input_tokens_details", "cached_tokens"),
        "output": _dig(usage, "output_tokens"),
        "reasoning": _dig(usage, "output_tokens_details", "reasoning_tokens"),
    }
    return Usage(**{name: count for name, count in counts.items() if isinstance(count, int)})


def _texts(entries: Any, kind: str, key: str = "text") -> list[str]:
    found = (_dig(entry, key) for entry in _list(entries) if _dig(entry, "type") == kind)
    return [text for text in found if isinstance(text, str)]


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
