"""Scans the `<lov-…>` markup in a Lovable reply. It only looks like XML.

Values hold raw newlines and angle brackets, closers are optional or misspelt, and a reply can be
cut off anywhere. No stretch of text is searched more than a few times, so time is linear.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import regex

_TAG_START = regex.compile(r"<(/?)(lov-[\w-]*)")
_VALUE = r'(?:[^"\\]|\\.)*+'
_TAG_REST = regex.compile(
    rf'(?:="{_VALUE}"|=(?!")|[^<>="])*+(?:>|="{_VALUE}\\?\Z|\Z)', regex.DOTALL
)
_ATTRIBUTE = regex.compile(rf'(?<![\w-])([\w-]++)="({_VALUE})', regex.DOTALL)
_ENTITY = regex.compile("&(quot|apos|lt|gt|amp);")
_ENTITIES = {"quot": '"', "apos": "'", "lt": "<", "gt": ">", "amp": "&"}

_NEXT_NODE = r"<lov-tool-use\b"
_MISSPELT = rf"(</lov-[\w-]*>)|{_NEXT_NODE}"
_BODY_ENDS = {
    name: (regex.compile(rf"(</{name}>)|<{name}[\s>]"), regex.compile(otherwise))
    for name, otherwise in {
        "lov-write": _MISSPELT,
        "lov-thinking": _MISSPELT,
        "lov-sql": _MISSPELT,
        "lov-add-dependency": rf"{_MISSPELT}|(?<!>)\n",
        "lov-actions": rf"\n\n|{_NEXT_NODE}",
    }.items()
}
"""Each tag whose body is not the reply's prose, with where that body ends if it is not closed."""


@dataclass(frozen=True)
class Node:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    """The attributes as they are written, with their escapes."""
    body: str = ""


def scan(content: str) -> Iterator[str | Node]:
    """Yields a reply's prose and nodes, in order. Closing tags are dropped."""
    prose_from = position = 0
    while start := _TAG_START.search(content, position):
        rest = _TAG_REST.match(content, start.end())
        if rest is None or _is_mention(content, start.start(), rest):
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


def _is_mention(content: str, start: int, rest: regex.Match[str]) -> bool:
    in_code_span = content[start - 1 : start] == content[rest.end() : rest.end() + 1] == "`"
    return in_code_span and "data=" not in rest[0]


def _body(content: str, start: int, tag: str) -> tuple[str, int]:
    """Returns a tag's body, and where to go on: after a closing tag, or at any other ending."""
    closer_or_next, otherwise = _BODY_ENDS[tag]
    end = closer_or_next.search(content, start)
    if not (end and end[1]):
        end = otherwise.search(content, start, end.start() if end else len(content)) or end
    if end is None:
        return content[start:], len(content)
    return content[start : end.start()], end.end() if end.lastindex else end.start()
