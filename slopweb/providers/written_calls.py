"""Turns the tool calls that a model wrote into its text into calls, unless it only quoted them."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from slopweb.providers import call_forms
from slopweb.providers.call_forms import Found
from slopweb.providers.items import OutputItem, Reply, ToolSpec
from slopweb.providers.payloads import Json, dig, parse, tool_call

Stance = Literal["meant", "doubtful", "quoted"]

# While thinking is told from the answer, a mark stands for each call, whose arguments are no prose.
_MARK = re.compile("\ufdd0(\\d+)\ufdd1")
_WHOLE_FENCE = re.compile(rf"```\w*\s+((?:{_MARK.pattern}\s*)+)```")
_FENCE = re.compile(r"^[ \t>]*(?:```|~~~)", re.MULTILINE)
_ANNOUNCES = re.compile(r"\b(I['’]ll|I will|I['’]m going|let me|let['’]s|here is the call)", re.I)
_INTRODUCES_EXAMPLE = re.compile(
    r"example|for instance|e\.g\.|such as|like (this|so)|looks? like|this (way|form)|syntax|format"
    r"|\b(would \w+|writes|emits)\b",
    re.IGNORECASE,
)
_GOES_ON_AS_A_CALL = re.compile(r"\s*(?:\Z|[<{}\[(),\"]|[\w.]+[=:(]|[\w.]+\Z)")
_BEGUN = re.compile(r"(?m)^[ \t]*(?:<[^\s>]{0,40}|<[^\s>]*call[^\s>]*>\s*\S{0,40}|\[TOOL\S*)\Z")


def read_text(reply: Reply, tools: Sequence[ToolSpec]) -> Reply:
    """Returns the reply with thinking and calls taken out of its text. Each `raw` stays whole."""
    by_name = {tool.name: tool for tool in tools}
    message = next((item for item in reversed(reply.items) if item.text), None)
    if reply.tools or not tools:
        return reply.with_inline_thinking()
    found = list(call_forms.find(message.text, by_name)) if message else []
    if message and found and not _MARK.search(message.text):
        read = _with_calls(reply, message, found, by_name)
    else:
        read = reply.with_inline_thinking()
    if not (read.text or read.tools or read.cut_off or read.unrun_call):
        in_thought = any(call_forms.find(read.thinking_text, by_name))
        return replace(read, unrun_call="unreadable" if in_thought else None)
    return read


def before_any_call(answer: str, tools: Collection[str]) -> str:
    """Returns what to show of an answer that is streaming, and may be turning into a call."""
    for one in call_forms.find(answer, tools):
        if _stance(answer[: one.start], "") == "meant":
            return answer[: one.start].rstrip()
    begun = _BEGUN.search(answer, max(0, len(answer) - 100))
    return answer[: begun.start()].rstrip() if begun else answer


def _with_calls(
    reply: Reply, message: OutputItem, found: list[Found], tools: dict[str, ToolSpec]
) -> Reply:
    written = [message.text[one.start : one.end] for one in found]

    def restored(text: str) -> str:
        return _MARK.sub(lambda mark: written[int(mark[1])], text)

    marked, place = message.text, reply.items.index(message)
    for number, one in reversed(list(enumerate(found))):
        marked = f"{marked[: one.start]}\ufdd0{number}\ufdd1{marked[one.end :]}"
    items = [replace(item, text=marked) if item is message else item for item in reply.items]
    reply = replace(reply, items=items).with_inline_thinking()
    items, answer = list(reply.items), reply.items[place].text
    if fenced := _WHOLE_FENCE.fullmatch(answer):
        answer = fenced[1]

    calls: list[OutputItem] = []
    for mark, stance in _stances(answer, found):
        number = int(mark[1])
        if stance == "doubtful":
            reply = replace(reply, unrun_call="doubtful")
        elif stance == "meant" and found[number].calls:
            calls += _items(found[number], written[number], tools)
            written[number] = ""
        elif stance == "meant":
            answer, rest = answer[: mark.start()], restored(answer[mark.start() :])
            # As a call whose arguments are no JSON, it gets an error result beside the others.
            broken = OutputItem(
                type="tool_call", raw={}, call=tool_call("", found[number].name, rest)
            )
            if reply.cut_off or calls:
                calls.append(broken.cut_short() if reply.cut_off else broken)
            else:
                reply = replace(reply, unrun_call="unreadable")
            break
    if calls or reply.unrun_call or not fenced:
        items[place] = replace(items[place], text=answer)
    shown = items[place]
    items[place] = replace(
        shown, text=restored(shown.text).strip(), thinking_text=restored(shown.thinking_text)
    )
    return replace(reply, items=[*items, *calls])


def _stances(answer: str, found: list[Found]) -> list[tuple[re.Match[str], Stance]]:
    """Judges whether the model meant each call in its answer.

    A call that is followed by words is in no doubt if the reply ends with another.
    """
    stances: list[tuple[re.Match[str], Stance]] = []
    for mark in _MARK.finditer(answer):
        before, after = _MARK.sub("\n", answer[: mark.start()]), answer[mark.end() :]
        if found[int(mark[1])].calls:
            stances.append((mark, _stance(before, _MARK.sub("", after))))
        elif _GOES_ON_AS_A_CALL.match(after):
            stances.append((mark, _stance(before, "")))
            if stances[-1][1] == "meant":
                break  # What follows a call that cannot be read is the rest of it.
    if stances and stances[-1][1] == "meant":
        return [(mark, "meant" if was == "doubtful" else was) for mark, was in stances]
    return stances


def _stance(before: str, after: str) -> Stance:
    """Judges by the words around a call whether the model meant to make it."""
    paragraph, line = before.rpartition("\n\n")[2], before.rpartition("\n")[2]
    is_fenced = len(_FENCE.findall(before)) % 2 == 1
    lead = (before.rpartition("```")[0] if is_fenced else before).rstrip()
    sentence = re.split(r"\n|[.!?] ", lead[-200:])[-1]
    is_announced, after = bool(_ANNOUNCES.search(sentence)), after.strip()
    if is_fenced:
        return "doubtful" if is_announced and after == "```" else "quoted"
    if _FENCE.sub("", paragraph).count("`") % 2 or line.startswith(("    ", "\t")):
        return "quoted"
    if sentence.endswith(":") and _INTRODUCES_EXAMPLE.search(sentence) and not is_announced:
        return "quoted"
    is_in_mid_sentence = bool(line.strip()) and not line.rstrip().endswith((".", "!", "。"))
    if after and (is_in_mid_sentence or after[0].islower() or after[0] in ",.;:)"):
        return "quoted"
    return "doubtful" if after or (is_in_mid_sentence and not is_announced) else "meant"


def _items(found: Found, written: str, tools: dict[str, ToolSpec]) -> Iterator[OutputItem]:
    for name, arguments in found.calls:
        typed = _typed(arguments, tools[name].parameters if name in tools else {})
        call = tool_call("", name, json.dumps(typed, ensure_ascii=False))
        yield OutputItem(type="tool_call", raw={}, call=call, written=written)


def _typed(arguments: Json, schema: Json) -> Json:
    """Parses untyped text arguments as JSON, where the tool takes something other than text."""

    def typed(name: str, value: object) -> object:
        kind = dig(schema, "properties", name, "type")
        if isinstance(value, call_forms.Text) and kind not in (None, "string"):
            return value if (parsed := parse(value)) is None else parsed
        return value

    return {name: typed(name, value) for name, value in arguments.items()}
