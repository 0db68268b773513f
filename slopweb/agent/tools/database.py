"""The tools that change the schema of the app's database, and run SQL on the preview's."""

import json
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from pydantic import Field

from slopweb.agent import backend_files
from slopweb.agent.outcomes import Files, Outcome, ToolError, as_tool_error, written
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.backend import access_trials, catalog, client_types, migrations, schedules
from slopweb.backend.backends import Backends
from slopweb.backend.names import AppDatabase
from slopweb.backend.server import Connection, UnavailableError
from slopweb.backend.statements import Result, SqlError, split
from slopweb.preview.dependencies import MANIFEST, Manifest
from slopweb.store.apps.paths import require_new_path
from slopweb.supabase_layout import CLIENT, MIGRATIONS, TYPES, has_backend, migrations_in
from slopweb.trajectory.events import Display
from slopweb.trajectory.wording import gist, plain_name

MOST_ROWS = 50
LONGEST_RESULT = 8000


class AddMigration(Tool):
    """Change the app's PostgreSQL database, as on Supabase: tables, policies, functions, buckets
    and the rows that it starts with. The first call turns the backend on, and a guide follows.

    Every table needs `enable row level security`, and a policy for each thing that people may do.
    """

    name = "add_migration"
    effect = Effect.CHANGES_PROJECT
    may_run_again = True
    display = Display(
        doing="Changing the database",
        done="Added the migration",
        failed="Could not add the migration",
        icon="database",
        subject=("name",),
        guests_see="successes",
    )

    title: str = Field(alias="name", max_length=200, description="Such as create_bookings.")
    sql: str

    async def perform(self, context: ToolContext) -> Outcome:
        backends, files = context.require_backends(), context.files
        if not has_backend(files) and CLIENT in files:
            raise ToolError(
                "This app uses a Supabase project elsewhere, which you cannot reach. Write the "
                f"migration as a file in {MIGRATIONS}, and tell the user to run it there."
            )
        if not split(self.sql):
            raise ToolError("The migration has no statement.")
        with as_tool_error():
            try:
                return await self._add(context, backends)
            except SqlError as error:
                raise ToolError(f"Nothing was changed. {error}") from None

    async def _add(self, context: ToolContext, backends: Backends) -> Outcome:
        files, journal, sql = context.files, context.journal, f"{self.sql.rstrip()}\n".encode()
        support = backend_files.missing(files)
        if MANIFEST in support:
            await self.report(context, "Installing the Supabase client")
            await context.bundler.installer.folder(Manifest(support).dependencies)
        slow = "Installing PostgreSQL, which happens once" * backends.needs_install
        await self.report(context, slow)

        async with backends.preview(journal.lease.project_id, from_nothing=True) as database:
            path = self._path(files, sql)
            if path in files:  # A crash came between the migration and its result.
                return Outcome(f"{path} has been applied already, and was not run again.")
            require_new_path(path, files)
            outcome = written(files, path, sql)
            await _snapshot(context, backends)
            async with backends.server.connect(database) as connection, connection.transaction():
                await migrations.apply_one(connection, path, sql)
                for job in await schedules.jobs_in(connection):
                    if job.ticks_around(job.changed_at) is None:
                        raise SqlError(f"The schedule {job.name} would never run: {job.schedule}")
                writes = {**support, path: sql, TYPES: await client_types.typescript(connection)}
                told = [f"Applied {path}, and updated {TYPES}.", *await _warnings(connection)]
                # The file comes first. After a crash, a file that was not applied is applied.
                await journal.record(writes=writes)
        # A check that passes ends the turn, so its own report would come too late to act on.
        wanted = migrations_in({**files, **writes})
        with suppress(UnavailableError, SqlError):
            report = await backends.access(database, wanted, with_data=False)
            told += ["Who can do what, found by trying:", *map(str, report[:MOST_ROWS])]
        return replace(outcome, result="\n".join(told), writes=writes, label="")

    def _path(self, files: Files, sql: bytes) -> str:
        """Returns a path that sorts after all others, or the latest if that is this migration."""
        ending = f"_{plain_name(self.title, 60).replace('-', '_') or 'migration'}.sql"
        latest = max(migrations_in(files), default="")
        if latest.endswith(ending) and files[latest] == sql:
            return latest
        number = re.match(r"\d{14}", latest.removeprefix(MIGRATIONS))
        now = int(time.strftime("%Y%m%d%H%M%S", time.gmtime()))
        return f"{MIGRATIONS}{max(now, int(number[0]) + 1 if number else 0)}{ending}"


class RunSql(Tool):
    """Run SQL on the preview's database as its owner, whom no policy restricts.

    It reads and changes rows, but not the schema. The published app gets none of its changes.
    """

    name = "run_sql"
    effect = Effect.READS  # It sees to that itself in Plan mode, where a write is refused.
    may_run_again = False
    display = Display(
        doing="Running SQL", done="Ran SQL", failed="The SQL failed", icon="database", gist="sql"
    )

    sql: str

    async def perform(self, context: ToolContext) -> Outcome:
        if not has_backend(context.files):
            raise ToolError("The app has no database here. add_migration gives it one.")
        with as_tool_error():
            return await self._run(context, context.require_backends())

    async def _run(self, context: ToolContext, backends: Backends) -> Outcome:
        writing: dict[str, Any] = {}

        @asynccontextmanager
        async def after_snapshot() -> AsyncIterator[None]:
            if context.mode == "plan":
                raise ToolError("Plan mode can only read the database. Answer with the plan.")
            await _snapshot(context, backends)
            writing.update(label="Changed the preview's data", is_activity=True)
            yield

        await self.report(context)
        async with backends.preview(context.journal.lease.project_id) as database:
            results = await backends.run_guarded(database, self.sql, MOST_ROWS, after_snapshot())
        return Outcome(_described(results), **writing)


async def _snapshot(context: ToolContext, backends: Backends) -> None:
    """Keeps the preview's data as it was before this turn first changed it."""
    turn = await context.journal.turn()
    database = AppDatabase(context.journal.lease.project_id, "preview")
    await backends.snapshots.take(database, f"Before “{gist(turn.prompt, 60)}”", turn.id)


async def _warnings(connection: Connection) -> list[str]:
    tables = await catalog.tables(connection)
    return [
        f"Warning: row-level security is off for {table.name}, so anyone may read and change it. "
        "Publishing will stop on that. Enable it, and add policies."
        for table in tables
        if not (table.is_view or table.is_protected)
    ] + [
        f"Warning: the view {view.name} goes round the policies of {bypassed}, and publishing will "
        "stop on that. Make it `with (security_invoker)`, or use a security definer function."
        for view in tables
        if view.is_view and (bypassed := await access_trials.bypassed_by(connection, view))
    ]


def _described(results: Sequence[Result]) -> str:
    lines = []
    for result in results:
        lines.append(result.tag)
        if result.columns:
            lines += (json.dumps(row, ensure_ascii=False) for row in [result.columns, *result.rows])
        if result.left_out:
            lines.append(f"[{result.left_out:,} more rows are left out.]")
    text = "\n".join(lines) or "There was no statement."
    return text[:LONGEST_RESULT] + "\n[Cut. Select less.]" * (len(text) > LONGEST_RESULT)
