"""Puts a Chat Completions stream together, into the response that it stands for."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from slopweb.providers import chat, failures
from slopweb.providers.endpoint import Endpoint
from slopweb.providers.items import (
    ArgumentsDelta,
    CallBegun,
    Delta,
    Reply,
    StreamedParagraphs,
    TextDelta,
    ThinkingDelta,
)
from slopweb.providers.payloads import Json, dig, objects, parse, string

DONE = "[DONE]"
_ENDINGS = ("finish_reason", "native_finish_reason", "error")


@dataclass
class _Growing:
    """An object that arrives in fragments: one text grows, and its other fields fill in."""

    fields: Json = field(default_factory=dict)
    pieces: list[str] = field(default_factory=list)

    def fill(self, fragment: Json, *, but: tuple[str | None, ...] = ()) -> None:
        """Merges a fragment's fields in. An empty value never replaces one that has come."""
        for name, value in fragment.items():
            if name not in but and (value or not self.fields.get(name)):
                self.fields[name] = value

    @property
    def text(self) -> str:
        return "".join(self.pieces)


class StreamReader:
    """Turns a stream's chunks into deltas. `reply` is set once its end marker has come."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.reply: Reply | None = None
        self._endpoint = endpoint
        self._response, self._choice, self._message = _Growing(), _Growing(), _Growing()
        self._texts: dict[str, list[str]] = {}
        self._details: list[_Growing] = []
        self._content: list[_Growing] = []
        self._calls: list[_Growing] = []
        self._call_at: dict[int, _Growing] = {}
        self._thought = StreamedParagraphs()
        self._shown: list[str] = []
        self._in_details: bool | None = None

    def read(self, event: Any) -> Iterator[Delta]:
        if event == DONE:
            self._finish()
        if not isinstance(event, dict):
            return
        if event.get("error"):
            raise failures.reported(self._endpoint, event)
        self._response.fill(event, but=("choices", "object"))
        for choice in objects(event.get("choices"))[:1]:
            self._choice.fill({name: choice.get(name) for name in _ENDINGS})
            if isinstance(delta := choice.get("delta"), dict):
                self._message.fill({name: delta[name] for name in chat.SIGNATURES if name in delta})
                yield from self._read_reasoning(delta)
                yield from self._read_content(delta.get("content"))
                for fragment in objects(delta.get("tool_calls")):
                    yield from self._read_call(fragment)

    def close(self) -> None:
        """Finishes a reply that has a finish reason, as some servers send no end marker."""
        if self._choice.fields.get("finish_reason"):
            self._finish()

    def _read_reasoning(self, delta: Json) -> Iterator[Delta]:
        for name in (*chat.REASONING_TEXTS, "refusal"):
            if isinstance(delta.get(name), str):
                self._texts.setdefault(name, []).append(delta[name])
        for fragment in objects(delta.get("reasoning_details")):
            self._add_detail(fragment)
            yield ThinkingDelta("")
        for paragraph, piece in chat.readable_reasoning(delta):
            # A server can repeat the whole thought at its end, in the other kind of field.
            if piece and self._in_details is None:
                self._in_details = paragraph != "reasoning"
            if self._in_details != (paragraph != "reasoning"):
                continue
            if text := self._thought.add(paragraph, piece):
                self._shown.append(text)
                yield ThinkingDelta(text)

    def _add_detail(self, fragment: Json) -> None:
        """Adds a `reasoning_details` fragment.

        Text grows until signed, and encrypted entries never do.
        """
        last = self._details[-1].fields if self._details else {}
        fragment = {"type": last.get("type"), **fragment}
        key = chat.DETAIL_TEXTS.get(string(fragment["type"]))
        same = all(
            fragment.get(name, last.get(name)) == last.get(name) for name in ("type", "index")
        )
        piece, unsigned = string(fragment.get(key or "")), (None, "", fragment.get("signature"))
        if not (key and same) or (piece and last.get("signature") not in unsigned):
            self._details.append(_Growing())
        self._details[-1].fill(fragment, but=(key,))
        self._details[-1].pieces.append(piece)

    def _read_content(self, content: Any) -> Iterator[Delta]:
        """Reads a delta's content, which Mistral sends as a string or as a list of chunks."""
        chunks = [{"type": "text", "text": content}] if string(content) else objects(content)
        for chunk in chunks:
            kind = chunk.get("type")
            if kind not in ("text", "thinking"):
                continue
            if not self._content or self._content[-1].fields["type"] != kind:
                self._content.append(_Growing())
            piece = chat.chunk_thought(chunk) or string(chunk.get("text"))
            self._content[-1].fill(chunk, but=(kind,))
            self._content[-1].pieces.append(piece)
            if kind == "text":
                yield TextDelta(piece)
            elif text := self._thought.add(len(self._content), piece):
                yield ThinkingDelta(text)

    def _read_call(self, fragment: Json) -> Iterator[Delta]:
        index, name = fragment.get("index"), string(dig(fragment, "function", "name"))
        arguments = dig(fragment, "function", "arguments")
        piece = json.dumps(arguments) if isinstance(arguments, dict) else string(arguments)

        last = self._calls[-1] if self._calls else None
        call = self._call_at.get(index) if isinstance(index, int) else last
        if call is None or _begins_another(call, fragment.get("id"), name, piece):
            # A call that repeats the one before's name and id may be told from it only now.
            name = name or (call.fields["name"] if call else "")
            call = _Growing()
            self._calls.append(call)
        if isinstance(index, int):
            self._call_at[index] = call
        if name and not call.fields.get("name"):
            yield CallBegun(name)
        call.fill({**fragment, "name": name}, but=("function",))
        if piece:
            call.pieces.append(piece)
            yield ArgumentsDelta(piece)

    def _finish(self) -> None:
        message: Json = {"role": "assistant", "content": self._whole_content()}
        message |= {name: "".join(pieces) for name, pieces in self._texts.items()}
        message |= self._message.fields
        if self._details:
            message["reasoning_details"] = list(map(_whole_detail, self._details))
        if self._calls:
            message["tool_calls"] = list(map(_whole_call, self._calls))
        choice = {name: value for name, value in self._choice.fields.items() if value}
        response = {**self._response.fields, "choices": [{"message": message, **choice}]}
        self.reply = chat.read_reply(self._endpoint, response, "".join(self._shown))

    def _whole_content(self) -> str | list[Json]:
        if all(chunk.fields["type"] == "text" for chunk in self._content):
            return "".join(chunk.text for chunk in self._content)
        return [
            {**chunk.fields, "text": chunk.text}
            if chunk.fields["type"] == "text"
            else {**chunk.fields, "thinking": [{"type": "text", "text": chunk.text}]}
            for chunk in self._content
        ]


def _begins_another(call: _Growing, call_id: Any, name: str, arguments: str) -> bool:
    """Returns whether a fragment begins a new tool call.

    Neither an index nor an id can be trusted to differ, and Gemini's ids can all be empty.
    """
    if call_id and call.fields.get("id") not in (None, "", call_id):
        return True
    if name and call.fields.get("name") not in ("", name):
        return True
    opens_arguments = arguments.startswith("{")
    return opens_arguments and call.text.endswith("}") and isinstance(parse(call.text), dict)


def _whole_detail(detail: _Growing) -> Json:
    key = chat.DETAIL_TEXTS.get(string(detail.fields["type"]))
    return {**detail.fields, key: detail.text} if key else detail.fields


def _whole_call(call: _Growing) -> Json:
    fields = dict(call.fields)
    return {"function": {"name": fields.pop("name"), "arguments": call.text}, **fields}
