"""Writes a conversation as a history file."""

import json
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from slopweb.exchange.history import schema, toml
from slopweb.trajectory import events as e
from slopweb.trajectory.parts import CallPart, TextPart
from slopweb.trajectory.record import Place, Stamped, TurnRecord, VersionRecord
from slopweb.trajectory.reducer import reduce
from slopweb.trajectory.transcript import Entry
from slopweb.trajectory.turn import Turn

_HEADER = """\
# A conversation from slopweb. `slopweb import` reads it.
# `raw_items` are what the model gets back. Unlike the rest, they are not redacted.
"""
_CONTENTS_HEADER = """\
# Nor are `contents`, at the end: every file that the app has ever had, as Base64.
"""
_ATTACHMENTS_HEADER = """\
# `attachments` has the files that were attached to its prompts, whole, as Base64.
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

Numbers = dict[str | None, int]
"""Each turn's number in the file, by its id."""


@dataclass(frozen=True)
class Past:
    """What a project has besides the branch that is shown."""

    tree: Sequence[TurnRecord] = ()
    """The turns of all branches, oldest first, each with its place."""
    versions: Sequence[VersionRecord] = ()
    contents: Mapping[str, bytes] = field(default_factory=dict)
    """The files of the versions and the steps, by hash. Without them, no hash is written."""
    too_large: bool = False
    attachments: Mapping[tuple[str, str], bytes] = field(default_factory=dict)
    """The content of each attached file, by its hash and its name."""


def write(
    title: str,
    instructions: str,
    records: Sequence[TurnRecord],
    images: Mapping[tuple[str, str], bytes],
    past: Past | None = None,
) -> bytes:
    past = past or Past()
    places = [(turn, turn.place) for turn in past.tree if turn.place]
    numbers: Numbers = {place.id: number for number, (_, place) in enumerate(places, 1)}
    shown = {record.place.id for record in records if record.place}
    document = {
        "format": schema.FORMAT,
        "format_version": schema.VERSION,
        "title": title,
        "instructions": instructions or None,
        "too_large": past.too_large or None,
        "turns": [_place(one.place, numbers) | _turn(one, past.contents) for one in records],
        "other_turns": [
            _place(place, numbers)
            | {"parent": numbers.get(place.parent_id)}
            | _turn(turn, past.contents)
            for turn, place in places
            if place.id not in shown
        ],
        "versions": [_version(one, numbers, bool(past.contents)) for one in past.versions],
        "images": [
            {"hash": digest, "view": view, "content": content}
            for (digest, view), content in images.items()
        ],
        "attachments": [
            {"hash": digest, "name": name, "content": content}
            for (digest, name), content in past.attachments.items()
        ],
        "contents": [{"hash": digest, "content": one} for digest, one in past.contents.items()],
    }
    header = _HEADER + _CONTENTS_HEADER * bool(past.contents)
    header += _ATTACHMENTS_HEADER * bool(past.attachments)
    return "".join([header, *toml.lines(document)]).encode(errors="replace")


def _place(place: Place | None, numbers: Numbers) -> dict[str, Any]:
    if place is None or place.id not in numbers:
        return {}
    versions = {"first_version": place.first_version, "last_version": place.last_version}
    return {"number": numbers[place.id], **versions}


def _version(version: VersionRecord, numbers: Numbers, with_files: bool) -> dict[str, Any]:
    changes = sorted(version.changes.items()) if with_files else []
    return {
        "number": version.number,
        "kind": version.kind,
        "title": version.title,
        "at": _time(version.at_ms),
        "turn": numbers.get(version.turn_id),
        "after_turn": numbers.get(version.after_turn_id),
        "restores": version.restores,
        "deleted": [path for path, digest in changes if not digest],
        "files": {path: digest for path, digest in changes if digest} or None,
    }


def _turn(record: TurnRecord, contents: Container[str]) -> dict[str, Any]:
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
        "steps": list(_steps(events, contents)),
    }


def _steps(events: list[Stamped], contents: Container[str]) -> Iterator[dict[str, Any]]:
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
            step: dict[str, Any] = {"type": step_type, **_fields(event)}
            if isinstance(event.payload, e.ToolFinished) and (change := event.payload.change):
                hashes = {"old_content": change.before, "new_content": change.after}
                if all(one in contents for one in hashes.values() if one):
                    step["change"] |= hashes
            yield step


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
