"""Where each queued turn stands, and why the queue does not move, if it does not."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from sqlmodel import Session

from slopweb.store.chat import queue

STALL_LASTS = 5
"""Seconds for which a failure to start a turn is shown. One that goes on is reported again."""


@dataclass
class Line:
    count_workers: Callable[[Session], int | None] = lambda _session: None
    """It returns None where turns are not left to workers."""
    _places: dict[str, int] = field(default_factory=dict)
    _workers: int | None = None
    _stall: tuple[str, float] = ("", 0)

    def read(self, session: Session) -> None:
        waiting = queue.waiting(session)
        self._workers = self.count_workers(session) if waiting else None
        self._places = {turn_id: place for place, turn_id in enumerate(waiting, 1)}

    def stalled(self, cause: str) -> None:
        self._stall = cause, time.monotonic() + STALL_LASTS

    def place_of(self, turn_id: str) -> int | None:
        return self._places.get(turn_id)

    @property
    def hold_up(self) -> str:
        cause, until = self._stall
        if time.monotonic() < until:
            return f"{cause} The turn then starts."
        if self._workers == 0:
            return "No worker is running. The turn starts once someone runs slopweb worker."
        return ""
