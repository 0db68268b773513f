"""The Anthropic Messages protocol."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from slopweb.providers import failures, finish_reasons
from slopweb.providers.endpoint import Endpoint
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
)
from slopweb.providers.payloads import (
    Json,
    count,
    encoded,
    objects,
    parsable,
    parse,
    string,
    tool_call,
)
from slopweb.trajectory.events import Usage
from slopweb.trajectory.transcript import Entry, ToolCall

REPLY_KEY = "content"

_DELTA_FIELDS = ("thinking", "signature", "text", "partial_json")


def request_body(endpoint: Endpoint, request: Request) -> Json:
    conversation = endpoint.conversation(request)
    messages = [
        {
            "role": "assistant" if from_model else "user",
            "content": [block for entry in entries for block in _blocks(entry, request)],
        }
        for from_model, entries in groupby(conversation, key=lambda entry: entry.origin is not None)
    ]
    tools = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        | endpoint.dialect.tool_options
        for tool in request.tools
    ]
    return {
        "model": endpoint.model,
        "system": request.instructions,
        "messages": messages,
        **({"tools": tools} if tools else {}),
        "stream": True,
    }


def _blocks(entry: Entry, request: Request) -> Iterator[Json]:
    images = [
        {
            "type": "image",
            "source": {
                "type": "base64",
                "media_type": one.media_type,
                "data": encoded(one, request),
            },
        }
        for one in entry.attachments
    ]
    match entry:
        case Entry(type="tool_result"):
            failed = {"is_error": True} if entry.text.startswith("Error: ") else {}
            content = [{"type": "text", "text": entry.text}, *images] if images else entry.text
            yield {
                "type": "tool_result",
                "tool_use_id": entry.call_id,
                "content": content,
                **failed,
            }
        case Entry(call=ToolCall() as call):
            block = entry.raw or {"type": "tool_use", "name": call.name}
            yield {**block, "id": call.id, "input": parse(parsable(call.arguments))}
        case _:
            yield from images
            block = entry.raw or {"type": "text", "text": entry.text}
            # Claude writes blank text blocks, and refuses them.
            if block.get("type") != "text" or string(block.get("text")).strip():
                yield block


def read_reply(endpoint: Endpoint, message: Json, inputs: dict[int, str] | None = None) -> Reply:
    """Reads a whole message. A stream passes its calls' `inputs` as they were written."""
    if message.get("error"):
        raise failures.reported(endpoint, message)
    blocks = objects(message.get("content"))
    items = [_item(block, (inputs or {}).get(place)) for place, block in enumerate(blocks)]

    counts = _usage(message.get("usage"))
    cut_off = finish_reasons.early_end(message.get("stop_reason"), message, counts)
    if cut_off and items:
        # A plain reply's input is a valid object even when the limit fell inside it.
        items[-1] = items[-1].cut_short()
    return Reply(items, counts, cut_off, message)


def _item(block: Json, written_input: str | None) -> OutputItem:
    item = OutputItem(type="other", raw=block)
    match block.get("type"):
        case "thinking":
            thought = string(block.get("thinking")).strip()
            return replace(item, type="reasoning", thinking_text=thought)
        case "redacted_thinking":
            return replace(item, type="reasoning")
        case "text":
            return replace(item, type="message", text=string(block.get("text")))
        case "tool_use":
            arguments = written_input or block.get("input")
            call = tool_call(block.get("id"), block.get("name"), arguments)
            return replace(item, type="tool_call", call=call)
        case _:
            return item


def _usage(counts: Any) -> Usage:
    """Reads Anthropic's token counts, whose `input_tokens` leaves out cache reads and writes."""
    fresh, cached, written = (
        count(counts, [f"{kind}input_tokens"]) for kind in ("", "cache_read_", "cache_creation_")
    )
    return Usage(
        input=fresh + cached + written,
        cached=cached,
        cache_written=written,
        output=count(counts, ["output_tokens"]),
        reasoning=count(counts, ["output_tokens_details.thinking_tokens"]),
    )


class StreamReader:
    """Turns a stream's events into deltas. `reply` is set once its end marker has come."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.reply: Reply | None = None
        self._endpoint = endpoint
        self._message: Json = {}
        self._usage: Json = {}
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[tuple[int, str], list[str]] = {}
        self._thought = StreamedParagraphs()
        self._text = StreamedParagraphs()

    def read(self, event: Any) -> Iterator[Delta]:
        match event:
            case {"type": "message_start", "message": dict() as message}:
                self._update(message, message.get("usage"))
            case {
                "type": "content_block_start",
                "index": int(at),
                "content_block": dict() as block,
            }:
                self._blocks[at] = dict(block)
                if block.get("type") == "tool_use":
                    yield CallBegun(string(block.get("name")) or "tool")
                elif block.get("type") in ("thinking", "redacted_thinking"):
                    yield ThinkingDelta("")
                yield from self._grow(at, block)
            case {"type": "content_block_delta", "index": int(at), "delta": dict() as delta}:
                if at in self._blocks:
                    yield from self._grow(at, delta)
            case {"type": "message_delta", "delta": dict() as delta}:
                self._update(delta, event.get("usage"))
            case {"type": "message_stop"}:
                self._finish()
            case {"type": "error"} | {"error": dict() | str()}:
                raise failures.reported(self._endpoint, event)

    def close(self) -> None:
        """Does nothing at the stream's end: without `message_stop`, the reply broke off."""

    def _update(self, fields: Json, counts: Any) -> None:
        self._message |= fields
        if isinstance(counts, dict):
            self._usage |= {name: total for name, total in counts.items() if total is not None}

    def _grow(self, at: int, delta: Json) -> Iterator[Delta]:
        for name in _DELTA_FIELDS:
            if not (piece := string(delta.get(name))):
                continue
            self._pieces.setdefault((at, name), []).append(piece)
            if name == "thinking":
                yield ThinkingDelta(self._thought.add(at, piece))
            elif name == "text":
                yield TextDelta(self._text.add(at, piece))
            elif name == "partial_json":
                yield ArgumentsDelta(piece)

    def _finish(self) -> None:
        order, inputs = sorted(self._blocks), {}
        for (at, name), pieces in self._pieces.items():
            text = "".join(pieces)
            if name == "partial_json":
                inputs[order.index(at)] = text
                self._blocks[at]["input"] = parse(parsable(text))
            else:
                self._blocks[at][name] = text
        content = [self._blocks[at] for at in order]
        message = {**self._message, "content": content, "usage": self._usage}
        self.reply = read_reply(self._endpoint, message, inputs)
