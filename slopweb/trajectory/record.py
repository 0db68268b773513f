"""A turn outside any project: on its way into a file, or out of one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from slopweb.trajectory.events import (
    CheckFinished,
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


@dataclass
class TurnRecord:
    events: list[Stamped]
    """The turn's events, from `TurnStarted` to `TurnEnded`."""
    entries: list[Entry] = field(default_factory=list)

    @property
    def prompt(self) -> str:
        started = self.events[0].payload
        return started.prompt if isinstance(started, TurnStarted) else ""

    @property
    def images(self) -> Iterator[Image]:
        for _, _, payload in self.events:
            if isinstance(payload, TurnStarted | MessageAdded):
                yield from payload.images
            elif isinstance(payload, ToolFinished):
                yield from filter(None, [payload.image, *payload.result_images])
            elif isinstance(payload, CheckFinished):
                yield from payload.screenshots
