"""Detects a placeholder comment, such as "... rest unchanged", that would overwrite real code."""

import re

from slopweb.agent.outcomes import ToolError

_LONGEST_LINE = 200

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
            raise ToolError(
                f"Nothing was written: {line[:_LONGEST_LINE]!r} stands for code that is left out. "
                "Write it in full, or change just the passage with edit_file."
            )
