"""Runs turns in this process, and sees that each ends with an event, however it ends."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from contextvars import Context
from typing import Any

from slopweb.agent import loop
from slopweb.agent.hands import find_problems
from slopweb.agent.journal import Journal
from slopweb.errors import SlopwebError
from slopweb.preview.bundler import Bundler
from slopweb.runs.feed import Feed
from slopweb.store import files, turns
from slopweb.store.database import Database
from slopweb.store.turns import Lease, LeaseLostError, Orphan
from slopweb.trajectory.events import Ending

HEARTBEAT = 0.3
"""Seconds. It is also how soon another process sees new text, and how soon its Stop is seen."""
LAST_BUILD = 3
"""Seconds that a closing process waits for builds of finished work."""

INTERRUPTED = (
    "slopweb was shut down during this turn.\n\nIts finished work is kept. Retry to go on."
)

logger = logging.getLogger(__name__)


class Runner:
    def __init__(self, db: Database, feed: Feed, bundler: Bundler, max_steps: int) -> None:
        self._db = db
        self._feed = feed
        self._bundler = bundler
        self._max_steps = max_steps
        self._work: dict[Lease, asyncio.Task[None]] = {}
        self._supervisors: set[asyncio.Task[None]] = set()
        self._late_builds: set[asyncio.Task[None]] = set()
        self._closing = False
        self.turn_ended = asyncio.Event()

    @property
    def turn_ids(self) -> list[str]:
        return [lease.turn_id for lease in self._work]

    def launch(self, journal: Journal, crew: loop.Crew) -> None:
        work = _detached(loop.work(journal, crew, self._bundler, self._max_steps))
        self._work[journal.lease] = work
        _keep(self._supervisors, _detached(self._supervise(journal, work)))

    def stop(self, turn_id: str) -> None:
        for lease, work in self._work.items():
            if lease.turn_id == turn_id:
                _cancel_once(work)

    async def bury(self, journal: Journal, orphan: Orphan) -> None:
        """End a turn whose process died, with what it had shown by then."""
        if draft := orphan.draft:
            journal.show(lambda: draft)
        if orphan.stop_requested:
            await self._end(journal, "stopped", None, orphan.last_seen_ms)
        else:
            await self._end(journal, "failed", INTERRUPTED, orphan.last_seen_ms)

    async def close(self) -> None:
        self._closing = True
        for work in self._work.values():
            _cancel_once(work)
        await asyncio.gather(*self._supervisors)
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*self._late_builds), LAST_BUILD)

    async def _supervise(self, journal: Journal, work: asyncio.Task[None]) -> None:
        try:
            while not (await asyncio.wait([work], timeout=HEARTBEAT))[0]:
                if await journal.heartbeat():
                    _cancel_once(work)
            await self._end(journal, *self._ending(work))
        except LeaseLostError:
            logger.warning("Turn %s was taken over by another process.", journal.lease.turn_id)
        except Exception:
            # The lease will run out, and whoever sees that first ends the turn.
            logger.exception("Could not write turn %s.", journal.lease.turn_id)
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)
            journal.show(None)
            del self._work[journal.lease]

    def _ending(self, work: asyncio.Task[None]) -> tuple[Ending, str | None]:
        if work.cancelled():
            return ("failed", INTERRUPTED) if self._closing else ("stopped", None)
        match error := work.exception():
            case None:
                return "completed", None
            case SlopwebError():
                return "failed", str(error)
            case LeaseLostError():
                raise error
            case _:
                logger.error("A turn crashed.", exc_info=error)
                return "failed", f"slopweb crashed: {type(error).__name__}.\n\nIts log says more."

    async def _end(
        self, journal: Journal, status: Ending, error: str | None, at_ms: int | None = None
    ) -> None:
        await journal.end(status, error, at_ms)
        self.build_later(journal.lease.project_id)
        self.turn_ended.set()

    def build_later(self, project_id: str) -> None:
        """An interrupted turn or a save ends at once, and the preview catches up afterwards."""
        _keep(self._late_builds, _detached(self._build(project_id)))

    async def _build(self, project_id: str) -> None:
        try:
            if await self._db.read(files.need_build, project_id):
                current = await self._db.read(files.current, project_id)
                problems = await find_problems(self._bundler, current)
                await self._db.write(turns.record_late_build, project_id, current, problems)
                self._feed.logged(project_id)
        except Exception as error:
            logger.warning("Project %s is not built yet: %s", project_id, error)


def _keep(tasks: set[asyncio.Task[None]], task: asyncio.Task[None]) -> None:
    tasks.add(task)
    task.add_done_callback(tasks.discard)


def _cancel_once(work: asyncio.Task[None]) -> None:
    """A second cancellation would interrupt the clean-up after the first."""
    if not work.cancelling():
        work.cancel()


def _detached(coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """A task that holds on to nothing of the request that started it."""
    return asyncio.create_task(coroutine, context=Context())
