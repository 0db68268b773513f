"""The history file's schema. Fields are only added, with defaults, or else `VERSION` goes up."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any

from pydantic import Base64Bytes, BaseModel, Field

from slopweb.preview.toolchain import fingerprint
from slopweb.trajectory import events as e

FILE_NAME = "project_history.toml"
FORMAT, VERSION = "slopweb-history", 2

MAX_VERSIONS = 20_000
MAX_LISTED = 2_000_000
"""The most files that the versions may have in all, as each version is stored with a whole list."""
MAX_CONTENTS = 45_000_000
"""The most bytes of files, images and attachments. As Base64 they leave room for the chat."""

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
Number = Annotated[int, Field(ge=0, lt=2**31)]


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
    number: Number | None = None
    """Counts the turns of all branches, in the order that they were sent."""
    parent: Number | None = None
    """In `other_turns`, the number of the turn that it follows, if any."""
    first_version: Number | None = None
    last_version: Number | None = None


class Version(BaseModel):
    number: Number
    kind: Annotated[str, Field(pattern=r"^[ -~]{1,40}$")]
    title: str
    at: datetime
    turn: Number | None = None
    """The number of the turn that left it."""
    after_turn: Number | None = None
    """The number of the turn after which a person made it."""
    restores: Number | None = None
    deleted: list[str] = []
    files: dict[str, str] = {}
    """The hash of each file that is new or has changed since the version before."""


class Content(BaseModel):
    hash: str
    content: Base64Bytes


class Image(BaseModel):
    hash: str
    view: str = ""
    content: Base64Bytes


class Attachment(BaseModel):
    hash: str
    name: str
    content: Base64Bytes


class History(BaseModel):
    title: str = ""
    instructions: str = ""
    turns: list[Turn] = []
    """The branch that is shown, which is all that format 1 has."""
    images: list[Image] = []
    attachments: list[Attachment] = []
    """The attached files that are not pictures, as far as there was room for them."""
    other_turns: list[Turn] = []
    versions: list[Version] = []
    too_large: bool = False
    """Whether the versions' files were left out for their size."""
    contents: list[Content] = []


def mark_of(app: Mapping[str, bytes]) -> bytes:
    """Returns the comment that ends a history, by which an import knows an unchanged ZIP."""
    return f"\n# Exported beside files with the fingerprint {fingerprint(app)}.\n".encode()
