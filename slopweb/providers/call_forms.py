"""Reads tool calls in the forms that model families write them in, from a reply's text.

A server should turn these into calls, but its parser may be off, or miss one. Nothing is evaluated.
"""

import ast
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import regex

from slopweb.providers.payloads import Json, dig, parse


class Text(str):
    """An argument that was written without a type. The tool's schema says what it is."""


Calls = list[tuple[str, Json]]
"""The name and the arguments of each call."""
_Read = tuple[Calls, int] | None
"""The calls and where they end, or None if they are unfinished or malformed."""


class Found(NamedTuple):
    start: int
    end: int
    calls: Calls
    """The calls, or none if one begins here and is unreadable.

    `end` is then that of its opening.
    """
    name: str = ""


_MOST_TRIES = 100
"""The most attempts to read a call. Each can scan the whole text, so this bounds the time."""

_NAME = r"(?P<name>[\w.-]{1,64})"
_DSML = r"(?:[\uff5c|]DSML[\uff5c|] ?)?"
_BAR = r"[\uff5c|]"
_WRAPPER = (
    rf"</?{_DSML}(?:seed:|minimax:)?(?:tool_calls?|function_calls|calls)>"
    rf"|<{_BAR}?/?tool[_▁]calls?(?:[_▁](?:section|begin|start|end)){{0,2}}{_BAR}?>"
    r"|<\|(?:python_(?:tag|start|end)|call|eom_id|eot_id)\|>|<(?:start|end)_function_call>"
    r"|\[TOOL_CALLS\]|functools"
)
_OPENING = regex.compile(rf"(?:(?:{_WRAPPER})\s{{0,20}}){{1,4}}\Z")
_CLOSING = regex.compile(rf"(?:\s*+(?=</|<[^>]*(?:end|call\||_id))(?:{_WRAPPER}))*")
_DESCRIBES = regex.compile(r',\s*"description"')
"""What follows the name in a tool's definition, which is no call."""
_JSON = json.JSONDecoder(strict=False)
_SPACE = regex.compile(r"\s*+")


def find(text: str, tools: Collection[str]) -> Iterator[Found]:
    """Yields every written call in order, with the tokens that wrap it."""
    at = 0
    heads = [(form.search(text), form, read) for form, read in _FORMS]
    for _ in range(_MOST_TRIES):
        heads = [
            (head if head.start() >= at else form.search(text, at), form, read)
            for head, form, read in heads
            if head
        ]
        starts = [(head.start(), n, head, read) for n, (head, _, read) in enumerate(heads) if head]
        if not starts:
            return
        start, _, head, read = min(starts)
        opening = _OPENING.search(text, max(at, start - 200), start)
        # Bare JSON and Python are calls only if they name a tool. Anything could look like them.
        is_marked = bool(opening) or read not in (_named_objects, _python)
        calls, at = read(text, head) or ([], head.end())
        name = calls[0][0] if calls else head.groupdict().get("name") or ""
        if calls:
            at = _end(_CLOSING, text, at)
        if is_marked or (name in tools and not _DESCRIBES.match(text, head.end())):
            yield Found(opening.start() if opening else start, at, calls, name)


