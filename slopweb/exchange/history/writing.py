"""Writes a conversation as a history file."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Any

from slopweb.exchange.history import schema, toml
from slopweb.trajectory import events as e
from slopweb.trajectory.parts import CallPart, TextPart
from slopweb.trajectory.record import Stamped, TurnRecord
from slopweb.trajectory.reducer import reduce
from slopweb.trajectory.transcript import Entry
from slopweb.trajectory.turn import Turn

_HEADER = """\
# A conversation from slopweb. `slopweb import` reads it.
# `raw_items` are what the model gets back. Unlike the rest, they are not redacted.
"""
_TYPES = {event: name for name, event in schema.STEPS.items()}
_LOCAL: dict[str, Any] = {
    "kind": True,
    "author": True,
    "draft": True,
    "change": {"before", "after"},
}
"""Fields that mean nothing on another server, or that the file has in another form."""
_BLANK_ENTRY = asdict(Entry(type="note"))


def write(
    title: str,
    instructions: str,
    records: Sequence[TurnRecord],
    images: Mapping[tuple[str, str], bytes],
) -> bytes:
    document = {
        "format": schema.FORMAT,
        "format_version": schema.VERSION,
        "title": title,
        "instructions": instructions or None,
        "turns": list(map(_turn, records)),
        "images": [
            {"hash": digest, "view": view, "content": base64.b64encode(content).decode()}
            for (digest, view), content in images.items()
        ],
    }
    return "".join([_HEADER, *toml.lines(document)]).encode(errors="replace")


def _turn(record: TurnRecord) -> dict[str, Any]:
    events = record.events
    if not isinstance(events[-1].payload, e.TurnEnded):
        events = [*events, Stamped("end", events[-1].at_ms, e.TurnEnded(status="stopped"))]
    raw_items = (
        {
            name: value
            for name, value in asdict(entry).items()
            if name == "type" or value != _BLANK_ENTRY[name]
        }
        for entry in record.entries
    )
    return {
        **_fields(events[0]),
        "raw_items": toml.JsonLines(raw_items),
        "steps": list(_steps(events)),
    }


def _steps(events: list[Stamped]) -> Iterator[dict[str, Any]]:
    log = (
        e.Event(id=i, seq=n, turn_id="", at_ms=at, payload=p)
        for n, (i, at, p) in enumerate(events, 1)
    )
    parts = {part.id: part for part in reduce(Turn(id=""), log).parts}
    for place, event in enumerate(events):
        if isinstance(event.payload, e.CallStarted):
            call, said = parts[event.id], parts.get(f"{event.id}-text")
            assert isinstance(call, CallPart)
            yield _call(call, said.content if isinstance(said, TextPart) else "", events, place)
        elif step_type := _TYPES.get(type(event.payload)):
            yield {"type": step_type, **_fields(event)}


def _call(part: CallPart, said: str, events: list[Stamped], place: int) -> dict[str, Any]:
    """Returns the events from a call's start to its end, as one step."""
    call = schema.Call(
        index=part.call_index,
        model=part.model,
        purpose=part.purpose,
        duration_ms=part.duration_ms or 0,
        thinking_event=part.thinking_event,
        thinking=part.content,
        output=said,
    )
    while isinstance(
        next_one := events[place := place + 1].payload, e.ThinkingStarted | e.OutputStarted
    ):
        if isinstance(next_one, e.OutputStarted) and next_one.tool:
            call.tools += (next_one.tool,)
            call.begins_activity |= bool(next_one.traits and next_one.traits.is_activity)
    if isinstance(next_one, e.CallCompleted):
        call.provider, call.call_ms = (
            next_one.diagnostics.provider,
            next_one.diagnostics.duration_ms,
        )
        call.tools += tuple(tool for tool in next_one.tools if tool not in call.tools)
        call.begins_activity |= next_one.begins_activity
        call.cut_off, call.usage = next_one.cut_off, next_one.usage
    else:
        call.interrupted = True
    stamp = {"type": "call", "id": part.id, "at": _time(part.started_at_ms)}
    return stamp | call.model_dump(mode="json", exclude_defaults=True)


def _fields(event: Stamped) -> dict[str, Any]:
    fields = event.payload.model_dump(mode="json", exclude=_LOCAL, exclude_defaults=True)
    if "arguments" in fields:
        fields["arguments"] = json.dumps(fields["arguments"], ensure_ascii=False)
    return {"id": event.id, "at": _time(event.at_ms), **fields}


def _time(ms: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=ms)
