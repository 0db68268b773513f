"""Scans the `<lov-…>` markup in a Lovable reply. It only looks like XML.

Values hold raw newlines and angle brackets, closers are optional or misspelt, and a reply can be
cut off anywhere. No stretch of text is searched more than a few times, so time is linear.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

# After a backtick, it is a mention.
_TAG_START = re.compile(r"(?<!`)<(/?)(lov-[\w-]*)")
_VALUE = r'(?:[^"\\]|\\.)*+'
_TAG_REST = re.compile(rf'(?:="{_VALUE}"|=(?!")|[^<>=])*+(?:>|="{_VALUE}\\?\Z|\Z)', re.DOTALL)
_ATTRIBUTE = re.compile(rf'(?<![\w-])([\w-]++)="({_VALUE})', re.DOTALL)
_ANY_CLOSER = re.compile(r"</lov-[\w-]*>")
_ENTITY = re.compile("&(quot|apos|lt|gt|amp);")
_ENTITIES = {"quot": '"', "apos": "'", "lt": "<", "gt": ">", "amp": "&"}

_BODY_ENDS = {
    name: re.compile(rf"(</{name}>)|<{name}[\s>]")
    for name in ("lov-write", "lov-thinking", "lov-add-dependency", "lov-sql", "lov-actions")
}
"""The tags whose body is theirs, and not the reply's prose."""


@dataclass(frozen=True)
class Node:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    """As they are written, escapes and all."""
    body: str = ""


def scan(content: str) -> Iterator[str | Node]:
    """The prose and the nodes, in order. Closers are dropped."""
    prose_from = position = 0
    while start := _TAG_START.search(content, position):
        rest = _TAG_REST.match(content, start.end())
        if rest is None:
            position = start.end()
            continue
        if prose := content[prose_from : start.start()]:
            yield prose
        position, tag, body = rest.end(), start[2], ""
        if not start[1]:
            if tag in _BODY_ENDS and not rest[0].endswith("/>"):
                body, position = _body(content, position, tag)
            yield Node(tag, dict(_ATTRIBUTE.findall(rest[0])), body)
        prose_from = position
    if prose := content[prose_from:]:
        yield prose


def without_entities(text: str) -> str:
    return _ENTITY.sub(lambda found: _ENTITIES[found[1]], text)


def _body(content: str, start: int, tag: str) -> tuple[str, int]:
    """Without its closer, it ends at any closer, or where the next such tag begins."""
    end = _BODY_ENDS[tag].search(content, start)
    if end and end[1]:
        return content[start : end.start()], end.end()
    limit = end.start() if end else len(content)
    if tag != "lov-actions" and (closer := _ANY_CLOSER.search(content, start, limit)):
        return content[start : closer.start()], closer.end()
    return content[start:limit], limit
