"""Cuts text to the size that a model is given, and says where to go on."""

import re
from collections.abc import Iterable, Sequence

from slopweb.documents.results import UnreadableError

DESCRIPTION_CHARACTERS = 8_000
EXCERPT_CHARACTERS = 16_000

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_LINE = re.compile(r"[^\n]{1,2000}(?:\n|\Z)|[^\n]{1000,1999} |[^\n]{2000}|\n")
"""A very long line counts as several, so that every part of it can be reached."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, most: int = 60) -> str:
    """Returns the text on one line, cut if it is longer than `most`."""
    line = " ".join(_UNSTORABLE.sub("", text[: most * 4]).split())
    return line if len(line) <= most and len(text) <= most * 4 else f"{line[:most]}…"


def lines_of(text: str) -> list[str]:
    return _LINE.findall(text.replace("\r\n", "\n").replace("\r", "\n").rstrip())


def fitting(parts: Iterable[str], room: int) -> list[str]:
    """Returns the first parts that fit in `room` characters, and always at least one."""
    taken: list[str] = []
    for part in parts:
        room -= len(part)
        if room < 0 and taken:
            break
        taken.append(part)
    return taken


def require_start(start: int, total: int, unit: str) -> None:
    if start > max(total, 1):
        raise UnreadableError(f"has only {counted(total, unit)}, so there is no {unit} {start}.")


def ending(start: int, last: int, total: int, unit: str) -> str:
    shown = f"{unit} {start}" if last <= start else f"{unit}s {start} to {last}"
    onward = f"Read on with start={last + 1}." if last < total else "That is the end."
    return f"(Shown: {shown} of {total}. {onward})"


def from_line(lines: Sequence[str], start: int = 1, room: int = EXCERPT_CHARACTERS) -> str:
    require_start(start, len(lines), "line")
    taken = fitting(lines[start - 1 :], room)
    return f"{''.join(taken).rstrip()}\n{ending(start, start + len(taken) - 1, len(lines), 'line')}"
