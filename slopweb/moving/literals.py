"""Replaces text in a script's string literals with expressions."""

from collections.abc import Callable

import regex

Expression = Callable[[regex.Match[str]], str | None]
"""Returns what stands for a match, as the inside of a template literal. None leaves it."""

_HOLE = r"\$\{(?:[^{}`]|`[^`]*+`|\{[^{}]*+\})*+\}"
_TOKEN = regex.compile(
    rf"""(?P<comment>(?<!:)//[^\n]*+|(?<![\w/])/\*(?s:.*?)(?:\*/|\Z))
    | "(?:[^"\\\n]|\\.)*+" | (?<!\w)'(?:[^'\\\n]|\\.)*+'
    | `(?:[^`\\$]|\\(?s:.)|{_HOLE}|\$)*+`""",
    regex.VERBOSE,
)
_ONE_HOLE = regex.compile(_HOLE)
_ATTRIBUTE = regex.compile(r"(?<!const)(?<!let)(?<!var)(?<![,;{(])\s[\w:-]+=\Z")


def replaced(script: str, pattern: regex.Pattern[str], expression: Expression, *, jsx: bool) -> str:
    def filled(text: str) -> str:
        return pattern.sub(lambda found: expression(found) or found[0], text)

    def in_hole(hole: regex.Match[str]) -> str:
        return f"${{{replaced(hole[0][2:-1], pattern, expression, jsx=jsx)}}}"

    def literal(token: regex.Match[str]) -> str:
        quote, inside = token[0][0], token[0][1:-1]
        if token["comment"] or filled(inside) == inside:
            return token[0]
        if quote == "`":
            inside = _ONE_HOLE.sub(in_hole, inside)
        else:
            inside = inside.replace("`", r"\`").replace("${", r"\${")
        code = as_code(filled(inside))
        before = script[max(0, token.start() - 80) : token.start()]
        return f"{{{code}}}" if jsx and _ATTRIBUTE.search(before) else code

    return _TOKEN.sub(literal, script) if pattern.search(script) else script


def as_code(template: str) -> str:
    """Returns the expression for the inside of a template literal."""
    return template[2:-1] if _ONE_HOLE.fullmatch(template) else f"`{template}`"


def without_comments(script: str) -> str:
    return _TOKEN.sub(lambda token: "" if token["comment"] else token[0], script)
