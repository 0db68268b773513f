"""Transactions and migrations, whichever the database. No query runs on the event loop.

Writes take turns, in PostgreSQL as in SQLite. So a change may check something and then act on it,
and what it checked still holds.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.store.engine import schema
from slopweb.store.engine.vault import Vault

P = ParamSpec("P")
T = TypeVar("T")


class StorageError(SlopwebError):
    """The database is full, damaged or away. Members see this, so it names no path and no host."""


def allow_long_transaction(session: Session) -> None:
    """For a write that may compute for long between statements, and is not frozen for that."""
    if session.get_bind().dialect.name == "postgresql":
        session.connection().exec_driver_sql(
            "SET LOCAL idle_in_transaction_session_timeout = '2min'"
        )


class Database(ABC):
    name: str
    """For messages. It holds no password."""
    vault: Vault

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.writing = engine.execution_options(writes=True)
        # A queue is fairer and quicker than many threads waiting for the database's lock.
        self._writer = ThreadPoolExecutor(1, "database-writer")

    async def read(
        self, query: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `query` on one consistent snapshot."""
        return await asyncio.to_thread(self.run, self.engine, lambda s: query(s, *args, **kwargs))

    async def write(
        self, change: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `change` in one transaction, which has ended by the time this returns or raises."""
        work = asyncio.get_running_loop().run_in_executor(
            self._writer, self.run, self.writing, lambda s: change(s, *args, **kwargs)
        )
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            await asyncio.gather(work, return_exceptions=True)
            raise

    def run(self, engine: Engine, work: Callable[[Session], T]) -> T:
        """One transaction, on this thread."""
        try:
            with Session(engine, expire_on_commit=False) as session, session.begin():
                return work(session)
        except DBAPIError as error:
            if trouble := self._trouble(error):
                raise StorageError(trouble) from error
            raise

    def migrate(self, first: Callable[[str], object] = lambda _revision: None) -> None:
        """Create the database or bring it up to date. Several processes may do so at once.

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
        """What a check of all its pages finds. A database server sees to that itself."""
        return None

    def close(self) -> None:
        self._writer.shutdown()
        self.engine.dispose()

    @abstractmethod
    def altering(self) -> AbstractContextManager[Connection]:
        """A transaction for migrations."""

    @abstractmethod
    def save_to(self, path: Path) -> None:
        """Write one consistent snapshot as a SQLite file, without holding up any writer."""

    @abstractmethod
    def load_from(self, path: Path) -> None:
        """Replace everything with a SQLite file of the current schema, in one transaction."""

    @abstractmethod
    def _opening(self) -> AbstractContextManager[None]:
        """Keep other processes from migrating, and explain a database that does not open."""

    @abstractmethod
    def _trouble(self, error: DBAPIError) -> str | None:
        """What to tell people, unless the error is a bug of ours."""
