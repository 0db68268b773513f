"""Finds the schedules that are due, in every app's databases. Each process that stays runs one.

It looks into a database only when a tick is due there, or when PostgreSQL has counted a write.
"""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlmodel import Session

from slopweb.backend.backends import Backends
from slopweb.backend.names import PREFIX, AppDatabase
from slopweb.backend.schedules import LATEST, Job, Schedules, jobs_in
from slopweb.backend.server import rows
from slopweb.errors import SlopwebError
from slopweb.store.engine.database import Database
from slopweb.store.tables import Project, Site, Tree
from slopweb.supabase_layout import has_backend

PACE = 1.0
SELDOM = timedelta(seconds=15)
"""How often to look into a busy database whose functions and triggers make no requests."""

_WRITES = """SELECT datname, datid::bigint + tup_inserted + tup_updated + tup_deleted
    FROM pg_stat_database WHERE starts_with(datname, %s) AND datname ~ '_(preview|published)$'"""
_WAITING = """SELECT EXISTS (SELECT FROM slopweb.outbox WHERE status = 'new'),
    EXISTS (SELECT FROM net.http_request_queue WHERE runid IS NULL),
    EXISTS (SELECT FROM pg_proc WHERE oid >= 16384 AND strpos(prosrc, 'net.http_post(') > 0)"""
_LOOKS_AT_ONCE = 8
_NEVER = datetime.max.replace(tzinfo=UTC)

logger = logging.getLogger(__name__)


@dataclass
class _Known:
    writes: int = -1
    calm_until: datetime = field(default_factory=lambda: datetime.now(UTC))
    due: datetime = _NEVER
    ticks: dict[int, datetime] = field(default_factory=dict)
    """The latest tick of each job that this process has tried to claim."""


class Scheduler:
    def __init__(self, db: Database, backends: Backends) -> None:
        self._db = db
        self._backends = backends
        self._known: dict[AppDatabase, _Known] = {}
        self._tasks: dict[object, asyncio.Task[None]] = {}

    async def keep_ticking(self) -> None:
        server = self._backends.server
        try:
            while True:
                await asyncio.sleep(PACE)
                with suppress(SlopwebError):
                    if server.may_have_data:
                        async with server.admin() as admin:
                            while True:
                                self._round(dict(await rows(admin, _WRITES, PREFIX)))
                                await asyncio.sleep(PACE)
        finally:
            for task in (tasks := list(self._tasks.values())):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _round(self, writes: dict[str, int]) -> None:
        now, databases = datetime.now(UTC), filter(None, map(AppDatabase.named, writes))
        self._known = {one: self._known.get(one) or _Known() for one in databases}
        for database, known in self._known.items():
            has_changed = writes[database.name] != known.writes and now >= known.calm_until
            has_room = sum(isinstance(key, AppDatabase) for key in self._tasks) < _LOOKS_AT_ONCE
            if (has_changed or now >= known.due) and has_room and database not in self._tasks:
                known.writes = writes[database.name]
                self._begin(database, self._look(database, known))

    async def _look(self, database: AppDatabase, known: _Known) -> None:
        now, schedules = datetime.now(UTC), Schedules(self._backends, database)
        known.due = known.calm_until = now + SELDOM  # In case it fails.
        async with self._backends.server.connect(database) as connection:
            [(has_mail, has_requests, makes_requests)] = await rows(connection, _WAITING)
            jobs = [job for job in await jobs_in(connection) if job.is_active]
        if (jobs or has_requests) and not await self._db.read(_is_in_use, database):
            known.due = now + 4 * SELDOM
            return
        if has_mail:
            self._backends.mailer.send_new_soon(database)
        if has_requests:
            self._begin((database, "requests"), schedules.send_for_triggers())
        known.due = min((self._tick(schedules, known, job, now) for job in jobs), default=_NEVER)
        known.calm_until = now if makes_requests else now + SELDOM

    def _tick(self, schedules: Schedules, known: _Known, job: Job, now: datetime) -> datetime:
        """Begins a job's latest tick, unless its last is still running. Returns its next."""
        latest, following = job.ticks_around(now) or (job.changed_at, _NEVER)
        if latest > max(job.changed_at, now - LATEST) and known.ticks.get(job.id) != latest:
            known.ticks[job.id] = latest
            if (key := (schedules.database, job.id)) in self._tasks:
                self._begin((*key, latest), schedules.skip(job, latest))
            else:
                self._begin(key, schedules.run(job, latest))
        return following

    def _begin(self, key: object, work: Coroutine[Any, Any, object]) -> None:
        async def run() -> None:
            try:
                await work
            except SlopwebError:
                pass  # The database was away, or is being replaced.
            except Exception:
                logger.exception("A schedule failed.")
            finally:
                del self._tasks[key]

        if key in self._tasks:
            work.close()
        else:
            self._tasks[key] = asyncio.create_task(run())


def _is_in_use(session: Session, database: AppDatabase) -> bool:
    project = session.get(Project, database.project_id)
    if project is None or project.deleted_at_ms:
        return False
    if database.side == "preview":
        return has_backend(session.get_one(Tree, project.id).current)
    site = session.get(Site, project.id)
    return site is not None and site.live is not None
