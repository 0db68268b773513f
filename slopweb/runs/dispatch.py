"""Decides where and when each turn runs. `cluster.py` does so for several processes."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from sqlmodel import Session

from slopweb.runs.feed import Feed
from slopweb.runs.runner import Runner
from slopweb.settings import Settings
from slopweb.store.chat import queue, turns
from slopweb.store.chat.queue import Claim
from slopweb.store.chat.turns import Lease
from slopweb.store.engine.database import Database, StorageError

Chore = Callable[[], Coroutine[Any, Any, None]]
"""A background task that runs for as long as the studio is open."""


class Dispatcher:
    """Runs turns in this process: at once while there is room, and otherwise in their order."""

    heartbeat = 0.3
    """Seconds between lease renewals, and so how soon new text and Stop pass between processes."""

    def __init__(self, db: Database, feed: Feed, runner: Runner, settings: Settings) -> None:
        self._db = db
        self._feed = feed
        self._runner = runner
        self._settings = settings
        self.serves = True
        """Whether it takes up queued turns. A command runs its own turn, and no other."""

    async def open(self, *, serves: bool, works: bool) -> list[Chore]:
        self.serves = serves
        return [lambda: self._runner.keep_beating(self.heartbeat), self._feed.keep_polling]

    async def close(self) -> None:
        await self._runner.close()

    async def submit(
        self,
        model_id: str | None,
        take_lease: Callable[[Session], Lease],
        project_id: str | None = None,
    ) -> Lease:
        """Starts or queues a turn, of this project or of a new one.

        It is stored when this returns, whatever becomes of this process.
        """
        leases: list[Lease] = []

        def submit(session: Session) -> Claim | None:
            starts_now = not self.serves or self._starts_at_once(session)
            leases.append(lease := take_lease(session))
            turn = turns.held(session, lease)
            queue.require_room(session, turn.payer_id)
            turn.model_id, turn.by_command = model_id, not self.serves
            if starts_now:
                return Claim(lease, model_id)
            queue.add(session, turn)
            return None

        if await self._runner.take(submit, project_id) is None:
            self._feed.logged(leases[0].project_id)
            self._runner.wants_sweep.set()
        return leases[0]

    async def adopt_orphans(self) -> None:
        lease_ms, ours = round(self._settings.lease * 1000), self._runner.turn_ids
        for orphan in await self._db.read(queue.orphans, lease_ms, ours):
            adopt = partial(queue.adopt_orphans, serves=self.serves, project_id=orphan.project_id)
            if await self._db.write_to(orphan.project_id, adopt, lease_ms, ours):
                self._feed.logged(orphan.project_id)
                self._runner.build_later(orphan.project_id)

    async def advance(self) -> None:
        """Starts queued turns, as far as there is room."""

        def claim(session: Session, turn_id: str) -> Claim | None:
            return queue.claim(session, turn_id) if self._has_room(session) else None

        for turn_id in await self._db.read(queue.waiting):
            if await self._take_queued(partial(claim, turn_id=turn_id)) is None:
                return

    async def workers(self) -> int | None:
        """Returns how many workers are alive, or None if turns are not left to workers."""
        return None

    async def _take_queued(
        self, claim: Callable[[Session], Claim | None], project_id: str | None = None
    ) -> asyncio.Task[None] | None:
        try:
            return await self._runner.take(claim, project_id)
        except StorageError as error:
            self._report_stall(str(error))
            raise

    def _report_stall(self, cause: str) -> None:
        self._feed.line.stalled(cause)

    def _starts_at_once(self, session: Session) -> bool:
        return self._has_room(session) and not queue.waiting(session)

    def _has_room(self, session: Session) -> bool:
        return queue.running_count(session) < self._settings.max_turns
