"""The database as a PostgreSQL server, which any number of processes and machines share."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Connection, MetaData, Select, Table, event, func, select
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, create_engine

from slopweb.errors import SlopwebError
from slopweb.store.engine import locks, schema
from slopweb.store.engine.database import BusyError, Database, Scope
from slopweb.store.engine.sqlite import Sqlite
from slopweb.store.engine.table_vault import TableVault
from slopweb.store.tables import Secret

_LONGEST_PAUSE = "4s"
"""A process that freezes in the middle of a write is cut off, or it would hold up others."""
_BEFORE_ANOTHER_TRY = 0.1

_CONNECTION_OPTIONS: dict[str, Any] = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "tcp_user_timeout": 15_000,
    "application_name": "slopweb",
}
DISK_FULL = "The database's disk is full. Free some space on it."

T = TypeVar("T")


class Postgres(Database):
    def __init__(self, url: str, secret_key: str | None = None, connections: int = 20) -> None:
        self.options = _CONNECTION_OPTIONS | _parsed(url)
        engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            hide_parameters=True,
            pool_pre_ping=True,
            pool_size=connections + 1,
            pool_use_lifo=True,
            max_overflow=2,
            pool_timeout=None,
        )
        event.listen(engine, "begin", _begin)
        super().__init__(engine)
        self._readers = ThreadPoolExecutor(connections * 2 // 5, "database-reader")
        self._writers = ThreadPoolExecutor(connections * 3 // 5, "database-writer")
        self._turns = WeakValueDictionary[Scope, asyncio.Lock]()
        self.name = "PostgreSQL database {dbname} at {host}".format_map(
            {"dbname": "(unnamed)", "host": "its socket"} | self.options
        )
        self.vault = self._table_vault = TableVault(self, secret_key)

    def migrate(self, first: Callable[[str], object] = lambda _revision: None) -> None:
        super().migrate(first)
        self._table_vault.seal_all()

    @contextmanager
    def altering(self) -> Iterator[Connection]:
        with self.engine.execution_options(writes=Scope("nothing")).begin() as connection:
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            connection.execute(select(func.pg_advisory_xact_lock(locks.EVERYTHING)))
            yield connection

    def close(self) -> None:
        self._writers.shutdown()
        super().close()

    def save_to(self, path: Path) -> None:
        with (
            closing(Sqlite(path)) as file,
            file.altering() as target,
            self.engine.begin() as source,
        ):
            schema.upgrade(target, schema.revision(source) or schema.CURRENT)
            _copy(source, target)

    def load_from(self, path: Path) -> None:
        self.migrate()
        with (
            closing(Sqlite(path)) as file,
            file.engine.begin() as source,
            self.altering() as target,
        ):
            for table in _copy(source, target).sorted_tables:
                if (counter := table.autoincrement_column) is not None:
                    sequence = func.pg_get_serial_sequence(table.name, counter.name)
                    target.execute(select(func.setval(sequence, func.max(counter))))

    async def _in_its_turn(self, scope: Scope, change: Callable[[Session], T]) -> T:
        while True:
            try:
                return await self._try_in_turn(scope, change)
            except BusyError:
                if scope.kind != "server":
                    raise
            await asyncio.sleep(_BEFORE_ANOTHER_TRY)

    async def _try_in_turn(self, scope: Scope, change: Callable[[Session], T]) -> T:
        """Writes of one scope wait here, so that a busy project takes only one thread."""

        def locked(session: Session) -> T:
            try:
                locks.lock_projects(session, scope)
                return change(session)
            except DBAPIError as error:
                if isinstance(error.orig, psycopg.errors.LockNotAvailable):
                    raise BusyError("The database is busy. Try again shortly.") from error
                raise

        is_new_project = scope == Scope("project", None)
        threads = self._writer if scope.kind == "nothing" else self._writers
        engine = self.engine.execution_options(writes=scope)
        async with (
            nullcontext() if is_new_project else self._turns.setdefault(scope, asyncio.Lock())
        ):
            return await asyncio.wrap_future(threads.submit(self.run, engine, locked))

    def _connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(**self.options)
        connection.adapters.register_dumper(str, _WithoutNul)
        return connection

    @contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            with self.engine.begin() as connection:
                connection.execute(select(func.pg_advisory_xact_lock(locks.MIGRATION)))
                yield
        except DBAPIError as error:
            cause = " ".join(str(error.orig).splitlines()[0].split())
            raise SlopwebError(
                f"Cannot open {self.name}: {cause}. Mend that, or check SLOPWEB_DATABASE_URL."
            ) from error

    def _trouble(self, error: DBAPIError) -> str | None:
        if isinstance(error.orig, psycopg.errors.DiskFull):
            return DISK_FULL
        if isinstance(error.orig, psycopg.errors.DeadlockDetected):
            return "Two changes ran into each other, and this one gave way. Try again."
        if error.connection_invalidated or isinstance(error.orig, psycopg.OperationalError):
            return "The server cannot reach its database. Try again shortly."
        return None


class _WithoutNul(StrDumperUnknown):
    """Replaces NUL, which PostgreSQL's text cannot hold, in titles and the like.

    JSON escapes it.
    """

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\ufffd"))


def _parsed(url: str) -> dict[str, Any]:
    """Parses a PostgreSQL URL, and refuses one whose password is not percent-encoded.

    A password with a bare @ or / spills into the parts that messages name.
    """
    with suppress(psycopg.Error):
        parts = conninfo_to_dict(url)
        if "@" not in f"{parts.get('host')}{parts.get('port')}{parts.get('dbname')}":
            return parts
    raise SlopwebError("SLOPWEB_DATABASE_URL is not a PostgreSQL URL. Percent-encode its password.")


def _begin(connection: Connection) -> None:
    if scope := connection.get_execution_options().get("writes"):
        locks.begin(connection, scope, _LONGEST_PAUSE)
    else:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")


def _copy(source: Connection, target: Connection) -> MetaData:
    """Replaces the target's rows. The tables are as SQLite has them, which may be an old schema."""
    found = MetaData()
    found.reflect(
        source if source.dialect.name == "sqlite" else target,
        only=lambda name, _: name not in ("alembic_version", Secret.__tablename__),
    )
    for table in reversed(found.sorted_tables):
        target.execute(table.delete())
    for table in found.sorted_tables:
        for rows, batch in _in_order(table):
            result = source.execute(rows.execution_options(yield_per=batch))
            for some in result.mappings().partitions():
                target.execute(table.insert(), [dict(row) for row in some])
    return found


def _in_order(table: Table) -> list[tuple[Select[Any], int]]:
    """Returns the queries for a table's rows, each with how many of them to hold at once."""
    rows = table.select()
    if table.name == "blob":
        is_large = func.length(table.c.content) > 100_000
        return [(rows.where(~is_large), 50), (rows.where(is_large), 1)]
    # A turn's parent has a lower `seq`, and must be there first.
    return [(rows.order_by(table.c.seq) if table.name == "turn" else rows, 1000)]
