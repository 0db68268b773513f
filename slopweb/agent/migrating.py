"""Adds a migration to the app and applies it to the preview's database, after a snapshot."""

import re
import time
from contextlib import suppress
from dataclasses import replace

from slopweb.agent import backend_files
from slopweb.agent.outcomes import Files, Outcome, written
from slopweb.agent.tool import ToolContext
from slopweb.app_files import AppFiles
from slopweb.backend import access_trials, catalog, client_types, migrations, schedules
from slopweb.backend.names import AppDatabase
from slopweb.backend.server import Connection, UnavailableError
from slopweb.backend.statements import SqlError
from slopweb.store.apps.paths import require_new_path
from slopweb.supabase_layout import MIGRATIONS, TYPES, migrations_in
from slopweb.trajectory.wording import gist, plain_name

_MOST_REPORTED = 50


async def add_migration(context: ToolContext, title: str, sql: bytes) -> Outcome:
    """Raises `SqlError` if the migration fails, and has then changed nothing."""
    files, journal, backends = context.files, context.journal, context.require_backends()
    support = backend_files.missing(files)
    async with backends.preview(journal.lease.project_id, from_nothing=True) as database:
        path = _path(files, title, sql)
        if path in files:  # A crash came between the migration and its result.
            return Outcome(f"{path} has been applied already, and was not run again.")
        require_new_path(path, files)
        outcome = written(files, path, sql)
        await snapshot(context)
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
    wanted = migrations_in(AppFiles.of(files) | writes)
    with suppress(UnavailableError, SqlError):
        report = await backends.access(database, wanted, with_data=False)
        told += ["Who can do what, found by trying:", *map(str, report[:_MOST_REPORTED])]
    return replace(outcome, result="\n".join(told), writes=writes, label="")


async def snapshot(context: ToolContext) -> None:
    """Keeps the preview's data as it was before this turn first changed it."""
    turn = await context.journal.turn()
    database = AppDatabase(context.journal.lease.project_id, "preview")
    await context.require_backends().snapshots.take(
        database, f"Before “{gist(turn.prompt, 60)}”", turn.id
    )


def _path(files: Files, title: str, sql: bytes) -> str:
    """Returns a path that sorts after all others, or the latest if that is this migration."""
    ending = f"_{plain_name(title, 60).replace('-', '_') or 'migration'}.sql"
    latest = max(migrations_in(files), default="")
    if latest.endswith(ending) and files[latest] == sql:
        return latest
    number = re.match(r"\d{14}", latest.removeprefix(MIGRATIONS))
    now = int(time.strftime("%Y%m%d%H%M%S", time.gmtime()))
    return f"{MIGRATIONS}{max(now, int(number[0]) + 1 if number else 0)}{ending}"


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
