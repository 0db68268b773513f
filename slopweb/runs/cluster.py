"""Runs turns across processes on one PostgreSQL, with Procrastinate jobs and NOTIFY.

The `turn` table says what is queued, and a lease says who may write. A job only calls a worker's
attention to a turn, so one that is lost is made again, and one too many finds nothing to claim.
"""

import asyncio
from contextlib import suppress
from functools import partial
from typing import cast

import procrastinate
import psycopg
from procrastinate.exceptions import AlreadyEnqueued
from procrastinate.jobs import Status
from procrastinate.schema import SchemaManager
from sqlalchemy.dialects.postgresql import array
from sqlmodel import Session, func, select, text

from slopweb.runs.dispatch import Chore, Dispatcher
from slopweb.runs.feed import Feed
from slopweb.runs.runner import Runner
from slopweb.settings import Settings
from slopweb.store.chat import queue
from slopweb.store.engine.database import Database
from slopweb.store.engine.postgres import DISK_FULL, Postgres
from slopweb.store.tables import TurnRow

CHANNEL = "slopweb_news"
JOBS_SCHEMA = "slopweb_jobs"
_STALLED = "stalled: "
"""It begins a notice that says why a turn could not start. Any other is a project's id."""
_WORKER_BEAT = 2
_WORKER_SILENCE = 15
"""Seconds after which a worker no longer counts as alive."""


class Cluster(Dispatcher):
    heartbeat = 0.1
    """The heartbeat is quicker here, as every watcher is in another process."""

    def __init__(self, db: Database, feed: Feed, runner: Runner, settings: Settings) -> None:
        assert isinstance(db, Postgres)
        super().__init__(db, feed, runner, settings)
        self._postgres = db
        in_schema = f"{db.options.get('options', '')} -c search_path={JOBS_SCHEMA}"
        connector = procrastinate.PsycopgConnector(
            kwargs=db.options | {"options": in_schema}, min_size=1, max_size=3, timeout=5
        )
        self._jobs = procrastinate.App(connector=connector)
        self._job = self._jobs.task(name="run_turn")(self._run_turn)
        self._news: set[str] = set()
        self._has_news = asyncio.Event()
        feed.announce, feed.line.count_workers = self._announce, _count_workers

    async def open(self, *, serves: bool, works: bool) -> list[Chore]:
        chores = [*await super().open(serves=serves, works=works), self._send_news]
        if serves:
            await self._db.write(_make_job_tables)
            await self._jobs.open_async()
            chores += [self._hear_news, self._work] if works else [self._hear_news]
        return chores

    async def close(self) -> None:
        await super().close()
        await self._jobs.close_async()

    async def advance(self) -> None:
        try:
            await self._offer_jobs()
        except procrastinate.exceptions.ConnectorException as error:
            if isinstance(error.__cause__, psycopg.errors.DiskFull):
                self._report_stall(DISK_FULL)
            raise

    async def _offer_jobs(self) -> None:
        jobs = self._jobs.job_manager
        if waiting := await self._db.read(queue.waiting):
            offered = {job.queueing_lock for job in await jobs.list_jobs_async(status="todo")}
            for turn_id in (turn_id for turn_id in waiting if turn_id not in offered):
                with suppress(AlreadyEnqueued):
                    await self._job.configure(queueing_lock=turn_id).defer_async(turn_id=turn_id)
        for job in await jobs.get_stalled_jobs(seconds_since_heartbeat=_WORKER_SILENCE):
            with suppress(procrastinate.exceptions.ConnectorException):  # Another was first.
                await jobs.finish_job(job, Status.ABORTED, delete_job=True)

    async def workers(self) -> int:
        return await self._db.read(_count_workers)

    def _starts_at_once(self, session: Session) -> bool:
        return False

    async def _work(self) -> None:
        await self._jobs.run_worker_async(
            concurrency=self._settings.max_turns,
            delete_jobs="always",
            install_signal_handlers=False,
            shutdown_graceful_timeout=0,
            update_heartbeat_interval=_WORKER_BEAT,
        )

    async def _run_turn(self, turn_id: str) -> None:
        queued = await self._db.read(lambda session: session.get(TurnRow, turn_id))
        claim = partial(queue.claim, turn_id=turn_id)
        if queued and (turn := await self._take_queued(claim, queued.project_id)):
            # The runner alone decides what a shutdown means for the turn.
            await asyncio.shield(turn)

    def _report_stall(self, cause: str) -> None:
        """A notice needs no room on the disk, so it gets through when a write does not."""
        self._announce(_STALLED + cause)

    def _announce(self, project_id: str) -> None:
        self._news.add(project_id)
        self._has_news.set()

    async def _send_news(self) -> None:
        while await self._has_news.wait():
            self._has_news.clear()
            news, self._news = self._news, set()
            await self._db.read(_notify, news)

    async def _hear_news(self) -> None:
        options = self._postgres.options
        async with await psycopg.AsyncConnection.connect(**options, autocommit=True) as connection:
            await connection.execute(f"LISTEN {CHANNEL}")
            async for notice in connection.notifies():
                if notice.payload.startswith(_STALLED):
                    self._feed.line.stalled(notice.payload.removeprefix(_STALLED))
                else:
                    self._feed.heard(notice.payload)


def _job_tables_version(session: Session) -> str | None:
    comment = func.obj_description(func.to_regnamespace(JOBS_SCHEMA), "pg_namespace")
    return cast(str | None, session.scalar(select(comment)))


def _make_job_tables(session: Session) -> None:
    """Creates Procrastinate's tables. Another version's are dropped, as jobs hold no data."""
    if _job_tables_version(session) != (version := procrastinate.__version__):
        session.connection().connection.cursor().execute(
            f"DROP SCHEMA IF EXISTS {JOBS_SCHEMA} CASCADE; CREATE SCHEMA {JOBS_SCHEMA};"
            f"COMMENT ON SCHEMA {JOBS_SCHEMA} IS '{version}';"
            f"SET LOCAL search_path = {JOBS_SCHEMA}; {SchemaManager.get_schema()}"
        )


def _count_workers(session: Session) -> int:
    alive = text(
        f"SELECT count(*) FROM {JOBS_SCHEMA}.procrastinate_workers"
        f" WHERE last_heartbeat > now() - interval '{_WORKER_SILENCE} seconds'"
    )
    return int(session.scalar(alive)) if _job_tables_version(session) else 0


def _notify(session: Session, project_ids: set[str]) -> None:
    session.execute(select(func.pg_notify(CHANNEL, func.unnest(array(project_ids)))))
