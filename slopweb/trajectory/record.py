"""Turns and versions outside any project: on their way into a file, or out of one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from slopweb.trajectory.events import (
    AttachedFile,
    CheckFinished,
    FileChange,
    Image,
    MessageAdded,
    Payload,
    ToolFinished,
    TurnStarted,
)
from slopweb.trajectory.transcript import Entry


class Stamped(NamedTuple):
    id: str
    at_ms: int
    payload: Payload


@dataclass(frozen=True)
class Place:
    """Where a turn stands among a chat's branches and versions."""

    id: str
    parent_id: str | None
    first_version: int | None = None
    last_version: int | None = None
    """The numbers of the versions that it began from and left, where those are known."""


@dataclass(frozen=True, kw_only=True)
class VersionRecord:
    number: int
    kind: str
    title: str
    at_ms: int
    turn_id: str | None = None
    after_turn_id: str | None = None
    restores: int | None = None
    changes: dict[str, str | None] = field(default_factory=dict)
    """The hash of each file that differs from the version before. None is for a deleted one."""


@dataclass
class TurnRecord:
    events: list[Stamped]
    """The turn's events, from `TurnStarted` to `TurnEnded`."""
    entries: list[Entry] = field(default_factory=list)
    place: Place | None = None
    """Without one, the turn follows the one that is listed before it."""
    is_timed: bool = True
    """Whether its start is the time of its prompt, and not just that of its import."""

    @property
    def prompt(self) -> str:
        started = self.events[0].payload
        return started.prompt if isinstance(started, TurnStarted) else ""

    @property
    def changes(self) -> Iterator[FileChange]:
        for _, _, payload in self.events:
            if isinstance(payload, ToolFinished) and payload.change:
                yield payload.change

    @property
    def images(self) -> Iterator[Image]:
        for _, _, payload in self.events:
            if isinstance(payload, TurnStarted | MessageAdded):
                yield from payload.images
            elif isinstance(payload, ToolFinished):
                yield from filter(None, [payload.image, *payload.result_images])
            elif isinstance(payload, CheckFinished):
                yield from payload.screenshots

    @property
    def files(self) -> Iterator[AttachedFile]:
        for _, _, payload in self.events:
            if isinstance(payload, TurnStarted | MessageAdded):
                yield from payload.files
