"""Finds the messages or events in JSON, however it was paged, wrapped or saved."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from slopweb.exchange import lenient
from slopweb.exchange.lovable import messages, stream
from slopweb.exchange.parsed import ParsedImport, UnreadableError

_BETWEEN = re.compile(r"\s*")
_WRAPPERS = ("events", "messages", "data", "pages")
_DEEPEST_WRAPPING = 4


def parse(text: str) -> list[Any]:
    """Parses one JSON document, or several one after another, as in JSON Lines."""
    decoder, documents, position = json.JSONDecoder(strict=False), [], 0
    while (space := _BETWEEN.match(text, position)) and space.end() < len(text):
        try:
            document, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            cause, place = (
                error.msg.removesuffix(" at"),
                f"line {error.lineno}, column {error.colno}",
            )
            raise UnreadableError(f"It is not valid JSON: {cause} (at {place}).") from None
        except (RecursionError, ValueError):
            raise UnreadableError(
                "Its JSON is nested too deeply, or has too long a number."
            ) from None
        documents.append(document)
    return documents


def read(documents: list[Any], parsed: ParsedImport) -> None:
    rows = list(_rows(documents, 0))
    events = list(filter(stream.is_event, rows))
    if len(events) > sum(map(messages.is_message, rows)):
        parsed.sources.append("a Lovable trajectory")
        if others := len(rows) - len(events):
            parsed.skipped["rows that are not events"] += others
        stream.read(events, parsed)
    elif any(map(messages.is_message, rows)):
        parsed.sources.append("a Lovable chat")
        messages.read(rows, parsed)
    else:
        raise UnreadableError(
            'It is JSON, but no chat: nothing in it has a "role", or an event\'s "payload".'
        )


def _rows(value: Any, depth: int) -> Iterator[dict[str, Any]]:
    if depth > _DEEPEST_WRAPPING:
        return
    if isinstance(value, list):
        for item in value:
            yield from _rows(item, depth + isinstance(item, list))
    elif not isinstance(value, dict):
        return
    elif calls := lenient.tables(lenient.table(value.get("log")).get("entries")):
        # A browser's network log. Its headers hold secrets, and are not read.
        for call in calls:
            content = lenient.table(lenient.table(call.get("response")).get("content"))
            with suppress(UnreadableError, ValueError):
                body = lenient.text(content, "text")
                is_encoded = content.get("encoding") == "base64"
                found = _rows(parse(b64decode(body).decode() if is_encoded else body), depth + 1)
                yield from (
                    row for row in found if stream.is_event(row) or messages.is_message(row)
                )
    elif (name := next(filter(value.__contains__, _WRAPPERS), None)) and not _has_content(value):
        yield from _rows(value[name], depth + 1)
    else:
        yield value


def _has_content(row: dict[str, Any]) -> bool:
    return not row.keys().isdisjoint(("content", "contentText", "fields", "payload"))
