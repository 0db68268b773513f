"""Turns the stored transcript into the conversation that one model is sent.

The result depends on nothing but the entries and the reader, so each request begins with the one
before it. Prompt caches and signatures both rely on that.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, get_args

from slopweb.trajectory.transcript import Entry, MarkType, Origin, ToolCall, has_open_intent

NOT_RUN = "Error: this call was not run, because the turn was interrupted."
OUTCOME_UNKNOWN = (
    "Error: the turn was interrupted during this call, so its outcome is unknown. It may have had "
    "its effect, and any cost. It was not run again. Check before you repeat it."
)
RESULT_IMAGES = "[slopweb] These are the images of the tool results above."
CARRY_ON = Entry(type="note", text="[slopweb] Carry on, and finish the request.")
UNSEEN = (
    "[slopweb] You cannot see these images, but you can use them as files. If the request "
    "depends on what they show, say so rather than guess."
)
SUMMARY = "[slopweb] The conversation so far was too long, so this summary stands for it.\n\n{}"

PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


@dataclass(frozen=True)
class Reader:
    origin: Origin
    reads_siblings: bool = False
    """Whether it takes the reasoning of the endpoint's other models too."""
    call_id: re.Pattern[str] = PORTABLE_ID
    takes_result_images: bool = False
    """Whether a tool result can hold images. If not, they follow in a message."""

    def owns(self, entry: Entry) -> bool:
        if entry.origin and self.reads_siblings:
            return replace(entry.origin, model=self.origin.model) == self.origin
        return entry.origin == self.origin


def replay(transcript: Sequence[Entry], reader: Reader) -> list[Entry]:
    """Returns a conversation that providers accept, whoever wrote it and whatever interrupted it.

    The reader's own items keep their `raw`. Anyone else's are down to text and calls.
    """
    conversation: list[Entry] = []
    reply: list[Entry] = []
    call_ids: set[str] = set()
    marked = _as_marked(transcript, reader)
    for from_model, entries in groupby(marked, key=lambda entry: entry.origin is not None):
        if from_model:
            finished = _without_written_calls(_finished(list(entries)))
            reply = [_portable(entry, reader, call_ids) for entry in finished]
            if reply and reply[0].raw:
                conversation += _handover(conversation)
            conversation += reply
        else:
            conversation += _answers(reply, list(entries), reader)
            reply = []
    conversation += _answers(reply, [], reader)
    return conversation + _handover(conversation)


def latest_summary(transcript: Sequence[Entry]) -> Entry | None:
    return next((entry for entry in reversed(transcript) if entry.type == "summary"), None)


def _as_marked(transcript: Sequence[Entry], reader: Reader) -> Iterator[Entry]:
    """Returns the entries that the reader gets, with the transcript's marks applied."""
    server = replace(reader.origin, binding="")
    refused = {mark.type: mark.covers for mark in transcript if mark.refused_by == server}
    cuts = [mark for mark in transcript if mark.type == "results_cut"]
    kept = list(range(len(transcript)))
    if summary := latest_summary(transcript):
        yield Entry(type="note", text=SUMMARY.format(summary.text))
        # The instructions stay word for word, as does the prompt of a turn summarised in part.
        early = list(enumerate(transcript[: summary.covers + 1]))
        latest = {(entry.type, entry.topic): at for at, entry in early}
        standing = [
            at
            for (kind, topic), at in latest.items()
            if topic or kind in ("prompt", "instructions")
        ]
        kept = sorted({*standing, *kept[summary.covers :]})

    for at in kept:
        entry = transcript[at]
        if entry.type in get_args(MarkType):
            continue
        if entry.attachments and at < refused.get("images_refused", 0):
            yield replace(entry, text=f"{entry.text}\n{UNSEEN}", attachments=())
        elif entry.type == "tool_result":
            yield _cut(entry, min((cut.longest for cut in cuts if at < cut.covers), default=None))
        elif not entry.origin or (reader.owns(entry) and at >= refused.get("reasoning_refused", 0)):
            yield entry
        elif entry.call or entry.text.strip():
            yield replace(entry, raw={}, written="")


