"""Tells the model where the current files make each element that the user pointed at."""

import re
from collections.abc import Sequence

from sqlmodel import Session

from slopweb.store.apps import files
from slopweb.store.tables import Blob
from slopweb.trajectory.diffs import moved_line
from slopweb.trajectory.events import Pointer

_START = "[slopweb] The user points at"
_NOTE = re.compile(rf"(?:^|(?<=\n\n)){re.escape(_START)}.*(?:\n    .*)?")
_TAG = re.compile(r"<([A-Za-z][\w.-]*)")


def note(session: Session, project_id: str, pointer: Pointer) -> str:
    reads = f" that reads {pointer.text!r}" if pointer.text else ""
    words = f"{_START} a {pointer.tag!r} element{reads}"
    if (content := files.read(session, project_id, pointer.file)) is None:
        return f"{words}."
    lines = content.decode(errors="replace").split("\n")
    if (number := _line_now(session, pointer, content, lines)) is None:
        has_changed = pointer.blob not in ("", files.blob_hash(content))
        return f"{words}{f', which was made in {pointer.file} before that changed' * has_changed}."
    return f"{words}. It is made at {pointer.file}:{number}:\n    {lines[number - 1].strip()[:300]}"


def with_fresh_notes(
    session: Session, project_id: str, text: str, pointers: Sequence[Pointer]
) -> str:
    """Rewrites the notes in a message that has waited, while a turn went on changing files."""
    if not pointers:
        return text
    stale = list(_NOTE.finditer(text))[-len(pointers) :]
    for old, pointer in reversed(list(zip(stale, pointers, strict=False))):
        text = text[: old.start()] + note(session, project_id, pointer) + text[old.end() :]
    return text


def _line_now(session: Session, pointer: Pointer, content: bytes, lines: list[str]) -> int | None:
    """Returns the line that a pointer refers to in the current file, or None.

    The app itself named the place, so it is believed only if the file has such a line.
    """
    number: int | None = pointer.line
    if pointer.blob and pointer.blob != files.blob_hash(content):
        picked_in = session.get(Blob, pointer.blob)
        number = moved_line(picked_in.content, content, pointer.line) if picked_in else None
    if number is None or not 0 < number <= len(lines):
        return None
    if pointer.blob:
        return number
    # It is not known which file was shown, so a line that makes another element is refused.
    tags = _TAG.findall(lines[number - 1])
    makes_another = tags and all(tag.islower() and tag != pointer.tag for tag in tags)
    return None if makes_another else number