def _end(pattern: regex.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _json_at(text: str, at: int) -> tuple[Any, int]:
    try:
        return _JSON.raw_decode(text, _end(_SPACE, text, at))
    except (ValueError, RecursionError):
        return None, at


def _tagged(parameter: str, closer: str) -> Callable[[str, regex.Match[str]], _Read]:
    """Makes the reader of a form that has a pair of tags around each argument."""
    next_one = regex.compile(rf"\s*+{parameter}", regex.DOTALL)
    call_end = regex.compile(rf"\s*+(?:{closer}|(?=</tool_call>))")

    def read(text: str, head: regex.Match[str]) -> _Read:
        arguments, at = _json_at(text, head.end())  # Llama 3.1 has JSON in Qwen's tags.
        arguments = arguments if isinstance(arguments, dict) else {}
        while found := next_one.match(text, at):
            # Qwen puts each value on lines of its own.
            value = regex.sub(
                r"\A\r?\n(.*?)(?:\r?\n)?\Z", r"\1", found["value"], flags=regex.DOTALL
            )
            arguments[found["key"]], at = Text(value), found.end()
        end = call_end.match(text, at)
        return ([(head["name"], arguments)], end.end()) if end else None

    return read


def _json_arguments(text: str, head: regex.Match[str]) -> _Read:
    arguments, at = _json_at(text, head.end())
    if not isinstance(arguments, dict):
        return None
    return [(head["name"], arguments)], _fence_end(text, at) if "```" in head[0] else at


def _named_objects(text: str, head: regex.Match[str]) -> _Read:
    value, at = _json_at(text, head.start())
    calls = []
    for one in value if isinstance(value, list) else [value]:
        call = dig(one, "function") if isinstance(dig(one, "function"), dict) else one
        name, arguments = dig(call, "name"), dig(call, "arguments")
        arguments = dig(call, "parameters") if arguments is None else arguments
        arguments = parse(arguments) if isinstance(arguments, str) else arguments
        if not (isinstance(name, str) and isinstance(arguments, dict)):
            return None
        calls.append((name, arguments))
    return calls, at


_PYTHON_TOKEN = regex.compile(
    r"""(?P<quote>'''|\"\"\"|'|")(?:\\.|(?!(?P=quote))[^\\])*+(?:(?P=quote)|\\?\Z)|[\[\](){}]""",
    regex.DOTALL,
)


def _python(text: str, head: regex.Match[str]) -> _Read:
    """Reads `[f(a="b"), g()]`."""
    depth = 0
    for token in _PYTHON_TOKEN.finditer(text, head.start()):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            calls = _python_calls(text[head.start() : token.end()])
            return (calls, token.end()) if calls else None
    return None


def _tool_code(text: str, head: regex.Match[str]) -> _Read:
    end = text.find("\n```", head.end())
    calls = _python_calls(text[head.end() : end]) if end >= 0 else []
    return (calls, _fence_end(text, end)) if calls else None


def _python_calls(source: str) -> Calls:
    calls = []
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        values = [getattr(statement, "value", None) for statement in ast.parse(source).body]
        for node in (one for value in values for one in getattr(value, "elts", [value])):
            match node:
                case ast.Call(func=ast.Name(id="print"), args=[inner]):
                    node = inner
            if not isinstance(node, ast.Call) or node.args:
                return []
            arguments = {str(one.arg): ast.literal_eval(one.value) for one in node.keywords}
            calls.append(
                (ast.unparse(node.func).rpartition(".")[2], json.loads(json.dumps(arguments)))
            )
        return calls
    return []


_GEMMA_TOKEN = regex.compile(
    r"""(<\|"\|>|<escape>)(?P<text>.*?)\1|(?P<key>\w++)(?=:)|\w++|.""", regex.DOTALL
)


def _gemma(text: str, head: regex.Match[str]) -> _Read:
    """Reads JSON that has bare keys, and tokens for quotation marks."""
    pieces, depth = [], 0
    for token in _GEMMA_TOKEN.finditer(text, head.end()):
        is_string = token["text"] is not None or token["key"]
        pieces.append(json.dumps(token["key"] or token["text"]) if is_string else token[0])
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0 or token[0] == "<":
            arguments = parse("".join(pieces))
            return ([(head["name"], arguments)], token.end()) if arguments is not None else None
    return None


def _fence_end(text: str, at: int) -> int:
    return _end(regex.compile(r"\s*+```"), text, at)


_VALUE = "(?P<value>.*?)"
_HEADS: dict[str, Callable[[str, regex.Match[str]], _Read]] = {
    # Qwen3-Coder, Seed, Nemotron, Llama 3.1
    rf"<function={_NAME}>": _tagged(
        rf"<parameter=(?P<key>[\w-]+)>{_VALUE}(?:</parameter>|(?=\n<parameter=|\n</function>))",
        "</function>",
    ),
    # DeepSeek from 3.2, MiniMax
    rf'<{_DSML}invoke name="{_NAME}">': _tagged(
        rf'<{_DSML}parameter name="(?P<key>[\w-]+)"[^>]*>{_VALUE}</{_DSML}parameter>',
        rf"</{_DSML}invoke>",
    ),
    # GLM
    rf"<tool_call>{_NAME}(?=\s*+(?:<arg_key>|</tool_call>))": _tagged(
        rf"<arg_key>(?P<key>[\w-]+)</arg_key>\s*+<arg_value>{_VALUE}</arg_value>", "</tool_call>"
    ),
    # Mistral, DeepSeek up to 3.1, Kimi, gpt-oss
    rf"\[TOOL_CALLS\]{_NAME}(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?(?=\s*+\{{)": _json_arguments,
    rf"<{_BAR}tool▁call▁begin{_BAR}>(?:function<{_BAR}tool▁sep{_BAR}>)?{_NAME}"
    rf"(?:<{_BAR}tool▁sep{_BAR}>|\s*+```json)": _json_arguments,
    rf"<\|tool_call_begin\|>\s*+(?:functions\.)?{_NAME}:\d+\s*+<\|tool_call_argument_begin\|>": (
        _json_arguments
    ),
    rf"(?:<\|start\|>assistant)?<\|channel\|>\w+ to=functions\.{_NAME}[^{{]{{0,40}}<\|message\|>": (
        _json_arguments
    ),
    # Hermes and Qwen 2.5, Llama 3, Granite, Phi, Mistral's older models
    r'(?:\[\s{0,20})?\{\s{0,20}(?:"type": ?"function",\s{0,20}(?:"function": ?\{\s{0,20})?)?'
    rf'"name": ?"{_NAME}"': _named_objects,
    r'(?<=<tool_call>)\s{0,20}(?=\{(?!\s*"name"))': _named_objects,
    # Llama 3.2 and 4, LFM2; Gemma 3; Gemma 4 and FunctionGemma
    rf"\[{_NAME}\((?=\)|\w+=)": _python,
    r"```tool_code[ \t]*\n": _tool_code,
    rf"(?:<\|tool_call>|<start_function_call>)call:{_NAME}(?=\{{)": _gemma,
}
_FORMS = [(regex.compile(head), read) for head, read in _HEADS.items()]
