"""`slopweb backup`, `restore` and `move-to-postgres`."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path
from typing import TypeVar

from slopweb.backend.backends import Backends
from slopweb.cli import terminal
from slopweb.errors import SlopwebError
from slopweb.preview.bundler import Bundler
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import Supervisor
from slopweb.projects import backups as with_apps
from slopweb.settings import Settings, load_settings
from slopweb.store.engine import backups, vault
from slopweb.store.engine.connect import database_of
from slopweb.store.engine.database import Database
from slopweb.store.engine.sqlite import Sqlite
from slopweb.trajectory.wording import count

T = TypeVar("T")


def back_up(place: str | None) -> None:
    settings = load_settings()
    with closing(database_of(settings)) as db:
        if not db.is_set_up():
            raise SlopwebError(f"There is nothing to back up: {db.name} has not been used yet.")
        if place is None:
            path = backups.free_place(settings.home, "backup", ".zip")
        else:
            if (path := Path(place)).is_dir() or place.endswith("/"):
                path /= f"slopweb-{backups.stamp()}.zip"
            elif path.exists() and not backups.is_backup(path):
                raise SlopwebError(f"{path} is there already, and is not a backup. Name another.")
        _run(lambda backends: with_apps.save(db, backends, path), db, settings)
    terminal.say(
        "It holds your saved keys, every chat and the apps' data, so keep it private.", "dim"
    )
    print(path)


def restore(path: Path) -> None:
    if path.is_dir():
        latest = max(filter(backups.is_backup, path.glob("*.zip")), default=None)
        advice = f"The last in it is {latest}." if latest else "It has none."
        raise SlopwebError(f"{path} is a folder. Name a backup's file. {advice}")
    settings = load_settings()
    with closing(database_of(settings)) as db:
        key = db.vault.read(vault.SIGN_IN_KEY) if db.is_set_up() else None
        kept, report = _run(
            lambda backends: with_apps.restore(db, backends, path, settings.home), db, settings
        )
        terminal.say(f"Restored {path}.")
        for heading, grants in (
            ("These were revoked since, and stay so:", report.kept_revoked),
            ("These are live again. Revoke any that should not be:", report.live_again),
        ):
            if grants:
                terminal.say("\n  ".join([heading, *grants]))
        if kept:
            terminal.say(f"What it replaced is in {kept}.")
        if key != db.vault.read(vault.SIGN_IN_KEY) or (kept and kept.is_dir()):
            terminal.say("If slopweb is running, start it again.")


def move() -> None:
    settings = load_settings()
    if settings.database_url is None:
        raise SlopwebError("Set SLOPWEB_DATABASE_URL to the database that is to take this home.")
    with closing(Sqlite(settings.database)) as source, closing(database_of(settings)) as target:
        if not source.is_set_up():
            raise SlopwebError(f"There is nothing to move at {source.name}. Check SLOPWEB_HOME.")
        if source.is_open_elsewhere():
            raise SlopwebError(
                f"Stop the slopweb that is using {source.name}, or its next work would stay behind."
            )
        alone = settings.model_copy(update={"database_url": None})
        if (settings.home / "apps").exists():
            alone = alone.model_copy(update={"apps_database_url": None})

        async def copy(old: Backends) -> int:
            async with _backends(target, settings) as new:
                return await with_apps.move(source, target, old, new, settings.home)

        if apps := _run(copy, source, alone):
            terminal.say(f"Copied the data of {count(apps, 'app')} to SLOPWEB_APPS_DATABASE_URL.")
    terminal.say(f"Copied {source.name}, with its models and sign-in key, into {target.name}.")
    terminal.say("The home is unchanged. Now run `slopweb serve` and `slopweb worker`.", "dim")


def _run(work: Callable[[Backends], Awaitable[T]], db: Database, settings: Settings) -> T:
    async def run() -> T:
        async with _backends(db, settings) as backends:
            return await work(backends)

    return asyncio.run(run())


@asynccontextmanager
async def _backends(db: Database, settings: Settings) -> AsyncIterator[Backends]:
    """Opens the apps' backends without a studio, which would migrate the database first."""
    tools = Toolchain(settings.cache, terminal.progress)
    backends = Backends(settings, db, tools, supervisor := Supervisor(), Bundler(tools))
    async with AsyncExitStack() as stack:
        stack.push_async_callback(supervisor.close)
        stack.push_async_callback(backends.close)
        yield backends
