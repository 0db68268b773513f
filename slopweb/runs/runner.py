"""Runs turns in this process, and sees that each ends or goes back to the queue."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import Context
from typing import Any, Literal, NamedTuple, TypeVar

from sqlmodel import Session

from slopweb import fairness
from slopweb.agent import loop
from slopweb.agent.journal import Journal
from slopweb.agent.steps import WaitingError, find_problems
from slopweb.agent.turn_models import TurnModels
from slopweb.backend.backends import Backends
from slopweb.demo import scripted
from slopweb.errors import SlopwebError
from slopweb.fetching.fetcher import Fetcher
from slopweb.inspection.inspector import Inspector
from slopweb.mcp.connections import McpConnections
from slopweb.models.registry import Models
from slopweb.preview.bundler import Bundler
from slopweb.runs.feed import Feed
from slopweb.shielding import shield
from slopweb.store.chat import origins, queue, turns
from slopweb.store.chat.queue import Claim
from slopweb.store.chat.turns import Lease, LeaseLostError
from slopweb.store.engine.database import Database, StorageError
from slopweb.trajectory.events import Draft, Ending

LAST_BUILD = 3
"""Seconds that a closing process waits for builds of finished work."""
QUICK_BUILD = 0.1

T = TypeVar("T")

logger = logging.getLogger(__name__)


class _Work(NamedTuple):
    journal: Journal
    task: asyncio.Task[None]


class Runner:
    def __init__(
        self,
        db: Database,
        feed: Feed,
        bundler: Bundler,
        models: Models,
        max_steps: int,
        inspector: Inspector | None = None,
        backends: Backends | None = None,
        fetcher: Fetcher | None = None,
        mcp: McpConnections | None = None,
    ) -> None:
        self._db = db
        self._feed = feed
        self._bundler = bundler
        self._models = models
        self._max_steps = max_steps
        self._inspector = inspector
        self._backends = backends
        self._fetcher = fetcher
        self._mcp = mcp
        self._work: dict[Lease, _Work] = {}
        self._supervisors: set[asyncio.Task[Any]] = set()
        self._late_builds: set[asyncio.Task[None]] = set()
        self._closing = False
        self.wants_sweep = asyncio.Event()

    @property
    def turn_ids(self) -> list[str]:
        return [lease.turn_id for lease in self._work]

    async def take(
        self, claim: Callable[[Session], Claim | None], project_id: str | None = None
    ) -> asyncio.Task[None] | None:
        """Commits a claim and runs its turn: both or neither, even if the caller is cancelled.

        The task is done when this process has let go of the turn.
        """

        async def take() -> asyncio.Task[None] | None:
            claimed = await self._db.write_to(project_id, claim)
            return self._launch(claimed) if claimed else None

        return await shield(_keep(self._supervisors, take()))

    def stop(self, turn_id: str) -> None:
        for lease, work in self._work.items():
            if lease.turn_id == turn_id:
                _cancel_once(work.task)

    def build_later(self, project_id: str) -> None:
        """Builds in the background, so that a save or an interrupted turn can end at once."""
        _keep(self._late_builds, self._build(project_id))

    def announce_and_build(self, project_id: str) -> None:
        """Tells watchers of a change once, with its build, unless that takes a while."""

        async def announce() -> None:
            await asyncio.wait(
                [_keep(self._late_builds, self._build(project_id))], timeout=QUICK_BUILD
            )
            self._feed.logged(project_id)

        _keep(self._late_builds, announce())

    async def keep_beating(self, pace: float) -> None:
        """Keeps renewing all leases in one write, which saves drafts and picks up Stop."""
        before: dict[Lease, Draft | None] = {}
        while True:
            await asyncio.sleep(pace)
            try:
                drafts = {lease: work.journal.draft() for lease, work in self._work.items()}
                unwanted = await self._db.write_at_once(turns.heartbeat, drafts) if drafts else ()
            except StorageError:
                continue  # Each turn finds that out with its own next write.
            for lease, draft in drafts.items():
                if lease in unwanted and lease in self._work:
                    _cancel_once(self._work[lease].task)
                elif draft != before.get(lease):
                    self._feed.announce(lease.project_id)
            before = drafts

    async def close(self) -> None:
        self._closing = True
        for work in self._work.values():
            _cancel_once(work.task)
        while unfinished := [task for task in self._supervisors if not task.done()]:
            await asyncio.wait(unfinished)
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*self._late_builds), LAST_BUILD)

    def _launch(self, claim: Claim) -> asyncio.Task[None]:
        journal = Journal(self._db, claim.lease, self._models.redactor, self._feed)
        work = self._work[claim.lease] = _Work(journal, _detached(self._run(journal, claim)))
        if self._closing:
            work.task.cancel()
        self._feed.logged(claim.lease.project_id)
        logger.info("A turn runs.", extra=_about(claim.lease))
        return _keep(self._supervisors, self._supervise(work))

    async def _run(self, journal: Journal, claim: Claim) -> None:
        if claim.model_id is None:
            turn_models = TurnModels(scripted.model())
        else:
            turn_models = self._models.for_turn(await self._models.catalog(), claim.model_id)
            journal.redactor = self._models.redactor
        services = (self._inspector, self._backends, self._fetcher, self._mcp)
        with fairness.working_for(claim.lease.project_id):
            await loop.work(journal, turn_models, self._bundler, self._max_steps, *services)

    async def _supervise(self, work: _Work) -> None:
        lease = work.journal.lease
        try:
            await asyncio.wait([work.task])
            while not await self._let_go(work):
                if self._closing:
                    return
                await asyncio.sleep(1)
        except LeaseLostError:
            logger.warning("A turn was taken from this process.", extra=_about(lease))
        except Exception:
            # Its lease will run out, which puts it back in the queue.
            logger.exception("Could not end a turn.", extra=_about(lease))
        finally:
            work.journal.show(None)
            self._feed.troubled(lease.project_id, "")
            del self._work[lease]
            self.wants_sweep.set()

    async def _let_go(self, work: _Work) -> bool:
        """Records how the work ended. While that cannot be written, watchers are told why."""
        journal, lease = work.journal, work.journal.lease
        try:
            status = await self._record_end(journal, work.task)
        except StorageError as trouble:
            if self._feed.troubled(lease.project_id, str(trouble)):
                logger.error("A turn waits for the database: %s", trouble.__cause__)
            return False
        logger.info("A turn is %s.", status, extra=_about(lease))
        self.build_later(lease.project_id)
        _keep(self._late_builds, self._index(lease.project_id))
        return True

    async def _record_end(self, journal: Journal, task: asyncio.Task[None]) -> str:
        if not task.cancelled() and isinstance(waiting := task.exception(), WaitingError):
            await journal.wait(waiting.event)
            return "waiting"
        status, error = self._outcome(task)
        if status == "interrupted":
            await journal.interrupt(error or "")
        else:
            await journal.end(status, error)
        return status

    def _outcome(
        self, task: asyncio.Task[None]
    ) -> tuple[Ending | Literal["interrupted"], str | None]:
        if task.cancelled():
            return ("interrupted", queue.SHUT_DOWN) if self._closing else ("stopped", None)
        match error := task.exception():
            case None:
                return "completed", None
            case StorageError():
                return "interrupted", str(error)
            case SlopwebError():
                return "failed", str(error)
            case LeaseLostError():
                raise error
            case _:
                logger.error("A turn crashed.", exc_info=error)
                return "failed", f"slopweb crashed: {type(error).__name__}.\n\nIts log says more."

    async def _build(self, project_id: str) -> None:
        try:
            if (current := await self._db.read(turns.left_unbuilt, project_id)) is not None:
                with fairness.working_for(project_id):
                    problems = await find_problems(self._bundler, current)
                await self._db.write_to(
                    project_id, turns.record_late_build, project_id, current, problems
                )
                self._feed.logged(project_id)
        except Exception as error:
            logger.warning("Project %s is not built yet: %s", project_id, error)

    async def _index(self, project_id: str) -> None:
        """Notes which lines a turn wrote, so that no later question has many turns to replay."""
        with suppress(StorageError):
            await origins.catch_up(self._db, project_id)


def _about(lease: Lease) -> dict[str, str]:
    return {"project": lease.project_id, "turn": lease.turn_id}


def _keep(tasks: set[asyncio.Task[Any]], work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    tasks.add(task := _detached(work))
    task.add_done_callback(tasks.discard)
    return task


def _cancel_once(work: asyncio.Task[None]) -> None:
    """Cancels a task only once, as a second cancellation would interrupt its clean-up."""
    if not work.cancelling():
        work.cancel()


def _detached(coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Starts a task that keeps no context of the request that started it."""
    return asyncio.create_task(coroutine, context=Context())
