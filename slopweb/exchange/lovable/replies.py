"""Converts the markup of one Lovable reply into thoughts, text and steps."""

import re
from collections import Counter
from collections.abc import Iterator

from slopweb.exchange import lenient
from slopweb.exchange.lovable import tools
from slopweb.exchange.lovable.nodes import Node, scan, without_entities
from slopweb.exchange.parsed import MAX_PARTS
from slopweb.exchange.turn_builder import TurnBuilder

_STEPS = ("lov-tool-use", "lov-write", "lov-rename", "lov-delete", "lov-add-dependency")
_SENTENCE_END = re.compile(r"[.!?:;…。][\"'’”)*_`]*\Z")


def write(builder: TurnBuilder, content: str) -> None:
    if (nodes := content.count("<lov-")) > MAX_PARTS:
        builder.parsed.count(parts=nodes)
    for piece in _mended(_significant(content, builder.parsed.skipped)):
        if isinstance(piece, list):
            builder.say("".join(piece))
        elif piece.tag == "lov-thinking":
            builder.think(piece.body)
        elif piece.tag == "lov-tool-use":
            _use(builder, piece.attributes)
        else:
            body = "package" if piece.tag == "lov-add-dependency" else "content"
            arguments = piece.attributes | ({body: piece.body.strip("\n")} if piece.body else {})
            tools.use(builder, piece.tag, arguments)


def _use(builder: TurnBuilder, attributes: dict[str, str]) -> None:
    name, data = attributes.get("name", ""), attributes.get("data", "")
    if tools.plain_name(name) == "think":
        duration = lenient.milliseconds(attributes.get("duration"), 1000)
        builder.think(without_entities(data.replace('\\"', '"')), duration)
    elif tools.plain_name(name) == "message_user":
        builder.say(
            lenient.text(tools.arguments_of(data, escaped=True), "message", "summary", "data")
        )
    else:
        tools.use(builder, name, tools.arguments_of(data, escaped=True))


def _significant(content: str, skipped: Counter[str]) -> Iterator[str | Node]:
    """Yields a reply's steps, thoughts and prose. Wrappers such as `lov-code` leave their prose."""
    for piece in scan(content):
        if isinstance(piece, str) or piece.tag in (*_STEPS, "lov-thinking"):
            yield piece
        elif piece.tag == "lov-sql":
            yield f"\n\n```sql\n{piece.body.strip()}\n```\n\n"
        elif piece.tag == "lov-actions":
            skipped["rows of buttons"] += 1
        elif piece.tag in ("lov-plan", "lov-error", "lov-success"):
            yield "\n\n"


def _mended(pieces: Iterator[str | Node]) -> list[list[str] | Node]:
    """Rejoins prose that a node interrupts in mid-sentence or in mid-table."""
    mended: list[list[str] | Node] = []
    prose: list[str] = []
    is_interrupted = False
    for piece in pieces:
        if isinstance(piece, Node):
            mended.append(piece)
            is_interrupted = True
        elif prose and not is_interrupted:
            prose.append(piece)
        elif not piece.strip():
            continue
        elif prose and (joint := _joint(prose[-1], piece)) is not None:
            prose[-1:] = [prose[-1].rstrip(), joint, piece.lstrip()]
            is_interrupted = False
        else:
            mended.append(prose := [piece])
            is_interrupted = False
    return mended


def _joint(before: str, after: str) -> str | None:
    """Returns the separator that joins two stretches of prose, or None if they are not one."""
    line, start = before.rstrip().rpartition("\n")[2], after.lstrip()
    gap = " " if before[-1:].isspace() or after[0] == " " else ""
    if line.startswith("|") and not line.endswith("|"):
        return gap
    if line.startswith("|") and start.startswith("|"):
        return "\n"
    goes_on = (
        line and not _SENTENCE_END.search(line[-9:]) and (start[0].islower() or start[0] in ",.")
    )
    return gap if goes_on else None
