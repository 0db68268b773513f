"""Trajectory streams: a parent-linked log of events, each with a payload of one key."""

import base64
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from slopweb.exchange import loose
from slopweb.exchange.haul import Haul
from slopweb.exchange.lovable import replies, tools
from slopweb.exchange.scribe import Scribe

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


def read(rows: Sequence[dict[str, Any]], haul: Haul) -> None:
    events, scribe = _in_order(_distinct(rows)), Scribe(haul)
    outcomes = {loose.text(e.body, "toolCall"): e for e in events if e.kind in _OUTCOMES}
    for event, next_output in zip(events, _next_outputs(events), strict=True):
        said = loose.text(event.body, "content", "text", "thinking")
        if event.kind == "userMessage":
            scribe.prompt(said, event.at)
            continue
        scribe.at(event.at)
        if event.kind == "agentOutputThinking":
            took = None if event.at is None or next_output is None else next_output - event.at
            scribe.think(said, loose.milliseconds(took), event.id)
        elif event.kind in _TEXTS:
            replies.write(scribe, said)
        elif event.kind == "agentOutputToolCall":
            _call(scribe, event.body, outcomes.get(event.id))
        elif event.kind == "agentOutputStart":
            scribe.model = loose.text(loose.table(event.body.get("model")), "modelName")[:100]
        elif not event.kind.startswith(_BOOKKEEPING):
            haul.skipped["events that are not chat, such as commits and reverts"] += 1
    prompts = Counter(event.parent for event in events if event.kind == "userMessage")
    if any(parent and many > 1 for parent, many in prompts.items()):
        haul.remarks.append("The chat forks. Its branches follow one another, the oldest first.")
    haul.branches = [scribe.finish()]


def _distinct(rows: Sequence[dict[str, Any]]) -> dict[str, _Event]:
    """By id. Where a fork has copied an event, the original stands for both."""
    ids = [loose.text(row, "id") or f"#{place}" for place, row in enumerate(rows)]
    known = set(ids)
    copied = ((own, loose.text(row, "copiedFrom")) for own, row in zip(ids, rows, strict=True))
    originals = {own: original for own, original in copied if original in known and original != own}
    events = {}
    for own, row in zip(ids, rows, strict=True):
        kinds = [kind for kind, body in row["payload"].items() if isinstance(body, dict)]
        kind = max(kinds, key=lambda k: k.startswith(("userMessage", *_BOOKKEEPING)), default="")
        if own not in originals:
            parent = loose.text(row, "parent")
            at, body = loose.moment(row.get("timestamp")), row["payload"].get(kind, {})
            events[own] = _Event(own, originals.get(parent, parent), at, kind, body)
    return events


def _in_order(events: dict[str, _Event]) -> list[_Event]:
    """Each after its parent. Forks, and the stretches between gaps, follow one another by time."""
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
    """For each event, the time of the next output event of the same turn."""
    times, upcoming = list[int | None](), None
    for event in reversed(events):
        times.append(upcoming)
        if event.kind.startswith("agentOutput") or event.kind == "userMessage":
            upcoming = None if event.kind == "userMessage" else event.at
    return times[::-1]


def _call(scribe: Scribe, call: dict[str, Any], outcome: _Event | None) -> None:
    name = loose.text(call, "toolId", "toolName")
    params = loose.text(call, "params") or json.dumps(loose.table(call.get("params")))
    arguments, ending = tools.arguments_of(params, escaped=False), outcome.body if outcome else {}
    if tools.plain_name(name) == "message_user":
        replies.write(scribe, loose.text(arguments, "message", "summary"))
    elif error := ending.get("hardError", ending.get("softError")):
        cause = loose.text(loose.table(error), "message", "content") or str(error)
        tools.use(scribe, name, arguments, ok=False, result=cause)
    elif outcome and outcome.kind == "toolRejection":
        tools.use(scribe, name, arguments, ok=False, result="It was rejected.")
    else:
        output = loose.table(ending.get("output"))
        own_path = loose.text(arguments, "file_path", "path")
        diffs = loose.tables(output.get("diffs"))
        hunks = {loose.text(one, "filePath") or own_path: _hunks(one) for one in diffs}
        result = loose.text(output, "content")
        tools.use(scribe, name, arguments, result=result, hunks=hunks.pop(own_path, ""))
        for path, its_hunks in hunks.items():
            tools.use(scribe, "apply_patch", {"file_path": path}, hunks=its_hunks)


def _hunks(file_diff: dict[str, Any]) -> str:
    try:
        encoded = loose.text(loose.table(file_diff.get("content")), "inlineData")
        hunks = loose.tables(json.loads(base64.b64decode(encoded)))
    except (ValueError, RecursionError):
        return ""
    lines = []
    for hunk in hunks:
        lines.append(f"@@ -{hunk.get('oldStart', 1)} +{hunk.get('newStart', 1)} @@")
        for line in loose.tables(hunk.get("lines")):
            mark = _MARKS.get(loose.text(line, "type"), " ")
            lines.append(mark + loose.text(line, "content").rstrip("\n"))
    return "\n".join(lines)
