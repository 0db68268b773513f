"""The tools that change the schema of the app's database, and run SQL on the preview's."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from pydantic import Field

from slopweb.agent import backend_files, migrating
from slopweb.agent.outcomes import Outcome, ToolError, as_tool_error
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.backend.backends import Backends
from slopweb.backend.statements import Result, SqlError, split
from slopweb.preview.dependencies import MANIFEST, Manifest
from slopweb.supabase_layout import CLIENT, MIGRATIONS, has_backend
from slopweb.trajectory.events import Display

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
        support = backend_files.missing(context.files)
        if MANIFEST in support:
            await self.report(context, "Installing the Supabase client")
            await context.bundler.installer.folder(Manifest(support).dependencies)
        slow = "Installing PostgreSQL, which happens once" * backends.needs_install
        await self.report(context, slow)

        return await migrating.add_migration(context, self.title, f"{self.sql.rstrip()}\n".encode())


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
            await migrating.snapshot(context)
            writing.update(label="Changed the preview's data", is_activity=True)
            yield

        await self.report(context)
        async with backends.preview(context.journal.lease.project_id) as database:
            results = await backends.run_guarded(database, self.sql, MOST_ROWS, after_snapshot())
        return Outcome(_described(results), **writing)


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
