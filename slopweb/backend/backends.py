"""Every app's backend: the way in for turns, checks, publishing and the gate."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import get_args
from weakref import WeakValueDictionary

from cachetools import LRUCache
from sqlmodel import Session, select

from slopweb import fairness, outgoing
from slopweb.addresses import Address
from slopweb.backend import access_trials, limits, migrations, programs, statements
from slopweb.backend.access_report import Access
from slopweb.backend.app_secrets import AppSecrets
from slopweb.backend.databases import Databases
from slopweb.backend.dumps import Dumps
from slopweb.backend.embedded import Embedded
from slopweb.backend.functions.calling import Functions
from slopweb.backend.functions.fetching import Service
from slopweb.backend.functions.log import FunctionLog
from slopweb.backend.functions.pool import Pool
from slopweb.backend.functions.scripts import ScriptFinder
from slopweb.backend.mail.mailer import Mailer
from slopweb.backend.mail.smtp import Accounts
from slopweb.backend.migrations import Migrations
from slopweb.backend.names import AppDatabase, Side
from slopweb.backend.server import Connection, Server, value
from slopweb.backend.sidecar import Sidecar
from slopweb.backend.snapshots import Snapshots
from slopweb.backend.statements import Result, SqlError
from slopweb.backend.tables import explaining
from slopweb.backend.visits import STORED_ORIGIN, Visit
from slopweb.errors import SlopwebError
from slopweb.preview.bundler import Bundler
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import Supervisor
from slopweb.settings import Settings
from slopweb.store.apps import files, migration_files, purging
from slopweb.store.engine.database import Database
from slopweb.store.tables import Project, Site
from slopweb.supabase_layout import MARKER, has_backend, migrations_in


class Backends:
    """Making one starts nothing. PostgreSQL and the sidecar start when an app first needs them."""

    def __init__(
        self,
        settings: Settings,
        db: Database,
        tools: Toolchain,
        supervisor: Supervisor,
        bundler: Bundler,
        ai: Service | None = None,
    ) -> None:
        url = settings.apps_database_url and settings.apps_database_url.get_secret_value()
        # A team's processes can be on many machines, and each would start a server of its own.
        self._is_embedded = not url and settings.database_url is None
        embedded = Embedded(settings.home, tools, supervisor) if self._is_embedded else None
        self._settings = settings
        self._tools = tools
        self._db = db
        self._caught_up = LRUCache[str, object](10_000)
        self._sql = fairness.FairQueue(limits.SCRIPTS, limits.SCRIPTS_OF_APP)
        self._catching_up = WeakValueDictionary[str, asyncio.Lock]()
        self.server = Server(url or None, embedded, db.vault)
        self.sidecar = Sidecar(tools, supervisor, self.server)
        self.databases = Databases(self.server, self.sidecar)
        self.snapshots = Snapshots(self.databases)
        self.dumps = Dumps(self.server, tools)
        self.secrets = AppSecrets(db)
        self.outgoing = outgoing.client(settings.allowed_hosts)
        self.mailer = Mailer(db, self.server, Accounts(settings, db.vault))
        self.sidecar.on_mail = self.mailer.send_new_soon
        self.functions = Functions(
            self.server,
            ScriptFinder(db, bundler),
            Pool(tools, supervisor, settings.allowed_hosts),
            FunctionLog(self.server),
            self.secrets,
            self.outgoing,
            {"mail": self.mailer.respond} | ({"ai": ai} if ai else {}),
        )

    @property
    def needs_install(self) -> bool:
        return self._is_embedded and not programs.is_installed(self._tools)

    async def visit(self, database: AppDatabase, origin: str) -> Visit:
        return Visit(self.sidecar, database, origin, (await self.server.keys(database)).publishable)

    async def visit_by_no_one(self, database: AppDatabase) -> Visit:
        """Returns a visit for work that no browser has asked for, such as a schedule's."""
        if database.side == "preview":
            return await self.visit(database, STORED_ORIGIN)
        site = await self._db.read(lambda session: session.get_one(Site, database.project_id))
        origin = Address.usual(self._settings).site_origin(site.domain or site.label)
        return await self.visit(database, origin)

    @asynccontextmanager
    async def preview(
        self, project_id: str, *, from_nothing: bool = False
    ) -> AsyncIterator[AppDatabase]:
        """Locks a preview's database, and gives it exactly the migrations in the app's files.

        The database of an app that now has no backend is left alone, unless it is to begin
        `from_nothing`.
        """
        database = AppDatabase(project_id, "preview")
        async with self.databases.locked(database):
            # Under the lock, or a turn could add a migration that this would then take back.
            wanted = await self._db.read(_migrations_of, project_id)
            if wanted is not None or from_nothing:
                await self.snapshots.follow(database, wanted or {})
            yield database

    async def catch_up(self, project_id: str) -> None:
        """Has the preview's database follow an undo or a restore. It is quick if there was none."""
        revision = await self._db.read(_revision_of, project_id)
        if self._caught_up.get(project_id) != revision:
            async with self._catching_up.setdefault(project_id, asyncio.Lock()):
                if self._caught_up.get(project_id) != revision:
                    async with self.preview(project_id):
                        self._caught_up[project_id] = revision

    async def require_unapplied(self, project_id: str, paths: Collection[str]) -> None:
        """Refuses a change to these files if the app's data depends on one of them."""
        listing = await self._db.read(files.listing, project_id)
        if MARKER in paths and has_backend(listing):
            raise SlopwebError(f"{MARKER} gives the app its backend, and stays as it is.")
        if touched := migrations_in(listing).keys() & paths:
            done = set(await self._db.read(migration_files.published, project_id))
            if await self.databases.exists(preview := AppDatabase(project_id, "preview")):
                async with self.server.connect(preview) as connection:
                    done |= set(await migrations.applied(connection))
            if touched & done:
                raise SlopwebError(
                    f"{min(touched & done)} has been applied, so it stays as it is. "
                    "Another migration can mend it."
                )

    async def duplicate(self, project_id: str, new_project_id: str) -> None:
        """Gives another project a copy of the preview's data."""
        async with self.preview(project_id) as original:
            await self.snapshots.replace(AppDatabase(new_project_id, "preview"), original, {}, "")

    async def bytes_of(self, project_ids: Collection[str]) -> Counter[str]:
        """Returns what each project's two databases take, or nothing while they cannot be asked.

        Snapshots are left out, as no member can remove one.
        """
        taken = Counter[str]()
        if project_ids and self.server.may_have_data:
            live = [AppDatabase(one, side) for one in project_ids for side in get_args(Side)]
            with suppress(SlopwebError):
                for database, size in (await self.databases.sizes(live)).items():
                    taken[database.project_id] += size
        return taken

    async def purge(self) -> None:
        """Drops the data of projects that are about to be purged, and what crashes have left."""
        if self.server.may_have_data:
            for project_id in await self._db.read(purging.expired_with_data):
                await self.databases.drop_project(project_id)
        if self.server.is_in_use:
            await self.databases.drop_left_overs()

    @asynccontextmanager
    async def trial(
        self, like: AppDatabase, wanted: Migrations, *, with_data: bool
    ) -> AsyncIterator[AppDatabase]:
        """Yields a scratch database with these migrations.

        `with_data`, it begins as a copy of `like`, unless that has a migration which is not wanted.
        """
        source = like if with_data and await self._leads_to(like, wanted) else None
        async with self.databases.scratch(like, source) as copy:
            async with self._in_turn(copy) as connection:
                await migrations.apply(connection, wanted)
            yield copy

    async def access(
        self, like: AppDatabase, wanted: Migrations, *, with_data: bool = True
    ) -> list[Access]:
        """Tries who can do what, on a copy that has these migrations too."""
        async with (
            self.trial(like, wanted, with_data=with_data) as copy,
            self._in_turn(copy) as spoilt,
        ):
            return await access_trials.report(spoilt)

    async def run_guarded(
        self,
        database: AppDatabase,
        sql: str,
        most_rows: int,
        around_writing: AbstractAsyncContextManager[object],
    ) -> Sequence[Result]:
        """Runs statements as a read. Only if they write are they run again, within the context."""
        try:
            return await self.run_sql(database, sql, most_rows, read_only=True)
        except SqlError as error:
            if not error.is_write:
                raise
        async with around_writing:
            return await self.run_sql(database, sql, most_rows, read_only=False)

    async def run_sql(
        self, database: AppDatabase, sql: str, most_rows: int, *, read_only: bool
    ) -> Sequence[Result]:
        """Runs statements as one. They may change rows, but not the schema, which is files."""
        async with self._in_turn(database) as connection, explaining(connection):
            # It changes no row, and cannot be part of a transaction.
            if sql.lower().replace(";", " ").split() == ["vacuum", "full"]:
                await connection.execute("VACUUM FULL")
                return [Result("VACUUM")]
            async with connection.transaction(force_rollback=read_only):
                await connection.execute(f"SET TRANSACTION READ {'ONLY' if read_only else 'WRITE'}")
                schema = await value(connection, "SELECT slopweb.schema_digest()")
                results = await statements.run(connection, sql, most_rows)
                if await value(connection, "SELECT slopweb.schema_digest()") != schema:
                    raise SqlError(
                        "Nothing was done, as this changes the schema. That takes a migration, or "
                        "the preview and the published app would differ."
                    )
                return results

    async def close(self) -> None:
        await self.functions.close()
        await self.mailer.close()
        await self.outgoing.aclose()
        await self.server.close()
        await self.sidecar.close()

    @asynccontextmanager
    async def _in_turn(self, database: AppDatabase) -> AsyncIterator[Connection]:
        """Connects, to run SQL of the project's own, once that project's turn has come."""
        async with (
            self._sql.place(database.project_id),
            self.server.connect(database) as connection,
        ):
            yield connection

    async def _leads_to(self, database: AppDatabase, wanted: Migrations) -> bool:
        if not await self.databases.exists(database):
            return False
        if database.side == "published":
            return True  # Its data only goes forward, whichever version is to use it.
        async with self.server.connect(database) as connection:
            applied = await migrations.applied(connection)
        return applied.items() <= migrations.digests(wanted).items()


def _migrations_of(session: Session, project_id: str) -> Migrations | None:
    listing = files.listing(session, project_id)
    return files.contents(session, migrations_in(listing)) if has_backend(listing) else None


def _revision_of(session: Session, project_id: str) -> object:
    changes = select(Project.revision, Project.restored_at_ms).where(Project.id == project_id)
    return tuple(session.exec(changes).one())
