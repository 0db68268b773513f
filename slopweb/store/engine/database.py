"""Transactions and migrations, whichever the database. No query runs on the event loop.

In SQLite all writes take turns. In PostgreSQL only those of one `Scope` do. Either way, a change
may check something in its scope and then act on it, and what it checked still holds.
"""

import asyncio
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Concatenate, Literal, NamedTuple, ParamSpec, TypeVar

from sqlalchemy import Connection, Engine, event
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import QueryContext
from sqlmodel import Session, SQLModel, select

from slopweb.errors import SlopwebError
from slopweb.store.engine import schema
from slopweb.store.engine.session import PreparedSession
from slopweb.store.engine.vault import Vault
from slopweb.store.tables import Account, Project, Tree, TurnRow

P = ParamSpec("P")
T = TypeVar("T")


class StorageError(SlopwebError):
    """The database is full, damaged or unreachable.

    Members see this, so it names no path or host.
    """


class BusyError(StorageError):
    """A write has given way to others that were under way."""


class Scope(NamedTuple):
    """What a write takes turns with."""

    kind: Literal["server", "project", "everything", "nothing"]
    project_id: str | None = None


def allow_long_transaction(session: Session) -> None:
    """Lets a write compute for long between statements, without being cut off as frozen."""
    if session.get_bind().dialect.name == "postgresql":
        session.connection().exec_driver_sql(
            "SET LOCAL idle_in_transaction_session_timeout = '2min'"
        )


def insert_into(session: Session, table: type[SQLModel]) -> postgresql.Insert | sqlite.Insert:
    """Returns an insert that can say what to do if another project was first with the same key."""
    is_postgres = session.get_bind().dialect.name == "postgresql"
    return postgresql.insert(table) if is_postgres else sqlite.insert(table)


def lock_account(session: Session, account_id: str) -> None:
    """Makes this write take turns, from here on, with the account's others that call this."""
    its_row = select(Account.id).where(Account.id == account_id)
    session.exec(its_row.with_for_update(key_share=True))


def _hold(row: object, loading: QueryContext | None) -> None:
    """A session forgets a row that nothing refers to, and would query it again for each `get`."""
    if loading:
        loading.session.info.setdefault("held", deque(maxlen=16)).append(row)


for _table in (Account, Project, Tree, TurnRow):
    event.listen(_table, "load", _hold)


class Database(ABC):
    name: str
    """The database's name in messages. It holds no password."""
    vault: Vault

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.writing = engine.execution_options(writes=Scope("server"))
        # A queue is fairer and quicker than many threads waiting for the database's lock.
        self._writer = ThreadPoolExecutor(1, "database-writer")
        self._readers: ThreadPoolExecutor | None = None

    async def read(
        self, query: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs `query` on one consistent snapshot."""
        return await asyncio.get_running_loop().run_in_executor(
            self._readers, self.run, self.engine, lambda s: query(s, *args, **kwargs)
        )

    async def write(
        self, change: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Changes what is no one project's, such as accounts or the names of sites.

        It also takes turns with the writes to each project whose row it loads, from then on.
        If one of those is long, `change` is rolled back to let others through, and run again.
        """
        return await self._write(Scope("server"), lambda s: change(s, *args, **kwargs))

    async def write_to(
        self,
        project_id: str | None,
        change: Callable[Concatenate[Session, P], T],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """Changes one project or, with None, makes one. Other projects go on meanwhile."""
        return await self._write(Scope("project", project_id), lambda s: change(s, *args, **kwargs))

    async def write_alone(
        self, change: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Keeps all other writes out. It raises `BusyError` rather than wait for a long one."""
        return await self._write(Scope("everything"), lambda s: change(s, *args, **kwargs))

    async def write_at_once(
        self, change: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Takes turns with nothing, so `change` must lock each row that it changes."""
        return await self._write(Scope("nothing"), lambda s: change(s, *args, **kwargs))

    async def _write(self, scope: Scope, change: Callable[[Session], T]) -> T:
        """Runs `change` in one transaction, which has ended by the time this returns or raises."""
        work = asyncio.ensure_future(self._in_its_turn(scope, change))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            await asyncio.gather(work, return_exceptions=True)
            raise

    def _in_its_turn(self, scope: Scope, change: Callable[[Session], T]) -> Awaitable[T]:
        loop = asyncio.get_running_loop()
        return loop.run_in_executor(self._writer, self.run, self.writing, change)

    def run(self, engine: Engine, work: Callable[[Session], T]) -> T:
        """Runs `work` in one transaction, on this thread."""
        try:
            with PreparedSession(engine, expire_on_commit=False) as session, session.begin():
                return work(session)
        except DBAPIError as error:
            if trouble := self._trouble(error):
                raise StorageError(trouble) from error
            raise

    def migrate(self, first: Callable[[str], object] = lambda _revision: None) -> None:
        """Creates the database or brings it up to date. Several processes may do so at once.

        `first` is called before a database that holds anything is changed.
        """
        with self._opening():
            if (revision := self.revision()) == schema.CURRENT:
                return
            if revision and revision > schema.CURRENT:
                raise SlopwebError(f"{self.name} is from a newer slopweb. Upgrade this one.")
            if revision:
                first(revision)
            with self.altering() as connection:
                schema.upgrade(connection)

    def is_set_up(self) -> bool:
        with self._opening():
            return self.revision() is not None

    def revision(self) -> str | None:
        with self.engine.connect() as connection:
            return schema.revision(connection)

    def damage(self) -> str | None:
        """Returns the damage that an integrity check finds, if any.

        A database server checks itself.
        """
        return None

    def close(self) -> None:
        self._writer.shutdown()
        self.engine.dispose()

    @abstractmethod
    def altering(self) -> AbstractContextManager[Connection]:
        """Opens a transaction for migrations."""

    @abstractmethod
    def save_to(self, path: Path) -> None:
        """Writes one consistent snapshot as a SQLite file, without holding up any writer."""

    @abstractmethod
    def load_from(self, path: Path) -> None:
        """Replaces everything with a SQLite file of the current schema, in one transaction."""

    @abstractmethod
    def _opening(self) -> AbstractContextManager[None]:
        """Keeps other processes from migrating, and explains a database that does not open."""

    @abstractmethod
    def _trouble(self, error: DBAPIError) -> str | None:
        """Returns the message for users about a database error, or None if it is a bug of ours."""
