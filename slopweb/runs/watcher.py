"""One reader's view of a project, kept up to date from its log."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from sqlmodel import Session

from slopweb.runs.line import Line
from slopweb.runs.shared_reads import SharedReads, once
from slopweb.store.apps import versions
from slopweb.store.apps.titles import previewed_title
from slopweb.store.chat import branches, log, pending, turns
from slopweb.store.engine.database import Database
from slopweb.store.people import access, accounts, charges, members
from slopweb.store.people.access import Guest, ProjectAccess, Reader, Role
from slopweb.store.tables import Pending, Project, Version
from slopweb.trajectory.cost import Cost
from slopweb.trajectory.events import (
    CallAbandoned,
    CallCompleted,
    Draft,
    Event,
    ToolFinished,
    TurnEnded,
    TurnQueued,
)
from slopweb.trajectory.guests import for_guests
from slopweb.trajectory.reducer import reduce
from slopweb.trajectory.turn import Turn

IDLE = 0.5
"""Seconds after which a watcher looks even without news.

Such a look does not query the database.
"""
LEAP = 10
"""A watcher that finds more new turns than this joins anew, as so many cannot just have run."""
FIRST_NOTES = 20
_AFTER_A_CALL = (CallCompleted, CallAbandoned, ToolFinished, TurnEnded)


class Live(Protocol):
    """What is known of a project beyond its log."""

    line: Line
    reads: SharedReads

    def draft(self, project_id: str) -> Draft | None: ...

    def trouble(self, project_id: str) -> str: ...

    def pace(self) -> float: ...

    async def next_beat(self, project_id: str) -> None: ...


@dataclass(frozen=True)
class ChatExtras:
    """What the chat shows besides its turns."""

    latest_version: int = 0
    latest_versions_turn: str | None = None
    own_versions: Sequence[Version] = ()
    """The versions that the user made after the turns that are shown."""
    forks: dict[str, list[str]] = field(default_factory=dict)
    pending: Sequence[Pending] = ()
    names: dict[str, str] = field(default_factory=dict)
    """Authors' names by account id. It is empty where there is nobody to tell apart."""


@dataclass(frozen=True)
class Snapshot:
    """A project as one reader sees it.

    Its row is whole, and the rest holds only what they may see.
    """

    project_access: ProjectAccess
    title: str
    turns: list[Turn]
    """The turns, oldest first.

    One that has not changed is the same object as in the last snapshot.
    """
    earlier: int
    """How many turns come before these."""
    extras: ChatExtras
    trouble: str = ""
    """Why the latest turn stands still, if the database cannot take its next step."""
    costs: dict[str | None, Cost] = field(default_factory=dict)
    """The cost of the turns of all branches, and under None of the app's calls. Members only."""

    @property
    def project(self) -> Project:
        return self.project_access.project

    @property
    def running(self) -> bool:
        return any(turn.is_under_way for turn in self.turns[-1:])


