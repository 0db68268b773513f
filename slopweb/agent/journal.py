"""Records a running turn's events, under its lease.

All of the turn's state is in the database, so any process can resume it.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from sqlmodel import Session

from slopweb.app_files import AppFiles
from slopweb.images import Picture
from slopweb.store.apps import files, images
from slopweb.store.apps.files import Changes
from slopweb.store.chat import log, pending, queue, turns, waits
from slopweb.store.engine.database import Database
from slopweb.trajectory.events import (
    BuildStarted,
    CallAbandoned,
    CheckFinished,
    CheckStarted,
    Draft,
    Ending,
    Event,
    Mode,
    Payload,
    Problem,
    TurnDequeued,
    TurnEnded,
    TurnQueued,
    TurnWaiting,
)
from slopweb.trajectory.redaction import Redactor
from slopweb.trajectory.reducer import reduce
from slopweb.trajectory.transcript import Entry
from slopweb.trajectory.turn import Turn

P = ParamSpec("P")
T = TypeVar("T")

_PAUSES = (CallAbandoned, TurnQueued, TurnDequeued, BuildStarted, CheckStarted, CheckFinished)


class Audience(Protocol):
    def logged(self, project_id: str) -> None: ...

    def drafted(self, project_id: str, draft: Callable[[], Draft] | None) -> None: ...


class Journal:
    def __init__(
        self, db: Database, lease: turns.Lease, redactor: Redactor, audience: Audience
    ) -> None:
        self.lease = lease
        self.redactor = redactor
        self.db = db
        self._audience = audience
        self._draft: Callable[[], Draft] | None = None
        self._entries: list[tuple[int, Entry]] = []

    async def events(self) -> list[Event]:
        return await self.db.read(log.events_of, [self.lease.turn_id])

    async def latest_progress(self) -> Payload:
        """Returns the turn's last event, but for those of waiting in line and of interruptions."""
        payloads = (event.payload for event in reversed(await self.events()))
        return next(payload for payload in payloads if not isinstance(payload, _PAUSES))

    async def turn(self) -> Turn:
        return reduce(Turn(id=self.lease.turn_id), await self.events())

    async def transcript(self) -> list[Entry]:
        """Returns the transcript.

        Only this turn can add to it, so earlier entries are read once.
        """
        db, lease, known = self.db, self.lease, self._entries
        if known:
            known += await db.read(log.entries_after, lease.turn_id, known[-1][0])
        else:
            known += await db.read(log.numbered_entries, lease.project_id)
        return [entry for _, entry in known]

    async def files(self) -> AppFiles:
        return await self.db.read(files.current, self.lease.project_id)

    async def blobs(self, hashes: Collection[str]) -> dict[str, bytes]:
        return await self.db.read(files.contents, {blob: blob for blob in hashes}) if hashes else {}

    async def keep(self, picture: Picture) -> str:
        return await self._write(images.keep_for_project, self.lease.project_id, picture)

    async def needs_build(self) -> bool:
        return await self.db.read(files.need_build, self.lease.project_id)

    async def problems(self) -> tuple[Problem, ...]:
        """Returns the errors of the project's latest build, whichever turn or edit made it."""
        return await self.db.read(files.problems, self.lease.project_id)

    async def take_pending(self, mode: Mode) -> None:
        if await self.db.read(pending.of, self.lease.project_id):
            await self._write(pending.deliver, self.lease, mode)
            self._audience.logged(self.lease.project_id)

    async def record(
        self,
        *events: Payload,
        entries: Sequence[Entry] = (),
        writes: Changes | None = None,
        at_ms: int | None = None,
    ) -> None:
        """Commits one step. Its events are redacted here, on the only way into the log."""
        shown = [self.redactor.event(event) for event in events]
        await self._write(turns.record, self.lease, shown, entries, writes, at_ms)
        self._audience.logged(self.lease.project_id)

    async def note(self, text: str) -> None:
        """Adds a note from slopweb to the model's transcript."""
        await self.record(entries=[note(text)])

    def show(self, draft: Callable[[], Draft] | None) -> None:
        """Tells watchers that the open call's draft has changed. It is computed only on demand."""
        if draft or self._draft:
            self._draft = draft
            self._audience.drafted(self.lease.project_id, draft)

    def draft(self) -> Draft | None:
        return self._draft() if self._draft else None

    async def end(self, status: Ending, error: str | None) -> None:
        ended = self.redactor.event(TurnEnded(status=status, error=error, draft=self.draft()))
        await self._write(turns.end, self.lease, ended)
        self._audience.logged(self.lease.project_id)

    async def wait(self, waiting: TurnWaiting) -> None:
        await self._write(waits.begin, self.lease, self.redactor.event(waiting))
        self._audience.logged(self.lease.project_id)

    async def interrupt(self, reason: str) -> None:
        await self._write(queue.interrupt, self.lease, reason, self.draft())
        self._audience.logged(self.lease.project_id)

    async def _write(
        self, change: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self.db.write_to(self.lease.project_id, change, *args, **kwargs)


def note(text: str) -> Entry:
    return Entry(type="note", text=f"[slopweb] {text}")
