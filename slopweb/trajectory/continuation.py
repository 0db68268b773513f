"""Joins a reply that was cut off at its length limit to the reply that goes on with it.

The cut can fall inside a word, and providers trim the space at a reply's start. So the model is
asked to repeat its last words, and the halves are joined where they overlap.
"""

import re

_REPEATED_WORDS = 4
_LONGEST_REPEAT = 60
_LONGEST_OVERLAP = 400
_WORD_START = re.compile(r"(?<![A-Za-z0-9])\S")
_WORD = re.compile(r"\w+")
_BLOCK_START = re.compile(r"(?:[-*+>]|#+|\d+\.) |```|\|")
_NO_SPACE_BEFORE = re.compile(r"[.,;:!?)\]}%’\u3000-\u9fff\uff00-\uffef]")
_NO_SPACE_AFTER = "([{/-’"


def last_words(text: str) -> str:
    """Returns the end of a cut-off reply, which the model is asked to begin its next one with."""
    end = text[-_LONGEST_REPEAT:]
    starts = [word.start() for word in re.finditer(r"\S+", end)]
    return end[min(starts[-_REPEATED_WORDS:], default=0) :]


def continued(first: str, second: str, *, is_growing: bool = False) -> str:
    """Returns both halves as one text.

    While the second `is_growing`, its repeat may be unfinished.
    """
    second = second.removeprefix("...").removeprefix("…").lstrip()
    near_end = _WORD_START.finditer(first, max(0, len(first) - _LONGEST_OVERLAP))
    for start in (0, *(found.start() for found in near_end)):
        overlap = first[start:]
        if is_growing and overlap.startswith(second):
            return first
        if second.startswith(overlap) and _is_a_repeat(overlap, second):
            return first[:start] + second
    if _BLOCK_START.match(second):
        return f"{first}\n{second}"
    is_tight = not second or _NO_SPACE_BEFORE.match(second) or first[-1] in _NO_SPACE_AFTER
    return f"{first}{'' if is_tight else ' '}{second}"


def _is_a_repeat(overlap: str, second: str) -> bool:
    """Returns whether an overlap is a real repeat.

    A short overlap can be chance, as in "the" and "theme", unless it is a whole word.
    """
    word = _WORD.match(second)
    return len(overlap) >= 6 or (word is not None and word[0] == overlap)