class Watcher:
    """Folds a project's log for one reader.

    Joining, following and paging back are the same read.
    """

    def __init__(self, db: Database, live: Live, reader: Reader, project_id: str) -> None:
        self.was_nudged = False
        self.row: dict[str, Any] = {}
        """The project's row, as of the last read."""
        self._live = live
        self._reader = reader
        self._project_id = project_id
        self._woken = asyncio.Event()
        self._is_stale = True
        self._access: ProjectAccess | None = None
        self._title = ""
        self._conversation: list[str] = []
        self._length_on_joining = 0
        self._history: int | None = None
        self._turns: dict[str, Turn] = {}
        self._drafted: Draft | None = None
        self._extras: ChatExtras | None = None
        self._costs: dict[str | None, Cost] = {}

    @property
    def is_queued(self) -> bool:
        latest = next(reversed(self._turns.values()), None)
        return latest is not None and latest.status == "queued"

    def wake(self, *, stale: bool) -> None:
        self._is_stale |= stale
        self._woken.set()

    async def wait(self) -> None:
        """Returns when there may be something new."""
        # Only a turn brings news faster than it can be shown.
        latest = next(reversed(self._turns.values()), None)
        if latest and latest.is_under_way:
            await self._live.next_beat(self._project_id)
        else:
            await asyncio.sleep(0)
        if not self._woken.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(IDLE):
                    await self._woken.wait()

    def history_to(self, turn_id: str) -> int:
        """Returns the `history` that reaches back to this turn, if the last look left it out."""
        if not turn_id or turn_id in self._turns:
            return 0
        known = self._conversation[: self._length_on_joining]
        return len(known) - known.index(turn_id) if turn_id in known else 0

    async def look(self, history: int | None = None) -> Snapshot:
        """Returns the last `history` turns from before joining (None: all), and all since."""
        self._woken.clear()
        draft = self._live.draft(self._project_id)
        if self._is_stale or history != self._history:
            self._is_stale, self._history = False, history
            saved, self._drafted = await self._catch_up(), None
            draft = self._live.draft(self._project_id) or draft or saved
        assert self._access is not None
        assert self._extras is not None

        head = self._turns.get(self._access.project.head_turn_id or "")
        if head and draft and draft.turn_id == head.id and draft is not self._drafted:
            self._turns[head.id], self._drafted = reduce(head, [draft]), draft
        if head and (head.status == "queued" or head.place or head.hold_up):
            self._place_in_line(self._turns[head.id])
        earlier = len(self._conversation) - len(self._turns)
        shown, trouble = list(self._turns.values()), self._live.trouble(self._project_id)
        return Snapshot(
            self._access, self._title, shown, earlier, self._extras, trouble, self._costs
        )

    def _place_in_line(self, turn: Turn) -> None:
        line, is_queued = self._live.line, turn.status == "queued"
        place = line.place_of(turn.id) if is_queued else None
        hold_up = line.hold_up if is_queued and not isinstance(self._reader, Guest) else ""
        if (turn.place, turn.hold_up) != (place, hold_up):
            self._turns[turn.id] = replace(turn, place=place, hold_up=hold_up)

    async def _catch_up(self) -> Draft | None:
        shown, events, draft = await self._live.reads.read(self._project_id, self._read)
        news: dict[str, list[Event]] = defaultdict(list)
        for event in map(for_guests, events) if isinstance(self._reader, Guest) else events:
            news[event.turn_id].append(event)
        known = {turn_id: self._turns.get(turn_id) or Turn(id=turn_id) for turn_id in shown}
        self._turns = {
            turn_id: reduce(turn, news[turn_id]) if turn_id in news else turn
            for turn_id, turn in known.items()
        }
        for turn_id, turn in self._turns.items():
            if turn.cost != (cost := self._costs.get(turn_id)):
                self._turns[turn_id] = replace(turn, cost=cost)
        return draft

    def _read(self, session: Session) -> tuple[list[str], list[Event], Draft | None]:
        before = self._access.project if self._access else None
        self._access = once(session, access.require, self._reader, self._project_id, Role.APP_GUEST)
        project, role = self._access.project, self._access.role
        self.row = once(session, _row, project.id)
        if before and before.restored_at_ms != project.restored_at_ms:
            before, self._turns = None, {}
        if role < Role.CHAT_GUEST:
            if before is None or before.preview_revision != project.preview_revision:
                self._title, self._extras = previewed_title(session, project.id), ChatExtras()
            return [], [], None

        self._title = project.title
        if before is None or before.head_turn_id != project.head_turn_id:
            length = len(self._conversation)
            self._conversation = once(session, log.conversation, project.id)
            # After a switch of branch or a long import, the watcher starts over as if joining.
            has_leapt = len(self._conversation) > length + LEAP
            if before is None or has_leapt or before.head_turn_id not in self._conversation:
                self._length_on_joining, before = len(self._conversation), None

        first = 0 if self._history is None else max(0, self._length_on_joining - self._history)
        shown = self._conversation[first:]
        unread = tuple(turn_id for turn_id in shown if before is None or turn_id not in self._turns)
        events = once(session, log.events_of, unread) if unread else []
        if before and project.last_seq > before.last_seq:
            events = [*events, *once(session, log.events_after, project.id, before.last_seq)]
        if unread or before is None or before.revision != project.revision:
            self._extras = once(session, _extras, project.id, role >= Role.VIEWER, tuple(shown))
        is_billed = any(isinstance(event.payload, _AFTER_A_CALL) for event in events)
        if role >= Role.VIEWER and (is_billed or before is None):
            self._costs = once(session, charges.by_turn, project.id)
        if events and isinstance(events[-1].payload, TurnQueued):
            once(session, self._live.line.read)
        # Only on joining. After that the feed's one look serves all watchers.
        drafts = turns.saved_drafts(session, [project.id]) if before is None else {}
        return shown, events, drafts.get(project.id)


def _row(session: Session, project_id: str) -> dict[str, Any]:
    return session.get_one(Project, project_id).model_dump()


def _extras(session: Session, project_id: str, is_member: bool, shown: Sequence[str]) -> ChatExtras:
    if not is_member:
        return ChatExtras(own_versions=versions.made_after(session, project_id, shown))
    project = session.get_one(Project, project_id)
    own = (
        versions.made_after(session, project.id, shown)
        if project.head_turn_id
        else versions.made_before_turns(session, project.id, FIRST_NOTES)
    )
    latest = versions.latest(session, project.id)
    has_company = members.of(session, project.id) or turns.had_others(session, project)
    return ChatExtras(
        latest.number,
        latest.turn_id,
        own,
        branches.forks(session, project.id),
        pending.of(session, project.id),
        accounts.names(session) if has_company else {},
    )
