"""Connections, transactions and migrations. No query runs on the event loop."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, event
from sqlalchemy.exc import DatabaseError
from sqlmodel import Session, create_engine

from slopweb.errors import SlopwebError

P = ParamSpec("P")
T = TypeVar("T")


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 30},
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        self._writing = self.engine.execution_options(writes=True)
        # SQLite has one writer at a time. A queue is fairer and quicker than its busy loop.
        self._writer = ThreadPoolExecutor(1, "database-writer")

    def migrate(self) -> None:
        """Create the database or bring it up to date. Several processes may do so at once."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")):
                self.path.touch(mode=0o600)
                with self.altering() as connection:
                    command.upgrade(migration_config(connection), "head")
        except CommandError as error:
            raise SlopwebError(f"{self.path} is from a newer slopweb. Upgrade this one.") from error
        except (OSError, DatabaseError) as error:
            cause = error.orig if isinstance(error, DatabaseError) else error.strerror
            raise SlopwebError(
                f"Cannot open {self.path}: {cause}. Mend that, or point SLOPWEB_HOME elsewhere."
            ) from error

    @contextmanager
    def altering(self) -> Iterator[Connection]:
        """A transaction for migrations. SQLite alters a table by dropping and refilling it, which
        foreign keys would forbid, so they are checked at the end instead."""
        with self._writing.connect() as connection:
            connection.detach()
            connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
            with connection.begin():
                before = connection.exec_driver_sql("PRAGMA schema_version").scalar()
                yield connection
                altered = before != connection.exec_driver_sql("PRAGMA schema_version").scalar()
                if altered and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise SlopwebError(f"Upgrading {self.path} would damage it. It is unchanged.")

    def verify(self) -> None:
        try:
            with self.engine.connect() as connection:
                verdict = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
        except DatabaseError as error:
            verdict = str(error.orig)
        if verdict != "ok":
            raise SlopwebError(f"{self.path} is damaged: {verdict}. Restore it from a backup.")

    async def read(
        self, query: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `query` on one consistent snapshot."""
        return await asyncio.to_thread(_transact, self.engine, lambda s: query(s, *args, **kwargs))

    async def write(
        self, change: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run `change` in one transaction, which has ended by the time this returns or raises."""
        work = asyncio.get_running_loop().run_in_executor(
            self._writer, _transact, self._writing, lambda s: change(s, *args, **kwargs)
        )
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            await asyncio.gather(work, return_exceptions=True)
            raise

    def close(self) -> None:
        self._writer.shutdown()
        self.engine.dispose()


def migration_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "slopweb.store:migrations")
    return config


def _transact(engine: Engine, work: Callable[[Session], T]) -> T:
    with Session(engine, expire_on_commit=False) as session, session.begin():
        return work(session)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON"
    )


def _begin(connection: Connection) -> None:
    # A writer takes its lock up front. One that began as a reader would fail, not wait.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
