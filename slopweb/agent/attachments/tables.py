"""Takes the wanted columns of an attached table, and loads its rows into the app's backend."""

import asyncio
import csv
import io
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from slopweb.agent import migrating
from slopweb.agent.attachments import notes
from slopweb.agent.outcomes import MAX_FILE_BYTES, Outcome, ToolError
from slopweb.agent.tool import ToolContext
from slopweb.backend import catalog, csv_transfer
from slopweb.backend.access_report import Access
from slopweb.backend.csv_reading import Sheet
from slopweb.backend.names import AppDatabase
from slopweb.backend.server import Connection, value
from slopweb.documents.reading import Table
from slopweb.supabase_layout import has_backend, migrations_in
from slopweb.trajectory.wording import count

_LOADED = "Loaded the attachment"
_PREVIEW_ONLY = (
    "Only the preview has them, and a kept scenario starts without them. Tell the user: to give "
    "the published app these rows, they export the table as CSV in the Data pane, and import that "
    "on the published side."
)


def with_columns(table: Table, names: Sequence[str]) -> Table:
    """Renames a table's columns, and leaves out each whose new name is empty."""
    kept = {at: name for at, name in enumerate(names) if name}
    if len(names) != len(table.columns) or not kept or len(set(kept.values())) < len(kept):
        raise ToolError(
            f'columns needs {count(len(table.columns), "name")}, each different or "", for these '
            f"in order: {', '.join(column.name for column in table.columns)}."
        )
    writer = csv.writer(buffer := io.StringIO(), lineterminator="\n")
    writer.writerow(kept.values())
    writer.writerows([row[at] for at in kept] for row in _rows(table))
    columns = tuple(replace(table.columns[at], name=name) for at, name in kept.items())
    return replace(table, columns=columns, csv=buffer.getvalue().encode())


async def load(
    context: ToolContext, rows: Table, name: str, source: str, *, is_public: bool
) -> Outcome:
    """Adds rows to one of the app's tables. Only public ones may become part of its files."""
    if not has_backend(context.files):
        raise ToolError("The app has no database here. Make the table with add_migration first.")
    backends, added = context.require_backends(), count(rows.row_count, "row")
    caution = notes.caution(source) if is_public else ""
    async with backends.preview(context.journal.lease.project_id) as database:
        async with backends.server.connect(database) as connection:
            table = await _table_named(connection, name)
            sheet = await asyncio.to_thread(_sheet, rows, table)
            may_fit = is_public and len(rows.csv) <= MAX_FILE_BYTES
            sql = (await csv_transfer.as_sql(connection, table, sheet)).encode() if may_fit else b""
        if not 0 < len(sql) <= MAX_FILE_BYTES:
            if not is_public:
                await _require_private(context, database, table.name)
            total = await _add_to_preview(context, database, table, sheet)
            why = "They are too many for a migration. " * is_public
            result = f"Added {added} to {table.name}, which now has {total:,}. {why}{_PREVIEW_ONLY}"
            return Outcome(result, label=_LOADED, caution=caution)
    outcome = await migrating.add_migration(context, f"load {table.name}", sql)
    result = f"A migration adds {added} to {table.name}. {outcome.result}"
    return replace(outcome, result=result, label=_LOADED, caution=caution)


def _rows(table: Table) -> Iterator[list[str]]:
    return itertools.islice(csv.reader(io.StringIO(table.csv.decode(), newline="")), 1, None)


async def _table_named(connection: Connection, name: str) -> catalog.Table:
    tables = {one.name: one for one in await catalog.tables(connection) if not one.is_view}
    if table := tables.get(name.removeprefix("public.")):
        return table
    raise ToolError(f"There is no table {name[:80]!r}. There are: {', '.join(tables) or 'none'}.")


def _sheet(rows: Table, table: catalog.Table) -> Sheet:
    columns = {one.name: one for one in table.columns if not one.is_generated}
    if unknown := [one.name for one in rows.columns if one.name not in columns]:
        raise ToolError(
            f"Nothing was loaded: {table.name} has no column {unknown[0]!r}. It has "
            f'{", ".join(columns)}. In columns, give one of those or "" for each in the file.'
        )
    if not rows.row_count:
        raise ToolError("Nothing was loaded, as the file has no rows.")
    return Sheet([columns[one.name] for one in rows.columns], list(enumerate(_rows(rows), 2)))


async def _require_private(context: ToolContext, database: AppDatabase, name: str) -> None:
    """Tries who could read the rows. Anyone with the app's link can sign up, or call its API."""

    def exposes(access: Access) -> bool:
        if access.kind == "table":
            return access.name == name and "read" in (*access.strangers, *access.users)
        return access.kind == "view" and access.is_open

    wanted = migrations_in(context.files)
    report = await context.require_backends().access(database, wanted, with_data=False)
    if opening := next(filter(exposes, report), None):
        raise ToolError(
            f"Nothing was loaded, as others could read the rows. {opening}\nIf they are private, "
            "let only an admin read them, by a table of roles. Set public only if anyone may see "
            "them, and tell the user so."
        )


async def _add_to_preview(
    context: ToolContext, database: AppDatabase, table: catalog.Table, sheet: Sheet
) -> int:
    """Returns how many rows the table then has."""
    await migrating.snapshot(context)
    async with context.require_backends().server.connect(database) as connection:
        await csv_transfer.add_rows(connection, table, sheet)
        return int(await value(connection, f"SELECT count(*) FROM {table.sql.as_string()}"))
