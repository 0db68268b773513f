"""Connections to the PostgreSQL that holds apps' data.

The administrator never connects to an app's database, where a trigger or an operator of the app's
could run with its rights.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import psycopg
from cachetools import TTLCache
from psycopg.sql import SQL, Identifier, Literal

from slopweb.backend import limits
from slopweb.backend.embedded import Embedded
from slopweb.backend.names import OWNER_ROLE, PREFIX, AppDatabase, Keys, Login
from slopweb.backend.spare_connections import SpareConnections
from slopweb.errors import SlopwebError
from slopweb.store.engine import vault
from slopweb.store.engine.vault import APPS_KEY, Vault

Connection = psycopg.AsyncConnection[Any]

SESSION = {"role": OWNER_ROLE, "search_path": "public,extensions", "TimeZone": "UTC"}
"""The settings that each of an app's connections begins with."""
SESSION_OPTIONS = " ".join(f"-c {name}={value}" for name, value in SESSION.items())
WATCH = 1.0

_OLDEST = 15
_LOGINS: tuple[Login, ...] = ("visitor", "owner")
_END_OVERDUE = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE starts_with(usename, %(prefix)s) AND xact_start < now() - interval '2 seconds' AND (
      usename LIKE '%%visitor' AND xact_start < now() - %(visitor)s * interval '1 second'
      OR state_change < now() - %(owner)s * interval '1 second'
      OR backend_xid IS NOT NULL AND pg_database_size(datid) > %(bytes)s
    )"""

logger = logging.getLogger(__name__)


class UnavailableError(SlopwebError):
    """The apps' database cannot be used now. Members see this, so it names no host."""


