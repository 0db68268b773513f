"""What changed in a file, as people read it."""

from dataclasses import dataclass
from difflib import SequenceMatcher

LONGEST_DIFF = 40_000

_CONTEXT = 3
_MOST_COMPARISONS = 4_000_000
"""Aligning lines is quadratic. Past this, the changed middle of a file shows as replaced."""


@dataclass(frozen=True)
class Diff:
    text: str = ""
    """Unified hunks. Empty for a binary file."""
    added: int = 0
    removed: int = 0


def diff(before: bytes, after: bytes) -> Diff:
    if b"\0" in before or b"\0" in after:
        return Diff()
    old, new = ([line.decode(errors="replace") for line in b.splitlines()] for b in (before, after))
    head = max(0, _shared(old, new) - _CONTEXT)
    tail = max(0, _shared(old[head:][::-1], new[head:][::-1]) - 2 * _CONTEXT)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]

    hunks = [[("replace", 0, len(old), 0, len(new))]]
    if len(old) * len(new) <= _MOST_COMPARISONS:
        hunks = list(SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT))
    lines = []
    for hunk in hunks:
        lines.append(f"@@ -{head + hunk[0][1] + 1} +{head + hunk[0][3] + 1} @@")
        for kind, old_start, old_end, new_start, new_end in hunk:
            lines += [(" " if kind == "equal" else "-") + line for line in old[old_start:old_end]]
            lines += ["+" + line for line in new[new_start:new_end] if kind != "equal"]

    text = "\n".join(lines)
    if len(text) > LONGEST_DIFF:
        kept = text[:LONGEST_DIFF].rpartition("\n")[0]
        text = f"{kept}\n\\ Cut: {len(lines) - len(kept.splitlines()):,} more lines"
    return Diff(text, *(sum(line[0] == mark for line in lines) for mark in "+-"))


def _shared(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))
