"""Runs a studio's background work, for as long as it is open."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from slopweb.backend.backends import Backends
from slopweb.errors import SlopwebError
from slopweb.runs.dispatch import Chore, Dispatcher
from slopweb.store.apps import purging
from slopweb.store.chat import pending
from slopweb.store.engine.database import BusyError, Database, StorageError
from slopweb.store.tables import now_ms

SWEEP = 1
"""Seconds between looks for turns whose process has died, and for work that waits."""
PURGE = 3600
_PURGE_AGAIN = 60
_REST = 2

logger = logging.getLogger(__name__)


@asynccontextmanager
async def running(*chores: Chore) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(persist(chore)) for chore in chores]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def persist(chore: Chore) -> None:
    """Runs a chore, and restarts it after any failure, such as an outage of the database."""
    task = asyncio.current_task()
    assert task is not None
    while True:
        try:
            await chore()
        except StorageError as error:
            logger.warning("%s %s", error, error.__cause__)
        except Exception:
            logger.exception("Background work failed, and starts over.")
        if task.cancelling():
            return  # Its clean-up has failed, which hid the cancellation.
        await asyncio.sleep(_REST)


class Sweeper:
    def __init__(
        self,
        db: Database,
        dispatcher: Dispatcher,
        wanted: asyncio.Event,
        send_pending: Callable[[str, str, int | None], Awaitable[None]],
        backends: Backends | None = None,
    ) -> None:
        self._backends = backends
        self._db = db
        self._dispatcher = dispatcher
        self._wanted = wanted
        self._send_pending = send_pending
        self._purge_at = 0.0

    async def keep_sweeping(self) -> None:
        while True:
            self._wanted.clear()
            await self._dispatcher.adopt_orphans()
            if self._dispatcher.serves:
                await self._serve()
            with suppress(TimeoutError):
                async with asyncio.timeout(SWEEP):
                    await self._wanted.wait()

    async def _serve(self) -> None:
        await self._dispatcher.advance()
        for author_id, project_id, pending_id in await self._db.read(pending.due):
            try:
                await self._send_pending(author_id, project_id, pending_id)
            except SlopwebError as refusal:  # It stays in the chat, and is tried again.
                await self._db.write_to(project_id, pending.explain, pending_id, str(refusal))
        if time.monotonic() >= self._purge_at:
            self._purge_at = time.monotonic() + PURGE
            began_ms = now_ms()
            if self._backends:
                await self._backends.purge()
            try:
                await self._db.write_alone(purging.purge, began_ms)
            except BusyError:
                self._purge_at = time.monotonic() + _PURGE_AGAIN
