"""What goes into a model call and what comes out, whatever the wire protocol."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from slopweb.trajectory.events import Usage
from slopweb.trajectory.inline import split_thinking
from slopweb.trajectory.replay import Reader, replay
from slopweb.trajectory.transcript import Entry, ItemType, Origin, ToolCall


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Request:
    instructions: str
    tools: Sequence[ToolSpec]
    transcript: Sequence[Entry]
    images: Mapping[str, bytes] = field(default_factory=dict)
    """The transcript's attachments, by their hashes."""
    cache_key: str = ""
    """The prompt cache's key, which is the same for all requests that begin alike."""

    def replayed_for(self, reader: Reader) -> list[Entry]:
        """Returns the conversation that one model is sent. It is worked out once for each."""
        if reader not in self._replays:
            self._replays[reader] = replay(self.transcript, reader)
        return self._replays[reader]

    @functools.cached_property
    def _replays(self) -> dict[Reader, list[Entry]]:
        return {}


@dataclass(frozen=True, kw_only=True)
class OutputItem:
    type: ItemType
    status: Literal["completed", "incomplete"] = "completed"
    text: str = ""
    raw: dict[str, Any]
    thinking_text: str = ""
    """The thought, for display only. It never enters the transcript, and so never a request."""
    call: ToolCall | None = None
    written: str = ""
    """For a call that came in a message's text: that part of the text."""

    def cut_short(self) -> "OutputItem":
        return replace(self, status="incomplete")

    def entry(self, origin: Origin, call_index: int) -> Entry:
        return Entry(
            type=self.type,
            text=self.text,
            raw=self.raw,
            origin=origin,
            call_index=call_index,
            call=self.call,
            written=self.written,
            cut_off=self.status == "incomplete",
        )


@dataclass(frozen=True)
class Reply:
    items: Sequence[OutputItem]
    usage: Usage
    cut_off: str | None = None
    """The provider's reason for ending the reply early, if it did."""
    raw: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The response as it came or, for a stream, as it would have come in one piece."""
    unrun_call: Literal["unreadable", "doubtful"] | None = None
    """Set if its text has a call that cannot be run, or that may be only a quotation."""

    def with_inline_thinking(self) -> "Reply":
        """Moves thinking out of each message's text. Its `raw` keeps the tags, for replay."""

        def split(item: OutputItem) -> OutputItem:
            thoughts, answer = split_thinking(item.text, reasoned=reasoned)
            shown = paragraphs([item.thinking_text, *unrepeated(thoughts, in_fields)])
            return replace(item, text=answer, thinking_text=shown)

        reasoned, in_fields = self.has_reasoning, self.thinking_text
        return replace(self, items=[split(item) if item.text else item for item in self.items])

    def entries(self, origin: Origin, call_index: int) -> list[Entry]:
        tokens = self.usage.input + self.usage.output if self.usage.input else 0
        return [replace(i.entry(origin, call_index), context_tokens=tokens) for i in self.items]

    @property
    def has_reasoning(self) -> bool:
        return any(item.type == "reasoning" or item.thinking_text for item in self.items)

    @property
    def thinking_text(self) -> str:
        return paragraphs([item.thinking_text for item in self.items])

    @property
    def text(self) -> str:
        return paragraphs([item.text for item in self.items])

    @property
    def calls(self) -> list[ToolCall]:
        """The calls that arrived whole. One that was cut off must never run."""
        return [item.call for item in self.items if item.call and item.status == "completed"]

    @property
    def tools(self) -> tuple[str, ...]:
        """The tools that the model called or began to call."""
        return tuple(item.call.name for item in self.items if item.call)


@dataclass(frozen=True)
class ThinkingDelta:
    """More of the thought. Empty when the model is reasoning with nothing to read."""

    text: str


@dataclass(frozen=True)
class TextDelta:
    text: str


@dataclass(frozen=True)
class CallBegun:
    name: str


@dataclass(frozen=True)
class ArgumentsDelta:
    text: str


Delta = ThinkingDelta | TextDelta | CallBegun | ArgumentsDelta


def paragraphs(texts: Sequence[str]) -> str:
    """Trims each text, drops the empty ones and joins the rest with a blank line."""
    return "\n\n".join(filter(None, map(str.strip, texts)))


def unrepeated(inline: Sequence[str], in_fields: str) -> list[str]:
    """Returns the inline thoughts, unless the server has also put them in a reasoning field."""
    return [] if in_fields.startswith(paragraphs(inline)) else list(inline)


class StreamedParagraphs:
    """Joins streamed pieces: what `add` returns adds up to the string that `paragraphs` gives."""

    def __init__(self) -> None:
        self._paragraph: object = None
        self._space = ""

    def add(self, paragraph: object, piece: str) -> str:
        if paragraph != self._paragraph:
            piece = piece.lstrip()
            if not piece:
                return ""
            self._space = "" if self._paragraph is None else "\n\n"
            self._paragraph = paragraph
        words = piece.rstrip()
        if not words:
            self._space += piece
            return ""
        space, self._space = self._space, piece[len(words) :]
        return space + words