def _cut(result: Entry, longest: int | None) -> Entry:
    if longest is None or len(result.text) <= longest:
        return result
    notice = f"[Cut to fit your context. To read on, add {longest} to the offset.]"
    return replace(result, text=f"{result.text[:longest]}\n{notice}")


def _finished(reply: list[Entry]) -> list[Entry]:
    """Leaves out cut-off calls, then reasoning that leads to nothing: providers refuse both."""
    kept = [entry for entry in reply if not (entry.call and entry.cut_off)]
    if not any(entry.call or entry.text.strip() for entry in kept):
        return []
    if any(entry.cut_off for entry in reply):
        while kept[-1].type == "reasoning":
            kept.pop()
    return kept


def _without_written_calls(reply: list[Entry]) -> list[Entry]:
    """Removes calls from the text that they were written in, as they go back as real calls."""

    def without(value: Any, written: str) -> Any:
        match value:
            case str():
                # The last, as inline thinking may have the same call and stays as it came.
                return "".join(value.rsplit(written, 1))
            case list():
                return [without(item, written) for item in value]
            case dict():
                texts = [name for name in ("content", "text") if name in value]
                return value | {name: without(value[name], written) for name in texts}
            case _:
                return value

    for written in [entry.written for entry in reply if entry.written]:
        reply = [
            replace(entry, raw=without(entry.raw, written)) if entry.type == "message" else entry
            for entry in reply
        ]
    return reply


def _portable(entry: Entry, reader: Reader, taken: set[str]) -> Entry:
    """Gives an entry's call an id and a name that the reader accepts.

    A server can repeat an id, and another model's id or name may not be accepted here.
    """
    if (call := entry.call) is None:
        return entry
    if call.id in taken or not (entry.raw or reader.call_id.fullmatch(call.id)):
        digest = hashlib.sha256(f"{call.id!a} {len(taken)}".encode()).hexdigest()
        call = replace(call, id=digest[:9])
    if not entry.raw:
        call = replace(call, name=re.sub(r"(?a)[^\w-]", "_", call.name[:64]) or "unnamed")
    taken.add(call.id)
    return replace(entry, call=call)


def _answers(reply: list[Entry], entries: list[Entry], reader: Reader) -> list[Entry]:
    """Returns one result for each of the reply's calls, then the other entries.

    A note is appended to the last result where it can: a user message in the middle of a tool loop
    makes some models start their reasoning afresh.
    """
    calls: list[ToolCall] = [entry.call for entry in reply if entry.call]
    given = [entry for entry in entries if entry.type == "tool_result"]
    steps = [entry for entry in entries if entry.type != "prompt"]
    given += [Entry(type="tool_result", text=OUTCOME_UNKNOWN)] * has_open_intent(steps)
    given += [Entry(type="tool_result", text=NOT_RUN)] * len(calls)
    results = [replace(one, call_id=call.id) for call, one in zip(calls, given, strict=False)]
    rest = [entry for entry in entries if entry.type not in ("tool_result", "intent")]
    while results and rest and rest[0].type == "note":
        results[-1] = replace(results[-1], text=f"{results[-1].text}\n\n{rest.pop(0).text}")
    images = tuple(image for result in results for image in result.attachments)
    if images and not reader.takes_result_images:
        results = [replace(result, attachments=()) for result in results]
        rest.insert(0, Entry(type="note", text=RESULT_IMAGES, attachments=images))
    return results + rest


def _handover(conversation: list[Entry]) -> list[Entry]:
    """Returns a user message to add if the conversation ends in another model's tool loop.

    A model that took over inside the loop would be asked for its reasoning.
    """
    if not conversation or conversation[-1].type != "tool_result":
        return []
    caller = next(entry for entry in reversed(conversation) if entry.call)
    return [] if caller.raw or caller.written else [CARRY_ON]
