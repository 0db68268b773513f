"""The history file's schema. Fields are only added, with defaults, or else `VERSION` goes up."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Base64Bytes, BaseModel, Field

from slopweb.trajectory import events as e

FILE_NAME = "project_history.toml"
FORMAT, VERSION = "slopweb-history", 1

STEPS: dict[str, type[e.Value]] = {
    "message": e.MessageAdded,
    "thought": e.ThoughtImported,
    "text": e.TextImported,
    "tool": e.ToolFinished,
    "build": e.BuildFinished,
    "check": e.CheckFinished,
    "retry": e.CallAbandoned,
    "compaction": e.Compacted,
    "end": e.TurnEnded,
    "resumed": e.TurnResumed,
    "queued": e.TurnQueued,
    "dequeued": e.TurnDequeued,
    "waiting": e.TurnWaiting,
    "answered": e.WaitAnswered,
}
"""The steps that are one event each, by their `type`. A `call` stands for several."""

Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,40}$")]
Duration = Annotated[int, Field(ge=0, le=10**12)]


class Stamp(BaseModel):
    id: Id | None = None
    at: datetime | None = None


class Call(BaseModel):
    index: int = 1
    model: str = ""
    provider: str = ""
    purpose: e.Purpose = "turn"
    duration_ms: Duration = 0
    """The duration of the call's thought, if it has one. `call_ms` is that of the whole call."""
    call_ms: Duration = 0
    thinking_event: Id | None = None
    """The id of the thought's event. It is set if reasoning came back, readable or not."""
    thinking: str | None = None
    output: str = ""
    tools: tuple[str, ...] = ()
    begins_activity: bool = False
    cut_off: bool = False
    interrupted: bool = False
    usage: e.Usage = e.Usage()


class Turn(Stamp, extra="allow"):
    """One turn of a history file. Its other fields are those of `TurnStarted`."""

    steps: list[dict[str, Any]] = []
    raw_items: list[str] | None = None
    """The transcript's entries, each as JSON, since TOML has no null and no lone surrogates."""


class Image(BaseModel):
    hash: str
    view: str = ""
    content: Base64Bytes


class History(BaseModel):
    title: str = ""
    instructions: str = ""
    turns: list[Turn] = []
    images: list[Image] = []
