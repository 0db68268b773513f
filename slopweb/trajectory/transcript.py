"""The model's record of a conversation. It holds wire items whole, and no display text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, Literal

ItemType = Literal["reasoning", "message", "tool_call", "other"]
MarkType = Literal["summary", "reasoning_refused", "images_refused", "results_cut"]
"""A mark changes how the entries before it are sent. They themselves are never rewritten."""
UserType = Literal["prompt", "interjection", "instructions"]
"""A turn's prompt, a message sent during it, and the project's standing instructions."""
EntryType = ItemType | MarkType | UserType | Literal["tool_result", "intent", "note"]
"""An `intent` is recorded before a call that must not be run twice. Its result follows it."""


@dataclass(frozen=True)
class Origin:
    """Where an item came from. Reasoning is only ever sent back there."""

    protocol: str
    endpoint: str
    model: str
    binding: str = ""
    """A digest of the request's start, where signatures cover that too."""


@dataclass(frozen=True)
class Attachment:
    path: str
    """What the image is called: its path for the app, or a caption."""
    blob: str
    media_type: str
    """The hash and the type of the smaller copy that models are shown."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A user's words, an item of a model's reply, a tool's result, slopweb's note, or a mark."""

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
    attachments: tuple[Attachment, ...] = ()
    context_tokens: int = 0
    """On a reply's items, the conversation's size with that reply, as the provider counted."""
    covers: int = 0
    """How many of the transcript's first entries a mark is about."""
    longest: int = 0
    """The length that `results_cut` cuts their tool results to."""
    refused_by: Origin | None = None
    written: str = ""
    """For a call that came in a message's text: that part of the text."""
    paths: tuple[str, ...] = ()
    """On a note, the files that the user has changed. On a result, those that it shows."""
    topic: str = ""
    """The latest note on each topic outlasts a summary."""

    @property
    def visibility(self) -> dict[str, bool]:
        return {
            "model": True,
            "chat": self.type in ("prompt", "message"),
            "timeline": self.type in ("tool_call", "tool_result"),
            "debug": True,
        }


def calls_owed(transcript: Sequence[Entry]) -> list[ToolCall]:
    """Returns the whole calls since the latest prompt that have not been run yet."""
    tail = list(takewhile(lambda entry: entry.type != "prompt", reversed(transcript)))
    answered = sum(entry.type == "tool_result" for entry in tail)
    return [entry.call for entry in reversed(tail) if entry.call and not entry.cut_off][answered:]


def has_open_intent(transcript: Sequence[Entry]) -> bool:
    """Returns whether the first call without a result was begun, and may have had its effect."""
    marks = (e.type for e in reversed(transcript) if e.type in ("intent", "tool_result", "prompt"))
    return next(marks, None) == "intent"


def unseen_changes(transcript: Sequence[Entry]) -> set[str]:
    """Returns the files that the user changed, and the model had not read when it last spoke."""
    changed: set[str] = set()
    read: set[str] = set()
    for entry in transcript:
        if entry.origin:
            changed, read = changed - read, set()
        elif entry.type == "note":
            changed, read = changed.union(entry.paths), read.difference(entry.paths)
        else:
            read.update(entry.paths)
    return changed


def has_refused_images(transcript: Sequence[Entry]) -> bool:
    """Returns whether the model that spoke last has refused all of a request's images."""
    origin = next((entry.origin for entry in reversed(transcript) if entry.origin), None)
    server = origin and replace(origin, binding="")
    return any(
        mark.type == "images_refused" and mark.covers == at and mark.refused_by == server
        for at, mark in enumerate(transcript)
    )
