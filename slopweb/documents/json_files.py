"""Describes JSON by its shape, and reads on in it by line."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from slopweb.documents import excerpts
from slopweb.documents.excerpts import counted, shortened
from slopweb.documents.results import Document, Excerpt, Place, Summary
from slopweb.documents.tables import grids, reader
from slopweb.documents.tables.numbers import Number

_WHOLE_CHARACTERS = 4_000
_OUTLINE_LINES = 80
_TYPES = {dict: "object", list: "array", str: "string", Number: "number", bool: "boolean"}
_ESCAPED = re.compile(r"\\\\|(?:\\u(?!00[0-7])[\da-fA-F]{4})+")


def describe(document: Document) -> Summary:
    value = grids.parsed_json(document)
    noun = "key" if isinstance(value, dict) else "item"
    label = counted(len(value) if isinstance(value, dict | list) else 1, noun)
    if len(document.content) <= _WHOLE_CHARACTERS:
        return Summary(label, f"JSON with {label}:\n{_source(document).strip()}")
    outline = [line for line, _ in zip(_outline("$", [value]), range(_OUTLINE_LINES), strict=False)]
    parts = [f"JSON with {label}. Its shape:", *outline]
    if tables := list(grids.of_json(value)):
        parts += ["As a table:", reader.overview(tables).text]
    lines = excerpts.lines_of("\n".join(parts))
    text = "".join(excerpts.fitting(lines, excerpts.DESCRIPTION_CHARACTERS)).rstrip()
    return Summary(label, f"{text}\n(Read on with start=1 for its source, by line.)")


def read_on(document: Document, place: Place) -> Excerpt:
    if place.sheet:
        return reader.read_on(document, place)
    return Excerpt(excerpts.from_line(excerpts.lines_of(_source(document)), place.start))


def _source(document: Document) -> str:
    """Returns the file's text, with letters in place of their escapes."""

    def letters(found: re.Match[str]) -> str:
        plain: str = json.loads(f'"{found[0]}"')
        return plain if found[0] != "\\\\" and plain.isprintable() else found[0]

    return _ESCAPED.sub(letters, document.text())


def _outline(path: str, values: Sequence[Any]) -> Iterator[str]:
    """Yields a line for the values at one path, and then the lines of what is in them."""
    types = " or ".join(dict.fromkeys(_TYPES.get(type(value), "null") for value in values))
    items = [item for value in values if isinstance(value, list) for item in value]
    fields: dict[str, list[Any]] = {}
    for value in (one for one in values if isinstance(one, dict)):
        for key, inner in value.items():
            fields.setdefault(key, []).append(inner)
    example = next((shortened(one) for one in values if one and isinstance(one, str)), "")
    size = f", {counted(len(items), 'item')}" if items else ""
    yield f"{shortened(path, 120)}: {types}{size}{f', such as {example}' if example else ''}"
    if items:
        yield from _outline(f"{path}[]", items)
    if len(fields) > _OUTLINE_LINES // 2:
        yield f"{shortened(path, 120)} has {len(fields):,} keys, such as {shortened(min(fields))}"
        fields = {"*": [inner for found in fields.values() for inner in found]}
    for key, found in fields.items():
        yield from _outline(f"{path}.{key}", found)
