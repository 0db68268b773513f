"""The model's record of a conversation. It holds wire items whole, and no display text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile
from typing import Any, Literal

ItemType = Literal["reasoning", "message", "tool_call", "other"]
EntryType = ItemType | Literal["prompt", "tool_result", "note"]

NOT_RUN = "Error: this call was not run, because the turn was interrupted."


@dataclass(frozen=True)
class Origin:
    """Where an item came from. Reasoning is only ever sent back there."""

    protocol: str
    endpoint: str
    model: str


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A prompt, an item of a model's reply, a tool's result, or a note from slopweb."""

    type: EntryType
    text: str = ""
    raw: dict[str, Any] = field(default_factory=dict)
    origin: Origin | None = None
    """Set on the model's own items, and only on those."""
    call_index: int | None = None
    """Which of its turn's model calls gave the item."""
    call: ToolCall | None = None
    call_id: str | None = None
    """The call that a tool result answers."""
    cut_off: bool = False

    @property
    def visibility(self) -> dict[str, bool]:
        return {
            "model": True,
            "chat": self.type in ("prompt", "message"),
            "timeline": self.type in ("tool_call", "tool_result"),
            "debug": True,
        }


def replayable(transcript: Sequence[Entry]) -> list[Entry]:
    """The transcript as a conversation that providers accept, whatever interrupted it.

    It depends on nothing but the entries, so each request is a prefix of the next one.
    """
    conversation: list[Entry] = []
    calls: list[ToolCall] = []
    for from_model, entries in groupby(transcript, key=lambda entry: entry.origin is not None):
        if from_model:
            reply = _finished(list(entries))
            calls = [entry.call for entry in reply if entry.call]
            conversation += reply
        else:
            conversation += _answers(calls, list(entries))
            calls = []
    return conversation + list(_answers(calls, []))


def calls_owed(transcript: Sequence[Entry]) -> list[ToolCall]:
    """The whole calls since the latest prompt that have not been run yet."""
    tail = list(takewhile(lambda entry: entry.type != "prompt", reversed(transcript)))
    answered = sum(entry.type == "tool_result" for entry in tail)
    return [entry.call for entry in reversed(tail) if entry.call and not entry.cut_off][answered:]


def _finished(reply: list[Entry]) -> list[Entry]:
    """Leave out cut-off calls, then reasoning that leads to nothing: OpenAI refuses both."""
    kept = [entry for entry in reply if not (entry.call and entry.cut_off)]
    if any(entry.cut_off for entry in reply) or all(entry.type == "reasoning" for entry in kept):
        while kept and kept[-1].type == "reasoning":
            kept.pop()
    return kept


def _answers(calls: list[ToolCall], entries: list[Entry]) -> Iterator[Entry]:
    """One result for each call, then the rest.

    A note rides on the last result where it can: a user message in the middle of a tool loop
    makes some models start their reasoning afresh.
    """
    results = [entry for entry in entries if entry.type == "tool_result"]
    results += [
        Entry(type="tool_result", text=NOT_RUN, call_id=c.id) for c in calls[len(results) :]
    ]
    rest = [entry for entry in entries if entry.type != "tool_result"]
    while results and rest and rest[0].type == "note":
        results[-1] = replace(results[-1], text=f"{results[-1].text}\n\n{rest.pop(0).text}")
    yield from results
    yield from rest
