"""Applies a model's edit to a file. It tolerates wrong white space, and no other mismatch."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import accumulate, takewhile

from slopweb.agent.outcomes import ToolError

_NEAREST_LINES = 30
_LONGEST_LINE = 200


def edited(path: str, text: str, old: str, new: str) -> str:
    """Replaces the one occurrence of `old`, in the file's own line ends and indentation."""
    line_end = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    if found := _Lines(text, lambda line: line.removesuffix("\r")).find(path, old):
        start, end = found
        return text[:start] + new.replace("\n", line_end) + text[end:]

    # White space at an end of `old` is taken for the edge of a line, so no match cuts into a word.
    edges = old[0].isspace(), old[-1].isspace()
    lines = _without_blank_ends(old).split("\n")
    for trim in (str.rstrip, str.strip):
        passage = "\n".join(map(trim, lines))
        if passage and (found := _Lines(text, trim).find(path, passage, edges)):
            start, end, new = _fitted(text, *found, old, new)
            return text[:start] + new.replace("\n", line_end) + text[end:]
    raise ToolError(f"old_text is not in {path}. {_nearest(text, old)}")


class _Lines:
    """A text with each line trimmed, which maps its positions back to the original text."""

    def __init__(self, text: str, trim: Callable[[str], str]) -> None:
        lines = text.split("\n")
        kept = list(map(trim, lines))
        self._trimmed = "\n".join(kept)
        self._starts = [0, *accumulate(len(line) + 1 for line in kept)]
        starts = [0, *accumulate(len(line) + 1 for line in lines)]
        self._origins = [
            at + line.find(k) for at, line, k in zip(starts, lines, kept, strict=False)
        ]

    def find(
        self, path: str, passage: str, edges: tuple[bool, bool] = (False, False)
    ) -> tuple[int, int] | None:
        """Returns where the passage's only occurrence starts and ends, or None.

        `edges` says whether the passage must begin a line, and whether it must end one.
        """
        padded, wanted = f"\n{self._trimmed}\n", "\n" * edges[0] + passage + "\n" * edges[1]
        # The padding is only there to stand for an edge.
        start, end = int(not edges[0]), len(padded) - (not edges[1])
        first = padded.find(wanted, start, end)
        if first < 0:
            return None
        if (second := padded.find(wanted, first + 1, end)) >= 0:
            lines = (str(bisect_right(self._starts, at - start)) for at in (first, second))
            raise ToolError(
                f"old_text occurs more than once in {path}, first on lines {' and '.join(lines)}. "
                "Add the lines around the one that you mean."
            )
        return self._origin(first - start), self._origin(first - start + len(passage))

    def _origin(self, at: int) -> int:
        line = bisect_right(self._starts, at) - 1
        return self._origins[line] + at - self._starts[line]


def _fitted(text: str, start: int, end: int, old: str, new: str) -> tuple[int, int, str]:
    """Returns the span to replace, and `new` trimmed and indented to fit it.

    The match is of `old` without its outer white space, so `new` is trimmed in the same way.
    """
    line_start = text.rfind("\n", 0, start) + 1
    line_end = text.find("\n", end) + 1 or len(text)
    starts_line = not text[line_start:start].strip()
    if not new.strip():
        whole_lines = starts_line and not text[end:line_end].strip()
        return (line_start, line_end, "") if whole_lines else (start, end, "")

    if not text[end:line_end].strip():
        end += len(text[end:line_end].rstrip("\r\n"))
    actual = [line for line in text[line_start:end].split("\n") if line.strip()]
    written = [line for line in old.split("\n") if line.strip()]
    fitted = _reindented(_without_blank_ends(new), written, actual)
    return (line_start, end, fitted) if starts_line else (start, end, fitted.lstrip())


def _reindented(new: str, written: list[str], actual: list[str]) -> str:
    """Returns `new` with the file's indentation in place of the model's.

    `written` are the old lines as the model had them, and `actual` as the file has them.
    """
    lines, last = new.split("\n"), len(written) - 1
    filled = [at for at, line in enumerate(lines) if line.strip()]
    pairs = zip(reversed(filled), reversed(written[1:]), strict=False)
    same_end = sum(1 for _ in takewhile(lambda pair: lines[pair[0]] == pair[1], pairs))
    # Models often drop only the first line's indentation, so the later lines have the last word.
    indents = {_indent(w): _indent(a) for w, a in zip(written, actual, strict=True)}

    for place, at in enumerate(filled):
        from_end, indent = len(filled) - 1 - place, _indent(lines[at])
        counterpart = last - from_end if from_end < same_end else min(place, last - same_end)
        if indent == _indent(written[counterpart]):
            lines[at] = _indent(actual[counterpart]) + lines[at].lstrip()
        elif known := [indent[:n] for n in range(len(indent) + 1) if indent[:n] in indents]:
            lines[at] = indents[known[-1]] + lines[at][len(known[-1]) :]
    return "\n".join(lines)


def _without_blank_ends(text: str) -> str:
    """Removes blank lines at both ends. Unlike `strip`, it keeps the first line's indentation."""
    return re.sub(r"\A(?:[ \t]*\n)+", "", text.rstrip())


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _nearest(text: str, old: str) -> str:
    """Quotes the lines most like `old`. Each of its lines votes for where the passage begins."""
    lines = [line.rstrip()[:_LONGEST_LINE] for line in text.split("\n")]
    wanted = [line.strip()[:_LONGEST_LINE] for line in old.strip().split("\n")[:_NEAREST_LINES]]
    places = defaultdict(list)
    for number, line in enumerate(lines):
        places[line.strip()].append(number)
    longest = max(wanted, key=len)
    alike = {longest: _most_alike(longest, places)}

    votes = Counter[int]()
    for offset, line in enumerate(wanted):
        if similar := alike.get(line, line):
            for number in places.get(similar, ()):
                votes[number - offset] += len(similar)
    if not votes:
        return "Nothing there is like it. Read the file again."
    first = max(0, votes.most_common(1)[0][0] - 2)
    shown = lines[first : first + len(wanted) + 4]
    where = f"lines {first + 1} to {first + len(shown)}"
    return f"Copy it from the file. Nearest are {where}:\n" + "\n".join(shown)


def _most_alike(wanted: str, lines: Iterable[str]) -> str:
    """Returns the line with most of `wanted`'s words, if one has half.

    Extra words do not matter.
    """
    words = set(re.findall(r"\w+", wanted))

    def share(line: str) -> float:
        found = words.intersection(re.findall(r"\w+", line))
        return len("".join(found)) / max(1, len("".join(words)))

    best = max(lines, key=lambda line: (line == wanted, share(line)))
    return best if share(best) >= 0.5 else ""
