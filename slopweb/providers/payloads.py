"""Reads the JSON that all protocols have in common, tolerating any shape."""

import base64
import json
import uuid
from collections.abc import Sequence
from typing import Any

from pydantic_core import from_json

from slopweb.providers.items import Request
from slopweb.trajectory.events import Usage
from slopweb.trajectory.transcript import Attachment, ToolCall

Json = dict[str, Any]


def parse(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def texts(entries: Any, kind: str, key: str = "text") -> list[str]:
    return [string(entry.get(key)) for entry in objects(entries) if entry.get("type") == kind]


def count(value: Any, paths: Sequence[str]) -> int:
    """Returns the first count at one of these dotted paths."""
    found = (dig(value, *path.split(".")) for path in paths)
    return next((number for number in found if isinstance(number, int) and number > 0), 0)


def usage(counts: Any, **paths: Sequence[str]) -> Usage:
    """Reads a reply's token counts from the given paths.

    Gemini and xAI leave reasoning out of the output, but it is in the total and on the bill.
    """
    found = {name: count(counts, places) for name, places in paths.items()}
    if found.get("input") and "reasoning" in found:
        unlisted = max(0, count(counts, ["total_tokens"]) - found["input"] - found["output"])
        found["output"] += unlisted
        found["reasoning"] = found["reasoning"] or unlisted
    if "reasoning" in found:
        found["output"] = max(found["output"], found["reasoning"])
    return Usage(**found)


def tool_call(call_id: Any, name: Any, arguments: Any) -> ToolCall:
    """Makes a tool call.

    One that comes without an id is given one, which its result will have too.
    """
    text = arguments if isinstance(arguments, str | None) else json.dumps(arguments)
    return ToolCall(str(call_id or f"call_{uuid.uuid4().hex}"), str(name or ""), text or "")


def is_whole(call: ToolCall | None) -> bool:
    return call is not None and isinstance(parse(call.arguments), dict)


def parsable(arguments: str) -> str:
    """Returns the arguments if they are a JSON object, and otherwise "{}".

    Local servers parse old calls for their chat template, so one bad call would fail every request.
    """
    try:
        value = from_json(arguments.encode(errors="replace"), allow_inf_nan=False)
    except ValueError:
        return "{}"
    return arguments if isinstance(value, dict) else "{}"


def encoded(image: Attachment, request: Request) -> str:
    return base64.b64encode(request.images[image.blob]).decode()


def data_url(image: Attachment, request: Request) -> str:
    return f"data:{image.media_type};base64,{encoded(image, request)}"
