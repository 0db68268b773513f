"""Trajectory streams: a parent-linked log of events, each with a payload of one key."""

import base64
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from slopweb.exchange import lenient
from slopweb.exchange.lovable import replies, tools
from slopweb.exchange.parsed import ParsedImport
from slopweb.exchange.turn_builder import TurnBuilder

_TEXTS = ("agentOutputContent", "agentOutputText")
_OUTCOMES = ("toolExecutionEnd", "toolRejection")
_BOOKKEEPING = ("agent", "iteration", "thread", "tool", "promptCompaction")
_MARKS = {"add": "+", "remove": "-"}


@dataclass(frozen=True)
class _Event:
    id: str
    parent: str
    at: int | None
    kind: str
    body: dict[str, Any]


def is_event(row: dict[str, Any]) -> bool:
    return isinstance(row.get("payload"), dict)


def read(rows: Sequence[dict[str, Any]], parsed: ParsedImport) -> None:
    events, builder = _in_order(_distinct(rows)), TurnBuilder(parsed)
    outcomes = {lenient.text(e.body, "toolCall"): e for e in events if e.kind in _OUTCOMES}
    for event, next_output in zip(events, _next_outputs(events), strict=True):
        said = lenient.text(event.body, "content", "text", "thinking")
        if event.kind == "userMessage":
            builder.prompt(said, event.at)
            continue
        builder.at(event.at)
        if event.kind == "agentOutputThinking":
            took = None if event.at is None or next_output is None else next_output - event.at
            builder.think(said, lenient.milliseconds(took), event.id)
        elif event.kind in _TEXTS:
            replies.write(builder, said)
        elif event.kind == "agentOutputToolCall":
            _call(builder, event.body, outcomes.get(event.id))
        elif event.kind == "agentOutputStart":
            builder.model = lenient.text(lenient.table(event.body.get("model")), "modelName")[:100]
        elif not event.kind.startswith(_BOOKKEEPING):
            parsed.skipped["events that are not chat, such as commits and reverts"] += 1
    prompts = Counter(event.parent for event in events if event.kind == "userMessage")
    if any(parent and many > 1 for parent, many in prompts.items()):
        parsed.remarks.append("The chat forks. Its branches follow one another, the oldest first.")
    parsed.branches = [builder.finish()]


def _distinct(rows: Sequence[dict[str, Any]]) -> dict[str, _Event]:
    """Returns the events by id. Where a fork has copied an event, the original stands for both."""
    ids = [lenient.text(row, "id") or f"#{place}" for place, row in enumerate(rows)]
    known = set(ids)
    copied = ((own, lenient.text(row, "copiedFrom")) for own, row in zip(ids, rows, strict=True))
    originals = {own: original for own, original in copied if original in known and original != own}
    events = {}
    for own, row in zip(ids, rows, strict=True):
        kinds = [kind for kind, body in row["payload"].items() if isinstance(body, dict)]
        kind = max(kinds, key=lambda k: k.startswith(("userMessage", *_BOOKKEEPING)), default="")
        if own not in originals:
            parent = lenient.text(row, "parent")
            at, body = lenient.moment(row.get("timestamp")), row["payload"].get(kind, {})
            events[own] = _Event(own, originals.get(parent, parent), at, kind, body)
    return events


def _in_order(events: dict[str, _Event]) -> list[_Event]:
    """Sorts events so that each follows its parent.

    Forks, and stretches between gaps, go by time.
    """
    by_time = sorted(events.values(), key=lambda event: event.at or 0)
    children = defaultdict(list)
    for event in by_time:
        children[event.parent].append(event)
    roots = [event for event in by_time if event.parent not in events]
    # The rest come last, in case some are their own ancestors.
    ordered, waiting = dict[str, _Event](), [*roots, *by_time][::-1]
    while waiting:
        if (event := waiting.pop()).id not in ordered:
            ordered[event.id] = event
            waiting += reversed(children[event.id])
    return list(ordered.values())


def _next_outputs(events: list[_Event]) -> list[int | None]:
    """Returns, for each event, the time of the next output event of the same turn."""
    times, upcoming = list[int | None](), None
    for event in reversed(events):
        times.append(upcoming)
        if event.kind.startswith("agentOutput") or event.kind == "userMessage":
            upcoming = None if event.kind == "userMessage" else event.at
    return times[::-1]


def _call(builder: TurnBuilder, call: dict[str, Any], outcome: _Event | None) -> None:
    name = lenient.text(call, "toolId", "toolName")
    params = lenient.text(call, "params") or json.dumps(lenient.table(call.get("params")))
    arguments, ending = tools.arguments_of(params, escaped=False), outcome.body if outcome else {}
    if tools.plain_name(name) == "message_user":
        replies.write(builder, lenient.text(arguments, "message", "summary"))
    elif error := ending.get("hardError", ending.get("softError")):
        cause = lenient.text(lenient.table(error), "message", "content") or str(error)
        tools.use(builder, name, arguments, ok=False, result=cause)
    elif outcome and outcome.kind == "toolRejection":
        tools.use(builder, name, arguments, ok=False, result="It was rejected.")
    else:
        output = lenient.table(ending.get("output"))
        own_path = lenient.text(arguments, "file_path", "path")
        diffs = lenient.tables(output.get("diffs"))
        hunks = {lenient.text(one, "filePath") or own_path: _hunks(one) for one in diffs}
        result = lenient.text(output, "content")
        tools.use(builder, name, arguments, result=result, hunks=hunks.pop(own_path, ""))
        for path, its_hunks in hunks.items():
            tools.use(builder, "apply_patch", {"file_path": path}, hunks=its_hunks)


def _hunks(file_diff: dict[str, Any]) -> str:
    try:
        encoded = lenient.text(lenient.table(file_diff.get("content")), "inlineData")
        hunks = lenient.tables(json.loads(base64.b64decode(encoded)))
    except (ValueError, RecursionError):
        return ""
    lines = []
    for hunk in hunks:
        lines.append(f"@@ -{hunk.get('oldStart', 1)} +{hunk.get('newStart', 1)} @@")
        for line in lenient.tables(hunk.get("lines")):
            mark = _MARKS.get(lenient.text(line, "type"), " ")
            lines.append(mark + lenient.text(line, "content").rstrip("\n"))
    return "\n".join(lines)
