"""The ordered parts of a turn. A part's `id` never changes, so neither does its row on screen."""

from dataclasses import dataclass
from typing import Any, Literal

from slopweb.trajectory import unstamped
from slopweb.trajectory.events import (
    AttachedFile,
    FileChange,
    Image,
    Pointer,
    Problem,
    Purpose,
    ToolTraits,
    Usage,
)

TextEnding = Literal["whole", "cut_off", "interrupted"]


@dataclass(frozen=True, kw_only=True)
class CallPart:
    """One model call: a thought if any reasoning came back, readable or not."""

    type: Literal["thinking", "model_call"] = "model_call"
    id: str
    call_index: int
    model: str
    started_at_ms: int
    duration_ms: int | None = None
    """The duration, which is None while the thought or call lasts."""
    content: str | None = None
    thinking_event: str | None = None
    usage: Usage | None = None
    purpose: Purpose = "turn"
    is_timed: bool = True
    """False for an imported thought whose file does not say how long it took."""


@dataclass(frozen=True, kw_only=True)
class TextPart:
    """What the model said: chat text, or narration on the way through a build."""

    type: Literal["text", "narration"] = "text"
    id: str
    content: str
    final: bool = True
    """False once a tool call has come with it or after it."""
    ending: TextEnding = "whole"
    """Whether its reply ran into the output limit, or was stopped or broke off."""


@dataclass(frozen=True, kw_only=True)
class ToolPart:
    type: Literal["tool"] = "tool"
    id: str
    call_id: str = ""
    name: str
    arguments: dict[str, Any]
    ok: bool
    result: str
    change: FileChange | None = None
    image: Image | None = None
    result_images: tuple[Image, ...] = ()
    caution: str = ""
    traits: ToolTraits | None = None

    @property
    def shown_as(self) -> ToolTraits:
        return self.traits or unstamped.traits_of(self.name, self.change, self.result)


@dataclass(frozen=True, kw_only=True)
class BuildPart:
    type: Literal["build"] = "build"
    id: str
    ok: bool
    problems: tuple[Problem, ...]


@dataclass(frozen=True, kw_only=True)
class CheckPart:
    """The app was opened and used. `CheckFinished` describes the fields."""

    type: Literal["check"] = "check"
    id: str
    ok: bool
    problems: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    not_checked: str = ""
    pages: tuple[str, ...] = ()
    pages_left: int = 0
    scenarios: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    screenshots: tuple[Image, ...] = ()
    access: tuple[str, ...] = ()
    open_data: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class NoticePart:
    """A retry, cut-off, interruption or refusal of images that the turn went on from."""

    type: Literal["notice"] = "notice"
    id: str
    cause: Literal["retry", "cut_off", "resumed", "text_only", "interrupted"]
    content: str
    wait_ms: int = 0


@dataclass(frozen=True, kw_only=True)
class CompactionPart:
    """From here on the model gets `content` in place of the conversation's older turns."""

    type: Literal["compaction"] = "compaction"
    id: str
    content: str
    turns: int


@dataclass(frozen=True, kw_only=True)
class MessagePart:
    """What the user added while the turn ran."""

    type: Literal["message"] = "message"
    id: str
    content: str
    images: tuple[Image, ...] = ()
    files: tuple[AttachedFile, ...] = ()
    pointers: tuple[Pointer, ...] = ()
    author: str = ""


Part = (
    CallPart
    | TextPart
    | ToolPart
    | BuildPart
    | CheckPart
    | NoticePart
    | CompactionPart
    | MessagePart
)
