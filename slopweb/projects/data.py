"""What a project's people do with its app's data. Editors have the preview's, the owner both."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import Session

from slopweb.backend import catalog, csv_transfer, dump_loading, dump_reading, migrations, tables
from slopweb.backend.access_report import Access
from slopweb.backend.backends import Backends
from slopweb.backend.functions.log import Line
from slopweb.backend.names import AppDatabase, Side
from slopweb.backend.schedules import Schedules
from slopweb.backend.server import Connection, rows
from slopweb.backend.snapshots import Snapshot
from slopweb.backend.statements import Result
from slopweb.errors import SlopwebError
from slopweb.store.apps import files, migration_files
from slopweb.store.chat import turns
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role
from slopweb.supabase_layout import has_backend, migrations_in

MOST_ROWS = 500


class NoDataError(SlopwebError):
    pass


@dataclass(frozen=True)
class Overview:
    tables: list[catalog.Table]
    bytes: int
    confirms_email: bool


class Data:
    def __init__(self, db: Database, backends: Backends) -> None:
        self._db = db
        self._backends = backends

    async def exists(self, reader: Reader, project_id: str) -> bool:
        """Returns whether the app, as it is now, has a database."""
        await self._db.read(access.require, reader, project_id, Role.VIEWER)
        return has_backend(await self._db.read(files.listing, project_id))

    async def open(self, reader: Reader, project_id: str, side: Side) -> "AppData":
        """Returns one of a project's databases, if the reader may use it."""

        def is_there(session: Session) -> bool:
            least = Role.EDITOR if side == "preview" else Role.OWNER
            access.require(session, reader, project_id, least)
            if side == "published":
                return bool(migration_files.published(session, project_id))
            return has_backend(files.listing(session, project_id))

        if not await self._db.read(is_there):
            raise NoDataError(
                "The app has no database. Ask for something that people share, or sign in to."
                if side == "preview"
                else "The app has not been published with a database yet."
            )
        database, problem = AppDatabase(project_id, side), ""
        try:
            if side == "preview":
                await self._backends.catch_up(project_id)
        except migrations.MigrationError as error:
            # The rows that it fails on can then be mended.
            if not await self._backends.databases.exists(database):
                raise
            problem = str(error)
        return AppData(self._db, self._backends, database, problem)


@dataclass(frozen=True)
class AppData:
    db: Database
    backends: Backends
    database: AppDatabase
    problem: str = ""
    """Why the database lacks some of the app's migrations."""

    async def overview(self) -> Overview:
        async with self.backends.server.connect(self.database) as connection:
            [state] = await rows(
                connection, "SELECT slopweb.size(), confirms_email FROM slopweb.state"
            )
            return Overview(await catalog.tables(connection), *state)

    @asynccontextmanager
    async def table(self, name: str) -> AsyncIterator[tuple[Connection, catalog.Table]]:
        """Yields what the functions of `backend.tables` take."""
        async with self.backends.server.connect(self.database) as connection:
            yield connection, await tables.find(connection, name)

    async def run_sql(self, sql: str) -> Sequence[Result]:
        """Runs the SQL box's statements. If they write, a snapshot is kept first."""

        @asynccontextmanager
        async def after_snapshot() -> AsyncIterator[None]:
            async with self.backends.databases.locked(self.database):
                await self.backends.snapshots.take(self.database, "Before SQL that was run by hand")
                yield

        return await self.backends.run_guarded(self.database, sql, MOST_ROWS, after_snapshot())

    async def write_csv(self, name: str, path: Path) -> None:
        async with self.table(name) as found:
            with path.open("wb") as file:
                await csv_transfer.write(*found, file)

    async def read_csv(self, name: str, content: bytes) -> int:
        async with self.table(name) as found:
            return await csv_transfer.bring_in(*found, content)

    async def read_sql(self, content: bytes) -> dump_loading.Loaded:
        """Gives each table in a dump the dump's rows. A snapshot is kept first."""
        dump = await asyncio.to_thread(dump_reading.read, content)
        async with self.backends.databases.locked(self.database):
            await self.backends.snapshots.take(self.database, "Before a SQL dump was imported")
            async with self.backends.server.connect(self.database) as connection:
                return await dump_loading.load(connection, dump)

    async def write_sql(self, path: Path) -> None:
        await self.backends.dumps.save_as_sql(self.database, path)

    async def access(self) -> list[Access]:
        # Visitors would have to wait while their data is copied.
        wanted, is_preview = await self._migrations(), self.database.side == "preview"
        return await self.backends.access(self.database, wanted, with_data=is_preview)

    async def confirm_email(self, *, wanted: bool) -> None:
        async with self.backends.server.connect(self.database) as connection:
            await connection.execute("UPDATE slopweb.state SET confirms_email = %s", [wanted])

    @property
    def schedules(self) -> Schedules:
        return Schedules(self.backends, self.database)

    async def functions(self) -> dict[str, bool]:
        """Returns the app's functions, and whether each asks for a token."""
        return await self.backends.functions.finder.listed(self.database)

    async def log(self, function: str = "") -> list[Line]:
        """Returns the latest lines that one function, or all, have logged, oldest first."""
        query = """SELECT at, function, level, text FROM slopweb.function_log
            WHERE %s IN ('', function) ORDER BY id DESC LIMIT %s"""
        await self.backends.functions.log.save()
        async with self.backends.server.connect(self.database) as connection:
            return [
                Line(*row) for row in reversed(await rows(connection, query, function, MOST_ROWS))
            ]

    async def snapshots(self) -> list[Snapshot]:
        return await self.backends.snapshots.of(self.database)

    async def restore(self, name: str) -> None:
        """Goes back to a snapshot's data, with today's migrations. The present data is kept."""
        await self.db.read(turns.require_idle, self.database.project_id)
        async with self.backends.databases.locked(self.database):
            wanted = await self._migrations()
            found = [one for one in await self.snapshots() if one.database.copy == name]
            if not found:
                raise SlopwebError("That snapshot is no longer kept.")
            if not found[0].applied.items() <= migrations.digests(wanted).items():
                raise SlopwebError(
                    "That snapshot has tables that the app does not have now. Restore the app's "
                    "version first, in History."
                )
            reason = "Before a snapshot was restored"
            await self.backends.snapshots.replace(self.database, found[0].database, wanted, reason)

    async def _migrations(self) -> migrations.Migrations:
        def read(session: Session) -> migrations.Migrations:
            listing = (
                migration_files.published if self.database.side == "published" else files.listing
            )
            return files.contents(
                session, migrations_in(listing(session, self.database.project_id))
            )

        return await self.db.read(read)
