"""Backs up, restores and moves a server together with its apps' data."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path

from sqlmodel import Session, select

from slopweb.backend.backends import Backends
from slopweb.backend.names import AppDatabase
from slopweb.backend.publishing import PublishedData
from slopweb.errors import SlopwebError
from slopweb.store.apps import files, migration_files
from slopweb.store.engine import backups
from slopweb.store.engine.database import Database
from slopweb.store.people.regranting import Report
from slopweb.store.tables import Project, Site
from slopweb.supabase_layout import migrations_in

_LIST = "databases.json"

Staged = dict[AppDatabase, AppDatabase]
"""Scratch copies, by the names that they are to get."""

logger = logging.getLogger(__name__)


async def save(db: Database, backends: Backends, path: Path) -> None:
    with backups.scratch(path.parent) as folder:
        # The data comes first. A migration that is added meanwhile is applied after a restore.
        await _dump(backends, await _databases_of(db, backends), folder)
        await asyncio.to_thread(backups.save, db, path, folder)


async def restore(
    db: Database, backends: Backends, path: Path, home: Path
) -> tuple[Path | None, Report]:
    """Replaces everything with a backup. A bad one changes nothing.

    One that lists no apps' data, as those from before an upgrade, leaves that data as it is.
    """
    with backups.scratch(home) as incoming, backups.scratch(home) as replaced:
        await asyncio.to_thread(backups.unpack_apps, path, incoming)
        async with _staged(backends, incoming) as staged:
            present = (
                await _databases_of(db, backends, staged) if (incoming / _LIST).exists() else []
            )
            await _dump(backends, present, replaced, must=False)
            done = await asyncio.to_thread(backups.restore_with_report, db, path, home, replaced)
            await _put_in_place(backends, staged, present)
    await _migrate_sites(db, backends)
    return done


async def move(source: Database, target: Database, old: Backends, new: Backends, home: Path) -> int:
    """Copies a home to a team's servers, and returns how many apps have data that was copied."""
    await asyncio.to_thread(backups.require_empty, target, home)
    with backups.scratch(home) as folder:
        databases = await _databases_of(source, old)
        await _dump(old, databases, folder)
        async with _staged(new, folder) as staged:
            await _put_in_place(new, staged, ())
    # The projects come last, as a move cannot be tried again once they are there.
    await asyncio.to_thread(backups.move, source, target, home)
    return len({database.project_id for database in databases})


async def _databases_of(
    db: Database, backends: Backends, also: Iterable[AppDatabase] = ()
) -> list[AppDatabase]:
    """Returns the databases of the server's projects, and of those that `also` belong to."""

    def project_ids(session: Session) -> set[str]:
        return set(session.exec(select(Project.id)))

    if not backends.server.may_have_data:
        return []
    ours = {database.project_id for database in also}
    if await asyncio.to_thread(lambda: db.is_set_up() and not db.damage()):
        ours |= await db.read(project_ids)
    listed = await backends.databases.listed()
    return [one for one in listed if one.project_id in ours and one.kind != "scratch"]


async def _dump(
    backends: Backends, databases: Iterable[AppDatabase], folder: Path, *, must: bool = True
) -> None:
    names = []
    for database in databases:
        with _going_on_without(database, unless=must and database.kind == "live"):
            async with backends.databases.locked(database.live):
                if await backends.databases.exists(database):
                    await backends.dumps.save(database, folder / f"{database.name}.dump")
                    names.append(database.name)
    (folder / _LIST).write_text(json.dumps(names))


@asynccontextmanager
async def _staged(backends: Backends, folder: Path) -> AsyncIterator[Staged]:
    """Loads each dump into a scratch copy, which shows that it is whole."""
    async with AsyncExitStack() as stack:
        staged: Staged = {}
        for database in _listed_in(folder):
            copy = await stack.enter_async_context(backends.databases.scratch(database, bare=True))
            with _going_on_without(database, unless=database.kind == "live"):
                await backends.dumps.load(folder / f"{database.name}.dump", copy)
                staged[database] = copy
        yield staged


@contextmanager
def _going_on_without(database: AppDatabase, *, unless: bool) -> Iterator[None]:
    try:
        yield
    except SlopwebError as error:
        if unless:
            raise
        logger.warning("%s is left out. %s", database.name, error)


def _listed_in(folder: Path) -> list[AppDatabase]:
    try:
        return list(filter(None, map(AppDatabase.named, json.loads((folder / _LIST).read_bytes()))))
    except FileNotFoundError:
        return []
    except (ValueError, TypeError):
        raise SlopwebError(f"The backup's {_LIST} is damaged.") from None


async def _put_in_place(backends: Backends, staged: Staged, present: Iterable[AppDatabase]) -> None:
    databases = backends.databases
    for database, copy in staged.items():
        async with databases.locked(database.live):
            aside = database.new_copy("scratch")
            away = [(database, aside)] if await databases.exists(database) else []
            await databases.rename(*away, (copy, database))
            await databases.drop(aside)
    for database in set(present) - staged.keys():
        await databases.drop(database)


async def _migrate_sites(db: Database, backends: Backends) -> None:
    """Applies what was published while the backup was being made."""

    def published(session: Session) -> dict[str, dict[str, bytes]]:
        return {
            project_id: files.contents(session, found)
            for project_id in session.exec(select(Site.project_id)).all()
            if (found := migrations_in(migration_files.published(session, project_id)))
        }

    for project_id, wanted in (await db.read(published)).items():
        with _going_on_without(AppDatabase(project_id, "published"), unless=False):
            await PublishedData(backends, project_id, wanted).migrate(
                "Before a backup's migrations"
            )
