"""Detects a placeholder comment, such as "... rest unchanged", that would overwrite real code."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from slopweb.agent.outcomes import ToolError

_LONGEST_LINE = 200
_FEWEST_DROPPED = 5

_DOTS = r"(?:\.{3}|…)"
_CODE = r"(?:code|file|component|function|content|implementation|logic|import|style|jsx|markup)s?"
_LEFT = r"(?:the |keep )?(?:rest|remainder|remaining|existing|previous|other)"
_SAME = r"(?:unchanged|(?:remains? |stays? )?the same|(?:same )?as (?:before|above)|omitted|here)"
_ASIDE = r"\W*(?:\(.*\)\W*)?$"

_ELISIONS = re.compile(
    "|".join(
        [
            rf"^\W{{0,3}}{_DOTS}\W{{0,3}}{_LEFT} \w",  # ... existing code
            rf"^\W{{0,3}}{_DOTS}\W{{1,3}}{_LEFT}\W*$",  # ... rest
            rf"^\W{{0,3}}{_DOTS}\W{{0,3}}(?:\w+ ){{0,4}}{_SAME}{_ASIDE}",  # ... same as before
            rf"^\W*{_LEFT} (?:\w+ ){{0,3}}{_CODE}(?: \w+)? {_SAME}{_ASIDE}",  # other imports here
            rf"^\W*(?:keep existing|rest of(?: the| your)?) {_CODE}{_ASIDE}",  # rest of the file
            r"^\W*(?:the )?rest (?:is )?unchanged|omitted for brevity",
        ]
    ),
    re.IGNORECASE,
)
_ONLY_DOTS = re.compile(rf"\W{{0,3}}{_DOTS}\W*")
_COMMENT = re.compile(rf"(?:(?:^|[\s{{])(?://|/\*|<!--)|^\s*#|^\s*(?=[(\[]?{_DOTS} ))\s*(.*)")
_OF_THE_REST = re.compile(rf"\b(?:{_LEFT}|{_SAME})\b|{_DOTS}", re.IGNORECASE)
_JSX_COMMENT = re.compile(r"(\{/\*[^*\n]{0,200}\*/\})[ \t]*\r?\n?")
_STATEMENT = re.compile(r"(?!</)[\w<{.#@]")
_WHOLE_LINE_COMMENT = re.compile(r"//.*|\{? ?/\*(?:(?!\*/).)*(?:\*/ ?\}?)?|\*/\}?|<!--.*")


def refuse_elision(new: str, replaced: str, file: str) -> None:
    """Raises `ToolError` if `new` has a comment that stands for omitted code.

    Comments that `file` already has are allowed. Bare dots count only if the text has shrunk.
    """
    had = {line.strip() for line in file.splitlines()}
    for line in map(str.strip, new.splitlines()):
        comment = None if line in had else _COMMENT.search(line[:_LONGEST_LINE])
        if comment is None:
            continue
        if _ELISIONS.search(comment[1]) or (
            len(new) < len(replaced) and _ONLY_DOTS.fullmatch(comment[1])
        ):
            raise _refusal(line)
    if stand_in := _comment_in_place_of_code(new, replaced, file):
        raise _refusal(stand_in)


def _comment_in_place_of_code(new: str, replaced: str, file: str) -> str | None:
    """Returns a new comment that has no new code under it, if most of the file is dropped.

    This needs no phrase, so it works in any language. A real comment describes what follows it.
    Only where new code does follow is the comment judged by its words.
    """
    lines, had = _lines(new), set(_lines(file))
    size = sum(map(_is_code, _lines(file)))
    dropped = sum(map(_is_code, _lines(replaced))) - sum(map(_is_code, lines))
    if dropped < _FEWEST_DROPPED or dropped <= size / 2:
        return None
    # A file can begin with a comment about all of it.
    start = (
        next((at for at, line in enumerate(lines) if _is_code(line)), 0) if replaced == file else 0
    )
    for comment, following in _comments(lines[start:]):
        has_new_code = following not in had and _STATEMENT.match(following)
        if comment not in had and (not has_new_code or _OF_THE_REST.search(comment)):
            return comment
    return None


def _comments(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Yields the first line of each run of comments, and the line that follows the run."""
    for is_comment, group in groupby(pairwise([*lines, ""]), lambda pair: _is_comment(pair[0])):
        if is_comment:
            pairs = list(group)
            yield pairs[0][0], pairs[-1][1]


def _lines(text: str) -> list[str]:
    """Returns a text's stripped lines, with each JSX comment on one of its own."""
    return [line.strip() for line in _JSX_COMMENT.sub(r"\n\1\n", text).splitlines()]


def _is_comment(line: str) -> bool:
    return bool(_WHOLE_LINE_COMMENT.fullmatch(line.strip()[:_LONGEST_LINE]))


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not _is_comment(line)


def _refusal(comment: str) -> ToolError:
    return ToolError(
        f"Nothing was written: {comment[:_LONGEST_LINE]!r} stands for code that is left out. "
        "Write it in full, or change just the passage with edit_file. If the code is meant to go, "
        "leave the comment out too."
    )
