"""Tells the watchers of a project when to look again, whichever process has changed it."""

import asyncio
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sqlmodel import Session, col, select

from slopweb.runs.line import Line
from slopweb.runs.shared_reads import SharedReads
from slopweb.runs.watcher import Snapshot, Watcher
from slopweb.store.chat import turns
from slopweb.store.engine.database import Database
from slopweb.store.people.access import Reader
from slopweb.store.tables import Project
from slopweb.trajectory.events import Draft

COALESCE = 0.05
"""Seconds between updates to one watcher, at the least."""
UPDATES_A_SECOND = 1000
"""The most updates a second to all watchers together. More would leave no time for the turns."""
POLL = 0.4
"""Seconds between looks at the database, for what other processes write. One serves all tabs."""


class Feed:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.announce: Callable[[str], None] = lambda _project_id: None
        """Tells the other processes of a change, where there is a way to."""
        self.line = Line()
        self.reads = SharedReads(db)
        self._watchers: dict[str, set[Watcher]] = {}
        self._live_drafts: dict[str, Callable[[], Draft]] = {}
        self._computed_drafts: dict[str, Draft] = {}
        self._saved_drafts: dict[str, Draft] = {}
        self._beats: dict[str, asyncio.Event] = {}
        self._pace = COALESCE
        self._troubles: dict[str, str] = {}
        self._poll_now = asyncio.Event()

    @contextmanager
    def watch(self, reader: Reader, project_id: str) -> Iterator[Watcher]:
        watcher = Watcher(self.db, self, reader, project_id)
        watchers = self._watchers.setdefault(project_id, set())
        watchers.add(watcher)
        try:
            yield watcher
        finally:
            watchers.discard(watcher)
            if not watchers:
                del self._watchers[project_id]

    @property
    def watched(self) -> list[str]:
        """Returns the projects that someone has open in this process."""
        return [project_id for project_id in self._watchers if project_id.isalnum()]

    async def snapshot(
        self, account_id: Reader, project_id: str, last: int | None = None
    ) -> Snapshot:
        with self.watch(account_id, project_id) as watcher:
            return await watcher.look(last)

    def logged(self, project_id: str) -> None:
        self._wake(project_id, stale=True)
        self.announce(project_id)

    def heard(self, project_id: str) -> None:
        """Polls at once if a project that another process has changed is being watched."""
        if project_id in self._watchers:
            self._poll_now.set()

    def drafted(self, project_id: str, draft: Callable[[], Draft] | None) -> None:
        had_been_read = self._computed_drafts.pop(project_id, None) is not None
        if draft is None:
            self._live_drafts.pop(project_id, None)
            return
        if had_been_read or project_id not in self._live_drafts:
            self._wake(project_id, stale=False)
        self._live_drafts[project_id] = draft

    def draft(self, project_id: str) -> Draft | None:
        """Returns the project's draft.

        A call in this process is preferred to its older, saved draft.
        """
        if (live := self._live_drafts.get(project_id)) is None:
            return self._saved_drafts.get(project_id)
        if project_id not in self._computed_drafts:
            self._computed_drafts[project_id] = live()
        return self._computed_drafts[project_id]

    def troubled(self, project_id: str, trouble: str) -> bool:
        """Records why a turn is stalled, when its log cannot. Returns whether that has changed."""
        before = self._troubles.pop(project_id, "")
        if trouble:
            self._troubles[project_id] = trouble
        return trouble != before

    def trouble(self, project_id: str) -> str:
        return self._troubles.get(project_id, "")

    def pace(self) -> float:
        return self._pace

    async def next_beat(self, project_id: str) -> None:
        """Paces a project's watchers together, so that one draft and one read serve them all."""
        if project_id not in self._beats:
            self._beats[project_id] = asyncio.Event()
            asyncio.get_running_loop().call_later(
                self._pace, lambda: self._beats.pop(project_id).set()
            )
        await self._beats[project_id].wait()

    def nudge(self, project_id: str) -> None:
        """Wakes a project's watchers, because a reader has opened another view of it."""
        for watcher in self._watchers.get(project_id, ()):
            watcher.was_nudged = True
        self._wake(project_id, stale=False)

    async def keep_polling(self) -> None:
        while True:
            await asyncio.sleep(COALESCE / 2)
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL):
                    await self._poll_now.wait()
            self._poll_now.clear()
            if self._watchers or self._saved_drafts:
                await self._poll()

    async def _poll(self) -> None:
        watched, before = set(self._watchers), self._saved_drafts
        elsewhere = watched - set(self._live_drafts)
        streaming = self._live_drafts.keys() | before.keys()
        watching = sum(len(self._watchers.get(project_id, ())) for project_id in streaming)
        self._pace = max(COALESCE, watching / UPDATES_A_SECOND)
        rows, self._saved_drafts = await self.db.read(_latest, watched, elsewhere)
        if any(watcher.is_queued for group in self._watchers.values() for watcher in group):
            await self.db.read(self.line.read)
        for project_id in watched:
            has_new_draft = self._saved_drafts.get(project_id) != before.get(project_id)
            for watcher in self._watchers.get(project_id, ()):
                if (is_behind := watcher.row != rows.get(project_id)) or has_new_draft:
                    watcher.wake(stale=is_behind)

    def _wake(self, project_id: str, *, stale: bool) -> None:
        for watcher in self._watchers.get(project_id, ()):
            watcher.wake(stale=stale)


def _latest(
    session: Session, watched: Collection[str], elsewhere: Collection[str]
) -> tuple[dict[str, Any], dict[str, Draft]]:
    """Returns the watched projects' rows and saved drafts.

    Any change to a project changes its row.
    """
    ids = [project_id for project_id in watched if project_id.isalnum()]
    rows = session.exec(select(Project).where(col(Project.id).in_(ids)))
    return {row.id: row.model_dump() for row in rows}, turns.saved_drafts(session, elsewhere)
