"""A backup is a ZIP of a SQLite database and the vault's files, whichever database it came from."""

import itertools
import shutil
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from sqlalchemy.exc import DBAPIError
from sqlmodel import Session, select, update

from slopweb.errors import SlopwebError
from slopweb.store.chat import queue, turns
from slopweb.store.engine import schema, vault
from slopweb.store.engine.database import Database
from slopweb.store.engine.sqlite import Sqlite
from slopweb.store.people import accounts, regranting
from slopweb.store.tables import Project, TurnRow, now_ms

DATABASE = "slopweb.db"
_APPS = "apps"


def save(db: Database, path: Path, apps: Path | None = None) -> None:
    """`apps` is a folder with the dumps of apps' data, which the backup then holds too."""
    with scratch(path.parent) as folder, vault.replacing(path) as file:
        _snapshot(db, folder)
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name in (DATABASE, *vault.NAMES):
                if (folder / name).exists():
                    archive.write(folder / name, name)
            for dump in sorted(apps.iterdir()) if apps else ():
                archive.write(dump, f"{_APPS}/{dump.name}")


def keep(db: Database, home: Path, occasion: str, apps: Path | None = None) -> Path:
    """Saves a backup in the home's `backups` folder, and returns its path."""
    path = free_place(home, occasion, ".zip")
    save(db, path, apps)
    return path


def migrate(db: Database, home: Path) -> None:
    """Migrates the database after backing it up. If the backup fails, nothing is changed."""
    db.migrate(lambda revision: keep(db, home, f"schema-{revision}"))


def restore(db: Database, path: Path, home: Path) -> Path | None:
    """Restores a backup.

    Returns where the replaced data is kept, if there was any. A bad backup changes nothing.
    """
    return restore_with_report(db, path, home)[0]


def restore_with_report(
    db: Database, path: Path, home: Path, replaced_apps: Path | None = None
) -> tuple[Path | None, regranting.Report]:
    """Restores a backup, and also reports which links and people it does and does not let in."""
    with scratch(home) as folder:
        _unpack(path, folder)
        _make_ready(folder, path)
        kept = _keep_replaced(db, home, replaced_apps)
        replaced = _access_of(db)
        with closing(Sqlite(folder / DATABASE)) as copy:
            report = copy.run(copy.writing, lambda session: regranting.reconcile(session, replaced))
        _end_leases(folder, "This turn was under way when its backup was made.")
        _load(db, folder)
    return kept, report


def require_empty(target: Database, home: Path) -> None:
    migrate(target, home)
    if target.run(target.engine, _has_work):
        raise SlopwebError(
            f"There are projects or members in {target.name} already. Use an empty database, "
            "or replace them with `slopweb backup` and `slopweb restore`."
        )


def move(source: Database, target: Database, home: Path) -> None:
    """Copies all data from `source`, which is only read, into `target`, which must be empty."""
    require_empty(target, home)
    with scratch(home) as folder:
        _snapshot(source, folder)
        _make_ready(folder, source.name)
        _end_leases(folder, "This turn was under way when the server's data moved.")
        _load(target, folder)


def stamp() -> str:
    """Returns the time in UTC, for names that sort by age."""
    return time.strftime("%Y-%m-%d-%H%M%S", time.gmtime())


def is_backup(path: Path) -> bool:
    with suppress(OSError, BadZipFile), ZipFile(path) as archive:
        return DATABASE in archive.namelist()
    return False


def _has_work(session: Session) -> bool:
    return len(accounts.everyone(session)) > 1 or bool(session.exec(select(Project.id)).first())


def _snapshot(db: Database, folder: Path) -> None:
    (folder / DATABASE).touch(mode=0o600)
    db.save_to(folder / DATABASE)
    for name in vault.NAMES:
        if (content := db.vault.read(name)) is not None:
            (folder / name).touch(mode=0o600)
            (folder / name).write_bytes(content)


