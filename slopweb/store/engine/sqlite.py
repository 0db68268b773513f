"""The database as one file in the home folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DatabaseError, DBAPIError
from sqlmodel import create_engine

from slopweb.errors import SlopwebError
from slopweb.store.engine.database import Database
from slopweb.store.engine.vault import FileVault

_PATIENCE = 30
"""Seconds that a write waits for another process's write."""
_TROUBLES = {
    sqlite3.SQLITE_FULL: "The server's disk is full. Free some space on it.",
    sqlite3.SQLITE_IOERR: "The server cannot use its disk. Check that it is not full.",
    sqlite3.SQLITE_CANTOPEN: "The server cannot open its database. Run `slopweb doctor` there.",
    sqlite3.SQLITE_READONLY: "The server's database is read-only. Run `slopweb doctor` there.",
    sqlite3.SQLITE_CORRUPT: "The server's database is damaged. Restore it from a backup.",
    sqlite3.SQLITE_BUSY: "Another program is holding the server's database. Try again shortly.",
}


class Sqlite(Database):
    def __init__(self, path: Path) -> None:
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _PATIENCE},
            hide_parameters=True,
            max_overflow=-1,
            pool_use_lifo=True,  # The connection that was used last has its statements prepared.
        )
        event.listen(engine, "connect", _configure)
        event.listen(engine, "begin", _begin)
        super().__init__(engine)
        self.path = path
        self.name = str(path)
        self.vault = FileVault(path.parent)

    @contextmanager
    def altering(self) -> Iterator[Connection]:
        """Opens a transaction for migrations, and checks foreign keys only at its end.

        SQLite alters a table by dropping and refilling it, which foreign keys would forbid.
        """
        with self.writing.connect() as connection:
            connection.detach()
            connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
            with connection.begin():
                yield connection
                if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise SlopwebError(f"Upgrading {self.path} would damage it. It is unchanged.")

    def is_set_up(self) -> bool:
        return self.path.exists() and self.path.stat().st_size > 0

    def is_open_elsewhere(self) -> bool:
        """Returns whether another process has the database open.

        Call it before this one connects.
        """
        with closing(sqlite3.connect(self.path, timeout=0)) as probe:
            try:
                probe.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
            except sqlite3.Error as error:
                return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        return False

    def damage(self) -> str | None:
        try:
            with self.engine.connect() as connection:
                verdict = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
        except DatabaseError as error:
            verdict = str(error.orig)
        return None if verdict == "ok" else " ".join(str(verdict).split())

    def save_to(self, path: Path) -> None:
        with closing(sqlite3.connect(self.path, _PATIENCE)) as live:
            live.execute("VACUUM INTO ?", [str(path)])

    def load_from(self, path: Path) -> None:
        # Page by page through SQLite, so that other processes see a commit like any other.
        with (
            self._opening(),
            closing(sqlite3.connect(path)) as source,
            closing(sqlite3.connect(self.path, _PATIENCE)) as live,
        ):
            source.backup(live)

    def set_aside(self, folder: Path) -> None:
        """Moves the files of a damaged database, which SQLite can neither copy nor write over."""
        self.engine.dispose()
        folder.mkdir(mode=0o700, parents=True)
        for file in self.path.parent.glob(f"{self.path.name}*"):
            file.rename(folder / file.name)

    @contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")):
                if not self.path.exists():
                    self.path.touch(mode=0o600)
                yield
        except (OSError, DatabaseError) as error:
            cause = error.orig if isinstance(error, DatabaseError) else error.strerror
            raise SlopwebError(
                f"Cannot open {self.path}: {cause}. Mend that, or point SLOPWEB_HOME elsewhere."
            ) from error

    def _trouble(self, error: DBAPIError) -> str | None:
        return _TROUBLES.get(getattr(error.orig, "sqlite_errorcode", 0) & 0xFF)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON"
    )


def _begin(connection: Connection) -> None:
    # A writer takes its lock up front. One that began as a reader would fail, not wait.
    if connection.get_execution_options().get("writes"):
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:  # This takes no lock, so it has no error for SQLAlchemy to translate.
        connection.connection.cursor().execute("BEGIN")
