"""The Chat Completions protocol. A message is read as items, and put together to go back."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from slopweb.providers import failures, finish_reasons
from slopweb.providers.endpoint import Endpoint
from slopweb.providers.items import OutputItem, Reply, Request, paragraphs
from slopweb.providers.payloads import (
    Json,
    data_url,
    dig,
    is_whole,
    objects,
    parsable,
    string,
    texts,
    tool_call,
    usage,
)
from slopweb.providers.presets import Quirk
from slopweb.trajectory.transcript import Entry, ToolCall

REPLY_KEY = "choices"

REASONING_TEXTS = ("reasoning_content", "reasoning")
DETAIL_TEXTS = {"reasoning.text": "text", "reasoning.summary": "summary"}
"""The readable kinds of `reasoning_details`, and the field that each has its text in."""
SIGNATURES = ("extra_content", "thought_signature")

_CACHED = (
    *("prompt_tokens_details.cached_tokens", "prompt_token_details.cached_tokens"),
    *("prompt_cache_hit_tokens", "num_cached_tokens", "cached_tokens"),
)
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_BRIDGE = {"role": "assistant", "content": "I have the results."}


def request_body(endpoint: Endpoint, request: Request) -> Json:
    quirks = endpoint.dialect.quirks
    messages: list[Json] = [{"role": "system", "content": request.instructions}]
    conversation = endpoint.conversation(request)
    for from_model, entries in groupby(conversation, key=lambda entry: entry.origin is not None):
        if from_model:
            messages.append(_assistant(list(entries), quirks))
            continue
        for entry in entries:
            if entry.type == "tool_result":
                messages.append(
                    {"role": "tool", "tool_call_id": entry.call_id, "content": entry.text}
                )
                continue
            said = _user(entry, request)
            if "strict_roles" in quirks and messages[-1]["role"] == "user":
                said["content"] = [*_parts(messages.pop()), *_parts(said)]
            elif "strict_roles" in quirks and messages[-1]["role"] == "tool":
                messages.append(_BRIDGE)
            messages.append(said)
    tools = [{"type": "function", "function": vars(tool)} for tool in request.tools]
    return {
        "model": endpoint.model,
        "messages": messages,
        **({"tools": tools} if tools else {}),
        "stream": True,
    }


def _user(entry: Entry, request: Request) -> Json:
    images = [
        {"type": "image_url", "image_url": {"url": data_url(image, request)}}
        for image in entry.attachments
    ]
    parts = [{"type": "text", "text": entry.text}, *images]
    return {"role": "user", "content": parts if images else entry.text}


def _parts(message: Json) -> list[Json]:
    return objects(message["content"]) or [{"type": "text", "text": message["content"]}]


def _assistant(reply: list[Entry], quirks: frozenset[Quirk]) -> Json:
    message: Json = {"role": "assistant", "content": paragraphs([entry.text for entry in reply])}
    for entry in reply:
        if not entry.call:
            message |= entry.raw
    if calls := [_call(entry.call, entry.raw) for entry in reply if entry.call]:
        message["tool_calls"] = calls
        signed = (
            dig(at, "extra_content", "google", "thought_signature") for at in (message, calls[0])
        )
        if "signature_on_every_call" in quirks and not any(signed):
            calls[0]["extra_content"] = _UNSIGNED
    if "reasoning_on_every_message" in quirks:
        message.setdefault("reasoning_content", "")
    return message


def _call(call: ToolCall, raw: Json) -> Json:
    function = {"name": call.name, "arguments": parsable(call.arguments)}
    return {"id": call.id, "type": "function", "function": function, **_present(raw, *SIGNATURES)}


def read_reply(endpoint: Endpoint, response: Json, thought: str | None = None) -> Reply:
    """Reads a whole response. A stream passes the `thought` that it showed on the way."""
    choice = next(iter(objects(response.get("choices"))), {})
    reason = choice.get("finish_reason")
    if response.get("error") or choice.get("error"):
        raise failures.reported(endpoint, response if response.get("error") else choice)
    # OpenRouter has only "error" or even "stop" for it, beside the upstream's own word.
    if finish_reasons.meaning(native := choice.get("native_finish_reason")) == "bad_call":
        reason = native

    counts = usage(
        response.get("usage") or dig(response, "x_groq", "usage"),
        input=["prompt_tokens"],
        cached=_CACHED,
        cache_written=["prompt_tokens_details.cache_write_tokens"],
        output=["completion_tokens"],
        reasoning=["completion_tokens_details.reasoning_tokens", "reasoning_tokens"],
    )
    cut_off = finish_reasons.early_end(reason, response, counts)
    message = choice["message"] if isinstance(choice.get("message"), dict) else {}
    items = list(_items(message, thought))
    if cut_off and not is_whole(items[-1].call):
        items[-1] = items[-1].cut_short()
    return Reply(items, counts, cut_off, response)


def _items(message: Json, thought: str | None) -> Iterator[OutputItem]:
    reasoning = _present(message, *REASONING_TEXTS, "reasoning_details")
    if thought is None:
        filled = {name: field for name, field in reasoning.items() if not string(field).isspace()}
        thought = paragraphs([text for _, text in readable_reasoning(filled)])
    if thought or objects(message.get("reasoning_details")):
        yield OutputItem(type="reasoning", raw=reasoning, thinking_text=thought)
        reasoning = {}

    # An empty reasoning field is no thought, but it too must go back: it stays with the message.
    content = message.get("content")
    yield OutputItem(
        type="message",
        text=string(content) or "".join(texts(content, "text")) or string(message.get("refusal")),
        raw={"role": "assistant", **_present(message, "content", *SIGNATURES), **reasoning},
        thinking_text=paragraphs(list(map(chunk_thought, objects(content)))),
    )
    for raw in objects(message.get("tool_calls")):
        name, arguments = dig(raw, "function", "name"), dig(raw, "function", "arguments")
        yield OutputItem(type="tool_call", raw=raw, call=tool_call(raw.get("id"), name, arguments))


def readable_reasoning(message: Json) -> list[tuple[Any, str]]:
    """Returns one reasoning field's texts, as servers mirror them, with paragraph keys."""
    for name in REASONING_TEXTS:
        if text := string(message.get(name)):
            return [("reasoning", text)]
    return [
        ((detail["type"], detail.get("index")), string(detail.get(key)))
        for detail in objects(message.get("reasoning_details"))
        if (key := DETAIL_TEXTS.get(string(detail.get("type"))))
    ]


def chunk_thought(chunk: Json) -> str:
    """Returns the thinking in a content chunk, which is where Mistral puts it."""
    return "".join(texts(chunk.get("thinking"), "text")) if chunk.get("type") == "thinking" else ""


def _present(source: Json, *names: str) -> Json:
    return {name: source[name] for name in names if source.get(name) is not None}
