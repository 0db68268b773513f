"""Merges two sides' changes to a text, line by line."""

import re
from collections.abc import Iterator

from slopweb.projects.git.outcomes import Choice
from slopweb.trajectory.diffs import matching_blocks

OURS, BETWEEN, THEIRS = "<<<<<<< slopweb", "=======", ">>>>>>> remote"

_MARKER = re.compile(rf"^(?:{OURS}|{THEIRS})\r?$".encode(), re.MULTILINE)

Lines = list[str]


def has_markers(content: bytes) -> bool:
    return bool(_MARKER.search(content))


def merge(base: bytes, ours: bytes, theirs: bytes, choice: Choice | None = None) -> bytes | None:
    """Returns the text with both sides' changes.

    Where both changed the same lines, `choice` picks a side, or keeps both between markers for the
    model. Without a choice, there is then no result.
    """
    merged: Lines = []
    for old, mine, other in _stretches(*map(_lines, (base, ours, theirs))):
        if other in (old, mine):
            merged += mine
        elif mine == old:
            merged += other
        elif choice is None:
            return None
        elif choice == "model":
            merged += [f"{OURS}\n", *_ended(mine), f"{BETWEEN}\n", *_ended(other), f"{THEIRS}\n"]
        else:
            merged += mine if choice == "ours" else other
    return "".join(merged).encode("latin-1")


def _stretches(base: Lines, ours: Lines, theirs: Lines) -> Iterator[tuple[Lines, Lines, Lines]]:
    """Cuts three texts at the lines that both sides have left alone."""
    in_ours, in_theirs = (
        {old + n: new + n for old, new, size in matching_blocks(base, side) for n in range(size)}
        for side in (ours, theirs)
    )
    b = o = t = 0
    for at in sorted(in_ours.keys() & in_theirs.keys()):
        yield base[b:at], ours[o : in_ours[at]], theirs[t : in_theirs[at]]
        yield [base[at]], [base[at]], [base[at]]
        b, o, t = at + 1, in_ours[at] + 1, in_theirs[at] + 1
    yield base[b:], ours[o:], theirs[t:]


def _lines(content: bytes) -> Lines:
    """Latin-1 gives back every byte as it was, whatever the file's real encoding."""
    return [line.decode("latin-1") for line in content.splitlines(keepends=True)]


def _ended(lines: Lines) -> Lines:
    return [line if line.endswith("\n") else f"{line}\n" for line in lines]
