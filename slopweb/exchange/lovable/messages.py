"""Lists of messages: the message API's, the MCP listing, a folder dump and an extension's JSON."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from operator import itemgetter
from typing import Any

from slopweb.exchange import lenient
from slopweb.exchange.lovable import pairing, replies, tools
from slopweb.exchange.parsed import ParsedImport
from slopweb.exchange.turn_builder import TurnBuilder

_FROM_USER = {"user": True, "human": True, "ai": False, "assistant": False}
_NOT_CHAT = re.compile("revert|manual|commit|push|branch", re.IGNORECASE)
_LABEL = re.compile(r"\s*\[(?:Thought for (?:(\d+)m ?)?([\d.]+)s|\d+ tools? used)[^\]\n]*\]")


@dataclass(frozen=True)
class _Message:
    from_user: bool
    content: str
    at: int | None
    fields: dict[str, Any]


def is_message(row: dict[str, Any]) -> bool:
    return "role" in row or "role" in lenient.table(row.get("fields"))


def read(rows: Sequence[dict[str, Any]], parsed: ParsedImport, *, in_order: bool = False) -> None:
    """Reads messages into `parsed`. `in_order` says that they are as an extension listed them."""
    by_id: dict[object, _Message] = {}
    for place, row in enumerate(rows):
        fields = row | lenient.table(row.get("fields"))
        role, content = lenient.text(fields, "role").strip().lower(), _content(fields)
        from_user = _FROM_USER.get(role)
        if _NOT_CHAT.search(lenient.text(fields, "tag")):
            parsed.skipped["rows such as reverts and commits"] += 1
            continue
        # An empty message holds a place, without which a reply would go to another's prompt.
        holds_place = from_user or in_order or "topPx" in fields
        if from_user is None or not (content.strip() or fields.get("images") or holds_place):
            is_odd = role and from_user is None
            parsed.skipped["messages of an unknown role" if is_odd else "rows with no message"] += 1
            continue
        at = lenient.moment(fields.get("created_at")) or lenient.moment(fields.get("createTime"))
        # Pages overlap.
        by_id[lenient.text(fields, "id") or place] = _Message(from_user, content, at, fields)

    builder = TurnBuilder(parsed)
    listed = list(by_id.values())
    for images in filter(None, (message.fields.get("images") for message in listed)):
        parsed.skipped["links to images"] += len(images) if isinstance(images, list) else 1
    if in_order or all("topPx" in message.fields for message in listed):
        for prompt, reply in pairing.pair(_top_first(listed), parsed.remarks):
            builder.prompt(prompt.content if prompt else "", prompt.at if prompt else None)
            if reply:
                _reply(builder, reply)
    else:
        listed = listed if len(listed) < 2 else _oldest_first(listed, parsed)
        for message, following in zip_longest(listed, listed[1:]):
            is_answered = following and not following.from_user
            if not message.from_user:
                _reply(builder, message)
            elif message.content.strip() or message.fields.get("images") or is_answered:
                builder.prompt(message.content, message.at)
            else:
                parsed.skipped["rows with no message"] += 1
    parsed.branches = [builder.finish()]


def _top_first(messages: list[_Message]) -> list[_Message]:
    """Sorts by the place on the page. If one has none, the extension's own order is the best."""
    tops = [lenient.number(message.fields.get("topPx")) for message in messages]
    if None in tops:
        return messages
    return [one for _, one in sorted(zip(tops, messages, strict=True), key=itemgetter(0))]


def _content(fields: dict[str, Any]) -> str:
    blocks = (lenient.text(block, "text") for block in lenient.tables(fields.get("content")))
    return lenient.text(fields, "content", "contentText") or "\n\n".join(filter(None, blocks))


def _reply(builder: TurnBuilder, message: _Message) -> None:
    content, fields = message.content, message.fields
    builder.at(message.at)
    took = lenient.milliseconds(fields.get("thinking_time_ms"))
    if label := _LABEL.match(content):
        content = content[label.end() :]
        if (seconds := lenient.milliseconds(label[2], 1000)) is not None:
            took = seconds + (lenient.milliseconds(label[1], 60_000) or 0)
    if took and "lov-think" not in content:
        builder.think("", took)
    replies.write(builder, content)
    if "<lov-" not in content:
        for edit in lenient.tables(fields.get("patch")):
            tool = "delete" if "delete" in lenient.text(edit, "action") else "write"
            tools.use(builder, tool, {"file_path": lenient.text(edit, "path")})
    if fields.get("stopped") is True or fields.get("status") == "stopped":
        builder.status = "stopped"


def _oldest_first(messages: list[_Message], parsed: ParsedImport) -> list[_Message]:
    times = [message.at for message in messages if message.at]
    if times and times[0] != times[-1]:
        is_reversed = times[0] > times[-1]
    elif messages[0].from_user != messages[-1].from_user:
        is_reversed = messages[-1].from_user
    else:
        # Only the MCP listing says "assistant" and has a status, and it is newest first.
        is_reversed = any(
            m.fields["role"] == "assistant" and "status" in m.fields for m in messages
        )
    ordered = messages[::-1] if is_reversed else messages
    if not times:
        first = "newest" if is_reversed else "oldest"
        parsed.remarks.append(f"Its messages have no times, and were read as {first} first.")
        return ordered
    if untimed := len(messages) - len(times):
        parsed.remarks.append(f"Some messages have no time, so may be out of place: {untimed:,}.")
    # One without a time stays after its neighbour. The order of a dump's files says nothing.
    keyed, at = [], 0
    for message in ordered:
        at = message.at or at
        keyed.append(((at, "fields" in message.fields and not message.from_user), message))
    return [message for _, message in sorted(keyed, key=lambda pair: pair[0])]
