"""What changed in a file, as people read it."""

import hashlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import Match, SequenceMatcher

from slopweb.trajectory.redaction import Redactor

LONGEST_DIFF = 40_000

_CONTEXT = 3
_MOST_COMPARISONS = 5000
"""Aligning lines is quadratic or worse. A larger gap between two anchors shows as replaced."""


@dataclass(frozen=True)
class Diff:
    text: str = ""
    """Unified hunks. Empty for a binary file."""
    added: int = 0
    removed: int = 0


def diff(before: bytes, after: bytes, redactor: Redactor = Redactor()) -> Diff:  # noqa: B008
    """Returns the diff of two contents of a file.

    They are redacted first, as a private key is not recognised once it is cut into hunks.
    """
    if b"\0" in before or b"\0" in after:
        return Diff()
    old, new = (_lines(redactor.text(side.decode(errors="replace"))) for side in (before, after))
    lines = []
    for hunk in _Aligner(old, new).get_grouped_opcodes(_CONTEXT):
        lines.append(f"@@ -{hunk[0][1] + 1} +{hunk[0][3] + 1} @@")
        for kind, old_start, old_end, new_start, new_end in hunk:
            lines += [(" " if kind == "equal" else "-") + line for line in old[old_start:old_end]]
            lines += ["+" + line for line in new[new_start:new_end] if kind != "equal"]

    text = "\n".join(lines)
    if len(text) > LONGEST_DIFF:
        kept = text[:LONGEST_DIFF].rpartition("\n")[0]
        text = f"{kept}\n\\ Cut: {len(lines) - len(kept.splitlines()):,} more lines"
    return Diff(text, *(sum(line[0] == mark for line in lines) for mark in "+-"))


def moved_line(before: bytes, after: bytes, number: int) -> int | None:
    """Returns the number that a line has after a change, or None if it was changed or removed."""
    old, new = bare_lines(before), bare_lines(after)
    at = number - 1
    if not 0 <= at < len(old):
        return None
    if old.count(old[at]) == new.count(old[at]) == 1:
        return new.index(old[at]) + 1
    for a, b, size in _Aligner(old, new).get_matching_blocks():
        # Of several lines that read the same, one is known only with the line after it.
        if a <= at < a + size and (at + 1 < a + size or at + 1 == len(old)):
            return b + number - a
    return None


def bare_lines(content: bytes) -> list[str]:
    """Returns a file's lines without their indentation. A binary file is one line."""
    if b"\0" in content:
        return [hashlib.sha256(content).hexdigest()]
    return [line.strip() for line in _lines(content.decode("utf-8-sig", "replace"))]


def matching_blocks(old: list[str], new: list[str]) -> list[Match]:
    return _Aligner(old, new).get_matching_blocks()


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


class _Aligner(SequenceMatcher[str]):
    """Patience diff: lines that each side has once are anchors, and difflib only fills the gaps."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, "", "")
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new, blocks = self._old, self._new, [Match(0, 0, 0)]
        a = b = 0
        for anchor_a, anchor_b in [*_anchors(old, new), (len(old), len(new))]:
            gap = _matches(old[a:anchor_a], new[b:anchor_b])
            found = [Match(a + at_a, b + at_b, size) for at_a, at_b, size in gap]
            for match in [*found, Match(anchor_a, anchor_b, int(anchor_a < len(old)))]:
                last = blocks[-1]
                if (last.a + last.size, last.b + last.size) == match[:2]:
                    blocks[-1] = last._replace(size=last.size + match.size)
                elif match.size:
                    blocks.append(match)
            a, b = anchor_a + 1, anchor_b + 1
        return [*blocks, Match(len(old), len(new), 0)]


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Returns the longest run of unique lines that is in the same order on both sides."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    tops: list[int] = []
    previous: dict[int, int | None] = {}
    for place in (places[line] for line in old if line in places):
        pile = bisect_left(tops, place)
        previous[place] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [place]

    old_places = {line: at for at, line in enumerate(old)}
    anchors, at = [], tops[-1] if tops else None
    while at is not None:
        anchors.append((old_places[new[at]], at))
        at = previous[at]
    return anchors[::-1]


def _matches(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int]]:
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    middle_old, middle_new = old[head : len(old) - tail], new[head : len(new) - tail]
    yield 0, 0, head
    if 0 < len(middle_old) * len(middle_new) <= _MOST_COMPARISONS:
        for a, b, size in SequenceMatcher(None, middle_old, middle_new).get_matching_blocks():
            yield head + a, head + b, size
    yield len(old) - tail, len(new) - tail, tail


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))
