"""Runs one database's schedules, and sends the requests that its SQL has asked for.

Both are tables in that database (sql/schedules.sql). Whichever process changes a row first does
the work, so each tick runs once, or after a crash not at all.
"""

import asyncio
import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import urlencode

import httpx
from croniter import CroniterError, croniter

from slopweb.backend import limits
from slopweb.backend.backends import Backends
from slopweb.backend.calls import Call
from slopweb.backend.functions import fetching
from slopweb.backend.functions.calling import Caller
from slopweb.backend.functions.log import Line
from slopweb.backend.names import AppDatabase
from slopweb.backend.server import Connection, rows, value
from slopweb.errors import SlopwebError

LATEST = timedelta(minutes=10)
"""How late a tick is still run, as when slopweb was not running at its time."""
RUNS_KEPT = 200
MOST_JOBS = 50
MOST_REQUESTS = 1000

_OWN = re.compile(r"(?:https://[\w-]+\.supabase\.co)?(/(?:functions|rest|auth|storage)/v1/.*)")
_JOBS = f"""SELECT jobid, coalesce(jobname, 'Job ' || jobid), schedule, command, active, changed_at
    FROM cron.job ORDER BY 1 LIMIT {MOST_JOBS}"""
_RUNS = """SELECT jobid, start_time, return_message, CASE
      WHEN status = 'running' AND start_time < now() - interval '10 minutes' THEN 'interrupted'
      ELSE status END
    FROM (SELECT *, row_number() OVER (PARTITION BY jobid ORDER BY runid DESC) AS place
          FROM cron.job_run_details) AS runs
    WHERE place <= 20 ORDER BY runid DESC"""
_CLAIM = """INSERT INTO cron.job_run_details (jobid, tick, is_rehearsal, status)
    VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING RETURNING runid"""
_FINISH = f"""
    WITH old AS (
      DELETE FROM cron.job_run_details WHERE jobid = %(job)s AND runid < (
        SELECT runid FROM cron.job_run_details WHERE jobid = %(job)s
        ORDER BY 1 DESC OFFSET {RUNS_KEPT} LIMIT 1)
    )
    UPDATE cron.job_run_details SET status = %(status)s, return_message = %(said)s, end_time = now()
    WHERE runid = %(run)s"""
_TAKE_REQUESTS = """
    DELETE FROM net.http_request_queue WHERE id IN (
      SELECT id FROM net.http_request_queue WHERE runid IS NOT DISTINCT FROM %s
      ORDER BY 1 LIMIT 10 FOR UPDATE SKIP LOCKED
    ) RETURNING method, url, params, headers, body, at < now() - %s, EXISTS (
      SELECT FROM cron.job_run_details
      WHERE is_rehearsal AND at BETWEEN start_time AND coalesce(end_time, start_time + %s)
        AND (net.http_request_queue.runid IS NULL OR net.http_request_queue.runid = runid)
    )"""
"""A request that a trigger makes during a rehearsal may come of that, and so is one too."""


class Outcome(NamedTuple):
    is_ok: bool
    said: str


