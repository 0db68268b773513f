"""Runs turns in this process, and sees that each ends with an event, however it ends."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass
from typing import Any

from slopweb.agent import loop
from slopweb.agent.journal import Journal
from slopweb.errors import SlopwebError
from slopweb.preview.bundler import Bundler
from slopweb.providers.model import Model
from slopweb.store.turns import LeaseLostError, Orphan
from slopweb.trajectory.events import Ending

HEARTBEAT = 0.3
"""Seconds. It is also how soon another process sees new text, and how soon its Stop is seen."""
LAST_BUILD = 3
"""Seconds that an ending turn waits for a build of its finished work."""

INTERRUPTED = (
    "slopweb was shut down during this turn.\n\nIts finished work is kept. Retry to go on."
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Run:
    work: asyncio.Task[None]
    supervisor: asyncio.Task[None]


class Runner:
    def __init__(self, bundler: Bundler, max_steps: int) -> None:
        self._bundler = bundler
        self._max_steps = max_steps
        self._runs: dict[str, _Run] = {}
        self._closing = False

    @property
    def turn_ids(self) -> list[str]:
        return list(self._runs)

    def launch(self, journal: Journal, model: Model) -> None:
        turn_id = journal.lease.turn_id
        work = _detached(loop.work(journal, model, self._bundler, self._max_steps))
        run = self._runs[turn_id] = _Run(work, _detached(self._supervise(journal, work)))

        def forget(_: object) -> None:
            if self._runs.get(turn_id) is run:
                del self._runs[turn_id]

        run.supervisor.add_done_callback(forget)

    def stop(self, turn_id: str) -> None:
        if run := self._runs.get(turn_id):
            _cancel_once(run.work)

    async def bury(self, journal: Journal, orphan: Orphan) -> None:
        """End a turn whose process died, with what it had shown by then."""
        if draft := orphan.draft:
            journal.show(lambda: draft)
        try:
            if orphan.stop_requested:
                await self._end(journal, "stopped", None, orphan.last_seen_ms)
            else:
                await self._end(journal, "failed", INTERRUPTED, orphan.last_seen_ms)
        finally:
            journal.show(None)

    async def close(self) -> None:
        self._closing = True
        runs = list(self._runs.values())
        for run in runs:
            _cancel_once(run.work)
        await asyncio.gather(*(run.supervisor for run in runs))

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
        # If this build cannot be had now, the next turn begins by owing it.
        with suppress(TimeoutError, SlopwebError):
            async with asyncio.timeout(LAST_BUILD):
                await loop.build(journal, self._bundler)
        await journal.end(status, error, at_ms)


def _cancel_once(work: asyncio.Task[None]) -> None:
    """A second cancellation would interrupt the clean-up after the first."""
    if not work.cancelling():
        work.cancel()


def _detached(coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """A task that holds on to nothing of the request that started it."""
    return asyncio.create_task(coroutine, context=Context())