class Server:
    def __init__(self, url: str | None, embedded: Embedded | None, vault: Vault) -> None:
        """With neither a URL nor an embedded server, every use is refused."""
        self._configured = url
        self._embedded = embedded
        self._vault = vault
        self._url: str | None = None
        self._spares = SpareConnections()
        self._finding = asyncio.Lock()
        self._watching: asyncio.Task[None] | None = None
        self._server_key = TTLCache[str, bytes](1, 5)  # A restore can replace it.

    @property
    def may_have_data(self) -> bool:
        return bool(self._configured or (self._embedded and self._embedded.folder.exists()))

    @property
    def is_in_use(self) -> bool:
        return self._watching is not None

    async def keys(self, database: AppDatabase) -> Keys:
        if (key := self._server_key.get(APPS_KEY)) is None:
            key = await asyncio.to_thread(vault.key, self._vault, APPS_KEY)
            self._server_key[APPS_KEY] = key
        return Keys(key, database)

    async def url_of(self, database: AppDatabase, login: Login) -> str:
        url = urlsplit(await self._admin_url())
        user = f"{database.login(login)}:{(await self.keys(database)).password(login)}"
        options = [one for one in parse_qsl(url.query) if one[0].startswith("ssl")]
        netloc = f"{user}@{url.netloc.rpartition('@')[2]}"
        return url._replace(netloc=netloc, path=database.name, query=urlencode(options)).geturl()

    @asynccontextmanager
    async def admin(self, template: str | None = None) -> AsyncIterator[Connection]:
        """Connects as the administrator, to its own database or to a template that it builds."""
        try:
            spare = None if template else await self._spares.take()
            connection = spare or await self._connect_admin(template)
            try:
                yield connection
            finally:
                await (connection.close() if template else self._spares.keep(connection))
        except psycopg.Error as error:
            raise _unavailable(error) from error

    @asynccontextmanager
    async def connect(self, database: AppDatabase) -> AsyncIterator[Connection]:
        """Connects as the app's owner, who has no rights beyond that database."""
        options = f"{SESSION_OPTIONS} -c statement_timeout={limits.OWNER_SECONDS}s"
        try:
            try:
                connection = await _connect(await self.url_of(database, "owner"), options=options)
            except psycopg.OperationalError:
                if await self.has(database):
                    await self.set_logins(database)
                connection = await _connect(await self.url_of(database, "owner"), options=options)
            async with connection:
                yield connection
        except psycopg.Error as error:
            raise _unavailable(error) from error

    async def has(self, database: AppDatabase) -> bool:
        async with self.admin() as admin:
            query = "SELECT true FROM pg_database WHERE datname = %s"
            return bool(await value(admin, query, database.name))

    async def set_logins(self, database: AppDatabase) -> None:
        """Makes a database's logins, or takes back what its own SQL has changed of them."""
        keys = await self.keys(database)
        async with self.admin() as admin, admin.transaction():
            await admin.execute("SELECT pg_advisory_xact_lock(hashtext('slopweb logins'))")
            for login in _LOGINS:
                role = Identifier(name := database.login(login))
                if await value(admin, "SELECT to_regrole(%s)", name) is None:
                    create = """CREATE ROLE {} LOGIN NOINHERIT ROLE current_user
                        IN ROLE slopweb_owner, anon, authenticated, service_role"""
                    await admin.execute(SQL(create).format(role))
                password = admin.pgconn.encrypt_password(
                    keys.password(login).encode(), name.encode(), b"scram-sha-256"
                )
                await admin.execute(
                    SQL(
                        "ALTER ROLE {0} PASSWORD {1} CONNECTION LIMIT {2}; ALTER ROLE {0} RESET ALL"
                    ).format(role, Literal(password.decode()), Literal(limits.CONNECTIONS))
                )

    async def drop_logins(self, database: AppDatabase) -> None:
        async with self.admin() as admin:
            for login in _LOGINS:
                role = Identifier(database.login(login))
                await admin.execute(SQL("DROP ROLE IF EXISTS {}").format(role))

    async def close(self) -> None:
        if self._watching:
            self._watching.cancel()
            await asyncio.gather(self._watching, return_exceptions=True)
        await self._spares.close()

    async def _connect_admin(self, database: str | None) -> Connection:
        try:
            return await _connect(await self._admin_url(), dbname=database)
        except psycopg.OperationalError:
            self._url = None
            return await _connect(await self._admin_url(), dbname=database)

    async def _admin_url(self) -> str:
        async with self._finding:
            if self._url is None:
                self._url = self._configured or await self._embedded_url()
                self._watching = self._watching or asyncio.create_task(self._keep_watch())
            return self._url

    async def _embedded_url(self) -> str:
        if self._embedded is None:
            raise UnavailableError(
                "This server has no database for apps. Set SLOPWEB_APPS_DATABASE_URL."
            )
        return await self._embedded.url()

    async def _keep_watch(self) -> None:
        """Ends statements that are past their limits, and restarts the server if it has died."""
        while True:
            with suppress(SlopwebError):
                async with self.admin() as admin:
                    while True:
                        await admin.execute(_END_OVERDUE, _overdue())
                        await asyncio.sleep(WATCH)
            await asyncio.sleep(WATCH)


async def rows(connection: Connection, query: Any, *parameters: object) -> list[Any]:
    return await (await connection.execute(query, parameters or None)).fetchall()


async def value(connection: Connection, query: Any, *parameters: object) -> Any:
    """Returns the first value that a query gives, or None."""
    found = await rows(connection, query, *parameters)
    return found[0][0] if found else None


def _overdue() -> dict[str, object]:
    return {
        "prefix": PREFIX,
        "visitor": limits.VISITOR_SECONDS + limits.GRACE_SECONDS,
        "owner": limits.OWNER_SECONDS + limits.GRACE_SECONDS,
        "bytes": 3 * limits.BYTES,
    }


async def _connect(url: str, **options: Any) -> Connection:
    connection = await psycopg.AsyncConnection.connect(
        url, autocommit=True, connect_timeout=30, client_encoding="UTF8", **options
    )
    if connection.info.server_version < _OLDEST * 10_000:
        await connection.close()
        raise UnavailableError(f"SLOPWEB_APPS_DATABASE_URL needs PostgreSQL {_OLDEST} or newer.")
    return connection


def _unavailable(error: psycopg.Error) -> UnavailableError:
    if error.sqlstate is None:
        logger.warning("The apps' database does not answer: %s", error)
        return UnavailableError("The apps' database does not answer. Try again in a moment.")
    return UnavailableError(f"The apps' database refused: {error.diag.message_primary}.")