@dataclass(frozen=True)
class Job:
    id: int
    name: str
    schedule: str
    command: str
    is_active: bool
    changed_at: datetime

    def ticks_around(self, now: datetime) -> tuple[datetime, datetime] | None:
        """Returns the latest tick and the next, in UTC, or None if the schedule has none."""
        if seconds := re.fullmatch(r"\s*(\d+) seconds?\s*", self.schedule, re.IGNORECASE):
            step = max(1, int(seconds[1]))
            latest = datetime.fromtimestamp(now.timestamp() // step * step, UTC)
            return latest, latest + timedelta(seconds=step)
        with suppress(CroniterError):
            ticks = croniter(self.schedule.replace("$", "L"), now.astimezone(UTC))
            following = ticks.get_next(datetime)
            return ticks.get_prev(datetime), following
        return None


async def jobs_in(connection: Connection) -> list[Job]:
    return [Job(*row) for row in await rows(connection, _JOBS)]


@dataclass(frozen=True)
class Schedules:
    backends: Backends
    database: AppDatabase
    caller: Caller | None = None
    """Who calls the functions, where that is a check."""

    async def jobs(self) -> list[Job]:
        async with self.backends.server.connect(self.database) as connection:
            return await jobs_in(connection)

    async def listed(self) -> list[dict[str, Any]]:
        """Returns each job with its next tick and its latest runs, as they are shown."""
        async with self.backends.server.connect(self.database) as connection:
            runs = await rows(connection, _RUNS)
        return [
            {
                "name": job.name,
                "schedule": job.schedule,
                "command": job.command,
                "next_ms": _ms(ticks[1]) if ticks and job.is_active else None,
                "runs": [
                    {"at_ms": _ms(at), "status": status, "said": said}
                    for job_id, at, said, status in runs
                    if job_id == job.id
                ],
            }
            for job in await self.jobs()
            for ticks in [job.ticks_around(datetime.now(UTC))]
        ]

    async def run_now(self, name: str) -> None:
        for job in await self.jobs():
            if job.name == name:
                return await self.run(job, datetime.now(UTC), by_hand=True)
        raise SlopwebError(f"There is no schedule “{name[:100]}”.")

    async def run(self, job: Job, tick: datetime, *, by_hand: bool = False) -> None:
        # The published app runs the same schedule, and nothing outside should happen twice.
        is_rehearsal = self.database.side == "preview" and not by_hand
        if (run := await self._claim(job, tick, is_rehearsal, "running")) is None:
            return
        try:
            sql = f"SET LOCAL cron.runid = {run}; {job.command}"
            results = await self.backends.run_sql(self.database, sql, 0, read_only=False)
            outcomes = await self._send_requests(run) or [Outcome(True, results[-1].tag)]
        except SlopwebError as error:
            outcomes = [Outcome(False, str(error))]
        failures = [one for one in outcomes if not one.is_ok]
        said = await self._shown("\n".join(one.said for one in failures or outcomes))
        ending = {"status": "failed" if failures else "succeeded", "said": said}
        async with self.backends.server.connect(self.database) as connection:
            await connection.execute(_FINISH, {"job": job.id, "run": run, **ending})

    async def skip(self, job: Job, tick: datetime) -> None:
        """Takes a tick without running it, as the one before is still running."""
        await self._claim(job, tick, False, "skipped")

    async def send_for_triggers(self) -> None:
        for outcome in await self._send_requests(None):
            if not outcome.is_ok:
                line = Line.now("a trigger", "error", await self._shown(outcome.said))
                if self.caller and self.caller.trial:
                    self.caller.trial.lines.append(line)
                else:
                    self.backends.functions.log.add(self.database, line)

    async def _claim(self, job: Job, tick: datetime, is_rehearsal: bool, status: str) -> int | None:
        async with self.backends.server.connect(self.database) as connection:
            run = await value(connection, _CLAIM, job.id, tick, is_rehearsal, status)
        return None if run is None else int(run)

    async def _shown(self, text: str) -> str:
        mask = await self.backends.secrets.mask(self.database.project_id)
        return mask(text)[:2000].replace("\0", "")

    async def _send_requests(self, run: int | None) -> list[Outcome]:
        outcomes: list[Outcome] = []
        while len(outcomes) < MOST_REQUESTS:
            async with self.backends.server.connect(self.database) as connection:
                taken = await rows(connection, _TAKE_REQUESTS, run, LATEST, LATEST)
            if not taken:
                return outcomes
            sending = (self._send(_call(*one[:5]), *one[5:]) for one in taken)
            outcomes += await asyncio.gather(*sending)
        if run is not None:
            async with self.backends.server.connect(self.database) as connection:
                drop = "DELETE FROM net.http_request_queue WHERE runid = %s"
                if (await connection.execute(drop, [run])).rowcount:
                    outcomes.append(Outcome(False, f"A run can make {MOST_REQUESTS:,} requests."))
        return outcomes

    async def _send(self, call: Call, is_late: bool, is_rehearsal: bool) -> Outcome:
        backends, place = self.backends, call.url.partition("?")[0]
        if is_late:
            return Outcome(False, f"{place} was not called, as that was too long overdue.")
        try:
            if own := _OWN.fullmatch(call.url):
                caller = self.caller or Caller(await backends.visit_by_no_one(self.database))
                caller = replace(caller, reaches=frozenset({"mail"})) if is_rehearsal else caller
                key = (await backends.server.keys(self.database)).secret
                headers = {**call.headers, "authorization": f"Bearer {key}", "apikey": key}
                answer = await backends.functions.respond(
                    caller, replace(call, url=own[1], headers=headers)
                )
            elif is_rehearsal or self.caller:
                return Outcome(True, f"{place} is left out in the preview.")
            else:
                answer = await fetching.fetch_outside(backends.outgoing, call)
            async with asyncio.timeout(limits.CALL_SECONDS):
                await answer.whole()
        except (SlopwebError, httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValueError) as error:
            return Outcome(False, f"{place} failed. {error}")
        return Outcome(answer.status < 400, f"{place} answered {answer.status}.")


def _call(method: str, url: str, params: Any, headers: Any, body: Any) -> Call:
    if params and isinstance(params, dict):
        url += ("&" if "?" in url else "?") + urlencode(params)
    given = headers.items() if isinstance(headers, dict) else ()
    sent = {"content-type": "application/json"} | {name.lower(): str(text) for name, text in given}
    return Call(method, url, sent, b"" if body is None else json.dumps(body).encode(), "a schedule")


def _ms(time: datetime) -> int:
    return int(time.timestamp() * 1000)