def unpack_apps(path: Path, folder: Path) -> None:
    """Puts the dumps of apps' data that a backup holds into a folder."""
    with _opened(path) as archive:
        for member in archive.namelist():
            if Path(member).parent.name == _APPS and Path(member).suffix in (".dump", ".json"):
                _extract(archive, member, folder)


def _unpack(path: Path, folder: Path) -> None:
    with _opened(path) as archive:
        # A ZIP that was unpacked and packed again has a folder around its files.
        members = {Path(member).name: member for member in archive.namelist()}
        if DATABASE not in members:
            raise SlopwebError(
                f"{path} is not a backup: it has no {DATABASE}. "
                "For a project's export, use `slopweb import`."
            )
        for name in members.keys() & {DATABASE, *vault.NAMES}:
            _extract(archive, members[name], folder)


def _extract(archive: ZipFile, member: str, folder: Path) -> None:
    with archive.open(member) as packed, (folder / Path(member).name).open("wb") as file:
        shutil.copyfileobj(packed, file)


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise SlopwebError(
            f"{path} is not a whole backup: {error}. Name a ZIP that `slopweb backup` wrote."
        ) from None


def _make_ready(folder: Path, origin: object) -> None:
    """Checks the copy, and brings it up to date."""
    with closing(Sqlite(folder / DATABASE)) as copy:
        if (damage := copy.damage()) or (revision := copy.revision()) is None:
            raise SlopwebError(f"{origin} has no sound database: {damage or 'it is empty'}.")
        if revision > schema.CURRENT:
            raise SlopwebError(f"{origin} is from a newer slopweb. Upgrade this one.")
        copy.migrate()


def _end_leases(folder: Path, under_way: str) -> None:
    """Fails the copy's running turns, so that their holders cannot write, and marks it a copy."""

    def end(session: Session) -> None:
        for turn in session.exec(select(TurnRow).where(turns.LEASED)).all():
            turns.abandon(session, turn, f"{under_way}\n\n{queue.GO_ON}")
        session.exec(update(Project).values(restored_at_ms=now_ms()))

    with closing(Sqlite(folder / DATABASE)) as copy:
        copy.run(copy.writing, end)


def _keep_replaced(db: Database, home: Path, apps: Path | None) -> Path | None:
    if isinstance(db, Sqlite) and db.is_set_up() and db.damage():
        db.set_aside(kept := free_place(home, "damaged", ""))
        if apps and any(apps.iterdir()):
            shutil.copytree(apps, kept / _APPS)
        return kept
    if not db.is_set_up():
        return None
    if not isinstance(db, Sqlite) and (db.revision() or "") > schema.CURRENT:
        raise SlopwebError(f"{db.name} is from a newer slopweb. Restore into an empty database.")
    return keep(db, home, "replaced", apps)


def _access_of(db: Database) -> regranting.Access:
    """Returns a database's grants, or none if it is new, was damaged or has a newer schema."""
    if not db.is_set_up() or (db.revision() or "") > schema.CURRENT:
        return regranting.Access()
    db.migrate()
    return db.run(db.engine, regranting.read)


def _load(db: Database, folder: Path) -> None:
    def put_back(name: str) -> None:
        db.vault.update(name, lambda _old: (folder / name).read_bytes())

    db.load_from(folder / DATABASE)
    for name in vault.NAMES:
        if (folder / name).exists():
            put_back(name)


def free_place(home: Path, occasion: str, suffix: str) -> Path:
    folder = home / "backups"
    stem = f"{stamp()}-{occasion}"
    places = (folder / f"{stem}{'+' * again}{suffix}" for again in itertools.count())
    return next(place for place in places if not place.exists())


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """Yields a temporary folder beside the data's destination, as the system's can be small."""
    try:
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=parent, prefix=".copying-") as folder:
            yield Path(folder)
    except OSError as error:
        place = parent if ".copying-" in (named := str(error.filename or parent)) else named
        raise SlopwebError(f"Cannot use {place}: {error.strerror}.") from error
    except (DBAPIError, sqlite3.Error) as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise SlopwebError(f"The database could not be copied: {cause}.") from error
