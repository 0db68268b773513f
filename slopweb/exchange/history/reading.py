"""Reads a conversation from a history file."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast, get_args

from pydantic import TypeAdapter, ValidationError

from slopweb.exchange import lenient
from slopweb.exchange.history import branches, schema, versions
from slopweb.exchange.parsed import ParsedImport, UnreadableError
from slopweb.exchange.turn_builder import retold
from slopweb.store.tables import new_id, now_ms
from slopweb.trajectory import events as e
from slopweb.trajectory.record import Stamped, TurnRecord
from slopweb.trajectory.transcript import Entry, ItemType

_ENTRY = TypeAdapter(Entry)
_JSON = TypeAdapter(dict[str, Any])
_DEEPEST = 100


def is_history(document: dict[str, Any]) -> bool:
    return document.get("format") == schema.FORMAT


def read(document: dict[str, Any], parsed: ParsedImport) -> None:
    version = document.get("format_version")
    if not isinstance(version, int):
        raise UnreadableError("Its format_version is missing, or is not a whole number.")
    if version > schema.VERSION:
        raise UnreadableError(
            f"It has format version {version}, and this slopweb reads up to {schema.VERSION}. "
            "Upgrade slopweb."
        )
    with _at():
        history = schema.History.model_validate(document)
    turns = [*history.turns, *history.other_turns]
    parsed.count(turns=len(turns), parts=sum(len(turn.steps) for turn in turns))

    contents = versions.Contents(history.contents)
    placed = branches.placed(history, with_versions=bool(history.contents))
    records: dict[str | None, TurnRecord] = {}
    entries: dict[str | None, int] = {None: 0}
    for name, turn, place in placed.turns:
        records[place.id] = record = _record(turn, name, parsed, contents)
        record.place = place
        entries[place.id] = entries[place.parent_id] + len(record.entries)
        if not all(0 <= entry.covers < entries[place.id] for entry in record.entries):
            raise UnreadableError(f"In {name}, a raw item covers more than comes before it.")
    parsed.sources.append("a slopweb history")
    parsed.title, parsed.instructions, parsed.is_ours = history.title, history.instructions, True
    parsed.tree = list(records.values())
    parsed.branches = [[records[turn_id] for turn_id in placed.shown]]
    parsed.images = {(image.hash, image.view): image.content for image in history.images}
    parsed.attachments = {(one.hash, one.name): one.content for one in history.attachments}
    parsed.versions = versions.read(history.versions, placed.ids, contents)
    parsed.contents = contents.used
    if history.too_large:
        parsed.remarks.append("The files of its versions were too large for the export to hold.")
    if contents.had_secrets:
        parsed.skipped["values other than VITE_* in the versions' .env files"] = 0


def _record(
    turn: schema.Turn, place: str, parsed: ParsedImport, contents: versions.Contents
) -> TurnRecord:
    with _at(place):
        started = e.TurnStarted.model_validate({**(turn.model_extra or {}), "author": ""})
    events = [Stamped(turn.id or new_id(), lenient.moment(turn.at) or now_ms(), started)]
    draft, ids = None, {events[0].id}

    def unique(wanted: str | None) -> str:
        """Returns an unused id, as a step that was copied by hand has the id of its original."""
        ids.add(given := wanted if wanted and wanted not in ids else new_id())
        return given

    for number, step in enumerate(turn.steps, 1):
        with _at(place, f"step {number}"):
            stamp = schema.Stamp.model_validate(step)
            own_id, at_ms = unique(stamp.id), lenient.moment(stamp.at) or events[-1].at_ms
            if (step_type := lenient.text(step, "type")) == "call":
                call = schema.Call.model_validate(step)
                call.thinking_event = call.thinking_event and unique(call.thinking_event)
                events += _call_events(call, own_id, at_ms)
                shown = {
                    "call_index": call.index,
                    "thinking": call.thinking or "",
                    "text": call.output,
                }
                draft = e.Draft(turn_id="", **shown) if call.interrupted else None
            elif step_type in schema.STEPS:
                if "change" in step:
                    where = f"{place}, step {number}"
                    step = step | {"change": contents.change(lenient.table(step["change"]), where)}
                events.append(Stamped(own_id, at_ms, _payload(step_type, step, draft)))
                draft = None
            else:
                parsed.skipped["steps of a type that this slopweb does not know"] += 1
    if not isinstance(events[-1].payload, e.TurnEnded):
        ended = e.TurnEnded(status="completed", draft=draft)
        events.append(Stamped(new_id(), events[-1].at_ms, ended))

    entries = []
    for number, item in enumerate(turn.raw_items or [], 1):
        with _at(place, f"raw item {number}"):
            entries.append(_entry(item))
    # Someone may have taken them out, before handing the file on.
    has_prompt = any(entry.type == "prompt" for entry in entries)
    entries = entries if has_prompt else list(retold(events))
    return TurnRecord(events, entries, is_timed=turn.at is not None)


def _entry(item: str) -> Entry:
    """Parses and checks a raw item. A bad one would be resent, and refused, with every prompt."""
    entry = _ENTRY.validate_python(json.loads(item))
    is_item = entry.type in get_args(ItemType)
    if is_item != (entry.origin is not None) or (entry.call and not is_item):
        raise ValueError(
            "only the model's own items have an origin or a call, and each has an origin"
        )
    level: list[Any] = [entry.raw]
    for _ in range(_DEEPEST):
        nested = (one.values() if isinstance(one, dict) else one for one in level)
        level = [child for one in nested for child in one if isinstance(child, dict | list)]
        if not level:
            return entry
    raise ValueError("nested too deeply")


def _payload(step_type: str, step: dict[str, Any], draft: e.Draft | None) -> e.Payload:
    """Returns a step's event, without its author, who could be taken for someone here."""
    fields = {**step, "author": "", "draft": draft}
    if isinstance(step.get("arguments"), str):
        fields["arguments"] = _JSON.validate_json(step["arguments"])
    return cast(e.Payload, schema.STEPS[step_type].model_validate(fields))


def _call_events(call: schema.Call, call_id: str, at_ms: int) -> Iterator[Stamped]:
    until = at_ms + call.duration_ms
    begun = e.CallStarted(call_index=call.index, model=call.model, purpose=call.purpose)
    yield Stamped(call_id, at_ms, begun)
    if call.thinking_event or call.thinking:
        yield Stamped(call.thinking_event or new_id(), at_ms, e.ThinkingStarted())
    traits = e.ToolTraits(is_activity=True) if call.begins_activity else None
    for tool in call.tools or [None]:
        yield Stamped(new_id(), until, e.OutputStarted(tool=tool, traits=traits))
    if not call.interrupted:
        diagnostics = e.Diagnostics(
            call_index=call.index,
            duration_ms=call.call_ms,
            model=call.model,
            provider=call.provider,
            thinking_text=call.thinking,
        )
        outcome = call.model_dump(include={"tools", "begins_activity", "cut_off", "usage"})
        yield Stamped(
            new_id(), until, e.CallCompleted(diagnostics=diagnostics, text=call.output, **outcome)
        )


@contextmanager
def _at(*place: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        keys = (f" {key + 1}" if isinstance(key, int) else f", {key}" for key in first["loc"])
        path = re.sub(r"s(?= \d)", "", "".join(keys)).removeprefix(", ")
        raise UnreadableError(
            f"In {', '.join(filter(None, [*place, path]))}: {first['msg']}."
        ) from None
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"In {', '.join(place)}: its JSON is not valid ({error}).") from None
