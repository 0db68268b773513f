"""Makes, copies, swaps and drops apps' databases.

A database is built as a scratch copy, and gets its real name last. So a crash leaves nothing
half made under a name that counts.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

import psycopg
from psycopg.sql import SQL, Composed, Identifier

from slopweb.backend.names import PREFIX, AppDatabase
from slopweb.backend.server import Connection, Server, UnavailableError, rows
from slopweb.backend.sidecar import Sidecar
from slopweb.backend.templates import Templates

LEFT_OVER_MS = 3 * 3600 * 1000
"""The age at which a scratch copy must have been left by a crash."""
_PATIENCE = 6
"""How often to wait PostgreSQL's five seconds for a database's connections to end."""
_END_CONNECTIONS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = %s AND usename = %s AND state = 'idle'"""


class Databases:
    def __init__(self, server: Server, sidecar: Sidecar) -> None:
        self.server = server
        self.templates = Templates(server, sidecar)
        self._sidecar = sidecar

    @asynccontextmanager
    async def locked(self, database: AppDatabase) -> AsyncIterator[None]:
        """Keeps every other task and process from migrating or replacing a database."""
        async with self.server.admin() as admin:
            await admin.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [database.name])
            yield

    async def exists(self, database: AppDatabase) -> bool:
        return await self.server.has(database)

    async def listed(
        self, project_id: str = "", *, half_dropped: bool = False
    ) -> list[AppDatabase]:
        """Returns the databases of one project, or of all.

        Those that a crash has left `half_dropped` are listed apart, as they cannot be opened.
        """
        query = """SELECT datname FROM pg_database
            WHERE starts_with(datname, %s) AND (datconnlimit = -2) = %s ORDER BY 1"""
        start = f"{PREFIX}{project_id}_" if project_id else PREFIX
        async with self.server.admin() as admin:
            found = await rows(admin, query, start, half_dropped)
        return [database for (name,) in found if (database := AppDatabase.named(name))]

    async def sizes(self, only: Iterable[AppDatabase] | None = None) -> dict[AppDatabase, int]:
        """Returns the bytes of all databases, or of those among `only` that exist."""
        query = """SELECT datname, pg_database_size(oid) FROM pg_database WHERE datconnlimit != -2
            AND starts_with(datname, %s) AND coalesce(datname = ANY(%s::text[]), true)"""
        names = None if only is None else [database.name for database in only]
        async with self.server.admin() as admin:
            found = await rows(admin, query, PREFIX, names)
        return {one: size or 0 for name, size in found if (one := AppDatabase.named(name))}

    @asynccontextmanager
    async def scratch(
        self, like: AppDatabase, source: AppDatabase | None = None, *, bare: bool = False
    ) -> AsyncIterator[AppDatabase]:
        """Yields a copy of `source`, or an empty database, with the logins and keys of `like`.

        It is dropped afterwards, unless it has been given a lasting name.
        """
        templates, copy = self.templates, like.new_copy("scratch")
        origin = source.name if source else await (templates.bare if bare else templates.whole)()
        await self.server.set_logins(like)
        names = map(Identifier, (copy.name, copy.login("visitor"), copy.login("owner")))
        grant = """REVOKE ALL ON DATABASE {0} FROM PUBLIC;
            GRANT CONNECT ON DATABASE {0} TO {1}, {2};
            GRANT CREATE, TEMPORARY ON DATABASE {0} TO slopweb_owner;
            ALTER DATABASE {0} ALLOW_CONNECTIONS true"""
        create = SQL("CREATE DATABASE {} TEMPLATE {} ALLOW_CONNECTIONS false")
        try:
            async with self.server.admin() as admin:
                statement = create.format(Identifier(copy.name), Identifier(origin))
                await self._while_unused(admin, statement, source)
                await admin.execute(SQL(grant).format(*names))
            yield copy
        finally:
            with suppress(UnavailableError):
                await self.drop(copy)

    async def rename(self, *moves: tuple[AppDatabase, AppDatabase]) -> None:
        """Gives databases new names, all at once. Only the first may be in use."""
        statements = SQL("; ").join(
            SQL("ALTER DATABASE {} RENAME TO {}").format(Identifier(old.name), Identifier(new.name))
            for old, new in moves
        )
        async with self.server.admin() as admin:
            await self._while_unused(admin, statements, moves[0][0])

    async def drop(self, database: AppDatabase) -> None:
        await self._sidecar.forget(database)
        async with self.server.admin() as admin:
            name = Identifier(database.name)
            await admin.execute(SQL("DROP DATABASE IF EXISTS {} (FORCE)").format(name))

    async def drop_project(self, project_id: str) -> None:
        for database in await self.listed(project_id) + await self.listed(half_dropped=True):
            await self.drop(database)
        await self.server.drop_logins(AppDatabase(project_id, "preview"))
        await self.server.drop_logins(AppDatabase(project_id, "published"))

    async def drop_left_overs(self) -> None:
        for one in await self.listed(half_dropped=True):
            await self.drop(one)
        for one in await self.listed():
            if one.kind == "scratch" and one.made_at_ms < time.time() * 1000 - LEFT_OVER_MS:
                await self.drop(one)

    async def _while_unused(
        self, admin: Connection, statement: Composed, busy: AppDatabase | None
    ) -> None:
        """Runs a statement that needs a database to itself.

        PostgreSQL holds new connections back meanwhile. The sidecars' are ended as each falls idle,
        so no request is cut short.
        """

        async def end_idle_connections(database: AppDatabase) -> None:
            async with self.server.admin() as other:
                while True:
                    await other.execute(
                        _END_CONNECTIONS, [database.name, database.login("visitor")]
                    )
                    await asyncio.sleep(0.02)

        ending = [asyncio.create_task(end_idle_connections(busy))] if busy else []
        try:
            for _ in range(_PATIENCE):
                with suppress(psycopg.errors.ObjectInUse):
                    await admin.execute(statement)
                    return
            raise UnavailableError("The app's database is busy with a long statement. Try again.")
        finally:
            for task in ending:
                task.cancel()
            await asyncio.gather(*ending, return_exceptions=True)
