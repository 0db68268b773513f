"""Writes TOML that keeps every text exactly, and shows its lines as lines where it can."""

import base64
import json
from collections.abc import Iterator
from typing import Any

import tomli_w


class JsonLines(list[Any]):
    """Values to be written as JSON, each in a literal string on a line of its own."""


def lines(table: dict[str, Any], path: str = "") -> Iterator[str]:
    nested = {}
    for key, value in table.items():
        if isinstance(value, JsonLines):
            quoted = (json.dumps(item).replace("'", "\\u0027") for item in value)
            yield from (f"{key} = [\n", *(f"  '{item}',\n" for item in quoted), "]\n")
        elif isinstance(value, bytes):
            # A literal string is read in one step, where any other is read by the character.
            yield f"{key} = '{base64.b64encode(value).decode()}'\n"
        elif isinstance(value, dict):
            nested[f"[{path}{key}]", key] = [value]
        elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
            nested[f"[[{path}{key}]]", key] = value
        elif value is not None:
            # A multi-line string cannot tell "\r\n" from "\n".
            is_plain = isinstance(value, str) and "\r" not in value
            yield tomli_w.dumps({key: value}, multiline_strings=is_plain)
    for (header, key), tables in nested.items():
        for one in tables:
            yield f"\n{header}\n"
            yield from lines(one, f"{path}{key}.")
