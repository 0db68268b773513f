"""The Responses protocol: OpenAI, DeepSeek and compatible servers."""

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
    paragraphs,
)
from slopweb.providers.payloads import (
    Json,
    data_url,
    dig,
    is_whole,
    objects,
    parsable,
    texts,
    tool_call,
    usage,
)
from slopweb.trajectory.transcript import Entry, ToolCall

REPLY_KEY = "output"


def request_body(endpoint: Endpoint, request: Request) -> Json:
    tools = [{"type": "function", **vars(tool), "strict": False} for tool in request.tools]
    items: list[Json] = []
    for _, entries in groupby(endpoint.conversation(request), key=lambda entry: entry.call_index):
        items += _without_bare_ids([_input(entry, request) for entry in entries])
    return {
        "model": endpoint.model,
        "instructions": request.instructions,
        "input": items,
        **({"tools": tools} if tools else {}),
        "stream": True,
    }


def _input(entry: Entry, request: Request) -> Json:
    match entry:
        case Entry(type="tool_result"):
            output = _content(entry, request)
            return {"type": "function_call_output", "call_id": entry.call_id, "output": output}
        case Entry(call=ToolCall() as call):
            item = entry.raw or {"type": "function_call", "name": call.name}
            return {**item, "call_id": call.id, "arguments": parsable(call.arguments)}
        case Entry(origin=None):
            return {"type": "message", "role": "user", "content": _content(entry, request)}
        case _:
            said = [{"type": "output_text", "text": entry.text}]
            return entry.raw or {"type": "message", "role": "assistant", "content": said}


def _content(entry: Entry, request: Request) -> str | list[Json]:
    images = [
        {"type": "input_image", "image_url": data_url(image, request), "detail": "auto"}
        for image in entry.attachments
    ]
    return [{"type": "input_text", "text": entry.text}, *images] if images else entry.text


def _without_bare_ids(reply: list[Json]) -> list[Json]:
    """Drops reasoning items that are only an id, as the provider did not keep what they name.

    The reply's other items then lose their ids, or the provider would miss their reasoning.
    """
    kept = [
        item
        for item in reply
        if item.get("type") != "reasoning"
        or any(map(item.get, ("encrypted_content", "content", "summary")))
    ]
    if len(kept) == len(reply):
        return reply
    return [
        {
            key: value
            for key, value in item.items()
            if key != "id" or item.get("type") == "reasoning"
        }
        for item in kept
    ]


def read_reply(endpoint: Endpoint, response: Json, output: list[Json] | None = None) -> Reply:
    """Reads a whole response. A stream passes the `output` that it collected on the way."""
    if response.get("error") or response.get("status") == "failed":
        raise failures.reported(endpoint, response)
    raws = objects(response.get("output")) if output is None else output
    items = list(map(read_item, raws))

    counts = usage(
        response.get("usage"),
        input=["input_tokens"],
        cached=["input_tokens_details.cached_tokens"],
        cache_written=["input_tokens_details.cache_write_tokens"],
        output=["output_tokens"],
        reasoning=["output_tokens_details.reasoning_tokens", "reasoning_tokens"],
    )
    if (reason := response.get("status")) == "incomplete":
        reason = dig(response, "incomplete_details", "reason") or "max_output_tokens"
    if cut_off := finish_reasons.early_end(reason, response, counts):
        # Not every server marks the item that the limit fell in.
        if items and not is_whole(items[-1].call):
            items[-1] = items[-1].cut_short()
    elif any(item.call and item.status == "incomplete" for item in items):
        cut_off = "max_output_tokens"
    return Reply(items, counts, cut_off, {**response, "output": raws})


def read_item(raw: Json) -> OutputItem:
    item = OutputItem(type="other", raw=raw)
    if raw.get("status") == "incomplete":
        item = item.cut_short()
    match raw:
        case {"type": "reasoning"}:
            full = paragraphs(texts(raw.get("content"), "reasoning_text"))
            summary = paragraphs(texts(raw.get("summary"), "summary_text"))
            return replace(item, type="reasoning", thinking_text=full or summary)
        case {"type": "message", "content": str() as text}:
            return replace(item, type="message", text=text)
        case {"type": "message", "content": content}:
            said = texts(content, "output_text") + texts(content, "refusal", key="refusal")
            return replace(item, type="message", text="".join(said))
        case {"type": "function_call"}:
            call_id = raw.get("call_id") or raw.get("id")
            call = tool_call(call_id, raw.get("name"), raw.get("arguments"))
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

    def close(self) -> None:
        """Does nothing at the stream's end: without a closing event, the reply broke off."""

    def _think(self, event: Json, field: str, delta: str) -> Iterator[Delta]:
        item = self._position(event)
        # An item that streams both its reasoning and a summary of it is shown once.
        if delta and self._shown_field.setdefault(item, field) == field:
            entry = (item, self._ended_entries, event.get("summary_index"))
            yield ThinkingDelta(self._thought.add(entry, delta))

    def _position(self, event: Json) -> int:
        """Returns an item's position.

        Items can finish out of order, and llama.cpp sends no index.
        """
        item_id = str(event.get("item_id") or dig(event, "item", "id"))
        seen = self._order.setdefault(item_id, len(self._order))
        return index if isinstance(index := event.get("output_index"), int) else seen

    def _finish(self, response: Json) -> None:
        # The closing copy of an item can have another id or ciphertext than the one that the
        # provider accepts back, so it only stands in when the items were not all streamed.
        streamed = [item for _, item in sorted(self._done, key=lambda done: done[0])]
        complete = len(streamed) >= len(objects(response.get("output")))
        self.reply = read_reply(self._endpoint, response, streamed if complete else None)
