"""Reads a Chat Completions request into ours, and writes our reply in that form."""

import base64
import json
import re
import secrets
import time
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, Field

from slopweb.providers.items import Reply, Request, ToolSpec
from slopweb.providers.payloads import Json, dig
from slopweb.store.apps.files import blob_hash
from slopweb.trajectory.transcript import Attachment, Entry, Origin, ToolCall

_DATA_URL = re.compile(r"data:(image/(?:png|jpeg|webp|gif));base64,(.*)", re.DOTALL)
_ELSEWHERE = Origin("chat", "an app", "")
"""Marks the replies that an app sends back. No model takes them for its own, with reasoning."""
_IMAGE_TOKENS = 1500


class _Shape(BaseModel, hide_input_in_errors=True):
    pass


class _Function(_Shape):
    name: str
    description: str = ""
    parameters: Json = {"type": "object", "properties": {}}
    arguments: str = "{}"


class _Tool(_Shape):
    id: str = ""
    function: _Function


class _Part(_Shape):
    type: Literal["text", "image_url"]
    text: str = ""
    image_url: dict[str, str] = {}


class _Message(_Shape):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Part] | None = None
    tool_calls: list[_Tool] | None = None
    tool_call_id: str = ""

    @property
    def parts(self) -> list[_Part]:
        whole = self.content or ""
        return [_Part(type="text", text=whole)] if isinstance(whole, str) else whole

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if part.text)


class Completion(_Shape):
    """What an app asks for. Its other fields, such as `model` and `temperature`, are not used."""

    messages: list[_Message] = Field(min_length=1)
    tools: list[_Tool] | None = None
    tool_choice: Any = None
    response_format: Any = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    stream: bool | None = False

    def request(self) -> Request:
        """Raises `ValueError` for an image that is not in the request itself."""
        system = [one.text for one in self.messages if one.role in ("system", "developer")]
        images: dict[str, bytes] = {}
        entries = [entry for at in range(len(self.messages)) for entry in self._entries(at, images)]
        tools = [
            ToolSpec(one.function.name, one.function.description, one.function.parameters)
            for one in ([] if self.tool_choice == "none" else self.tools or [])
            if self._chosen in (None, one.function.name)
        ]
        instructions = "\n\n".join([*system, *self._demands()]) or "Answer the user."
        return Request(
            instructions, tools, entries or [Entry(type="prompt", text="Go on.")], images
        )

    def input_tokens(self) -> int:
        """Returns an estimate."""
        images = sum(part.type == "image_url" for one in self.messages for part in one.parts)
        text = self.model_dump_json(exclude={"messages": {"__all__": {"content"}}})
        return (
            len(text) + sum(len(one.text) for one in self.messages)
        ) // 4 + images * _IMAGE_TOKENS

    def answer(self, reply: Reply, model: str) -> Json:
        text = reply.text
        if self._wants_json and text.startswith("```"):
            text = text.strip("`").removeprefix("json").strip()
        message = {"role": "assistant", "content": text or None}
        choice = {"index": 0, "message": message | _calls(reply), "finish_reason": _finish(reply)}
        return envelope(model) | {"object": "chat.completion", "choices": [choice], **_usage(reply)}

    @property
    def _chosen(self) -> Any:
        return dig(self.tool_choice, "function", "name")

    @property
    def _wants_json(self) -> bool:
        return dig(self.response_format, "type") in ("json_object", "json_schema")

    def _demands(self) -> Iterator[str]:
        """These are asked for in words, as models that think refuse to be forced."""
        if self._chosen or self.tool_choice == "required":
            yield f"Answer only with a call of {self._chosen or 'a tool'}."
        if self._wants_json:
            yield "Answer with one JSON object, and nothing around it."
        if schema := dig(self.response_format, "json_schema", "schema"):
            yield f"It must fit this JSON Schema: {json.dumps(schema)}"

    def _entries(self, at: int, images: dict[str, bytes]) -> Iterator[Entry]:
        message = self.messages[at]
        if message.role == "user":
            shown = tuple(_attached(part, images) for part in message.parts if part.image_url)
            yield Entry(type="prompt", text=message.text, attachments=shown)
        elif message.role == "assistant":
            yield Entry(type="message", text=message.text, origin=_ELSEWHERE)
            calls = message.tool_calls or []
            for one in calls:
                call = ToolCall(one.id, one.function.name, one.function.arguments)
                yield Entry(type="tool_call", call=call, origin=_ELSEWHERE)
            following = self.messages[at + 1 : at + 1 + len(calls)]
            results = {one.tool_call_id: one.text for one in following if one.role == "tool"}
            for one in calls:
                yield Entry(type="tool_result", text=results.get(one.id, ""), call_id=one.id)


def envelope(model: str) -> Json:
    return {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}


def event(about: Json, delta: Json, reply: Reply | None = None) -> bytes:
    """Returns one event of a stream. With the `reply`, it is the last."""
    calls = _calls(reply) if reply else {}
    choice = {"index": 0, "delta": delta | calls, "finish_reason": reply and _finish(reply)}
    chunk = about | {"object": "chat.completion.chunk", "choices": [choice]}
    ending = "data: [DONE]\n\n" if reply else ""
    return f"data: {json.dumps(chunk | (_usage(reply) if reply else {}))}\n\n{ending}".encode()


def _attached(part: _Part, images: dict[str, bytes]) -> Attachment:
    if (found := _DATA_URL.fullmatch(part.image_url.get("url", ""))) is None:
        raise ValueError("An image must be a data: URL of a PNG, JPEG, WebP or GIF.")
    content = base64.b64decode(found[2])
    images[digest := blob_hash(content)] = content
    return Attachment("", digest, found[1])


def _calls(reply: Reply) -> Json:
    calls = [
        {"index": at, "id": one.id, "type": "function"}
        | {"function": {"name": one.name, "arguments": one.arguments}}
        for at, one in enumerate(reply.calls)
    ]
    return {"tool_calls": calls} if calls else {}


def _finish(reply: Reply) -> str:
    return "length" if reply.cut_off else "tool_calls" if reply.calls else "stop"


def _usage(reply: Reply) -> Json:
    counts = {"prompt_tokens": reply.usage.input, "completion_tokens": reply.usage.output}
    return {"usage": counts | {"total_tokens": sum(counts.values())}}
