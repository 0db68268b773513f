"""`slopweb doctor`. Each check does the real thing once, and says what it found."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from slopweb.cli import terminal
from slopweb.errors import SlopwebError
from slopweb.preview import starter
from slopweb.preview.toolchain import BUN_VERSION
from slopweb.settings import load_settings
from slopweb.store.engine import backups
from slopweb.studio import Studio
from slopweb.trajectory.wording import count
from slopweb.web.health import ping_redis


async def run_all() -> bool:
    studio = Studio(load_settings(), terminal.progress)
    checks: dict[str, Callable[[Studio], Awaitable[str]]] = {
        "toolchain": _toolchain,
        "database": _database,
        "provider": _provider,
    }
    checks |= {"checks": _checks} if studio.inspector else {}
    checks |= {"workers": _workers} if studio.settings.database_url else {}
    checks |= {"redis": _redis} if studio.settings.redis_url else {}
    # The backend's processes start only for a server that has a use for them.
    has_backends = studio.backends.server.may_have_data
    checks |= {"backend": _backend} if has_backends else {}
    unstarted = ("postgres",) if has_backends else ("postgres", "sidecar")
    children = (name for name in studio.supervisor.states() if name not in unstarted)
    checks |= {name: partial(_child, name) for name in children}
    healthy = True
    for name, check in checks.items():
        try:
            verdict, finding = "ok", await check(studio)
        except SlopwebError as error:
            verdict, finding, healthy = "FAIL", str(error).replace("\n\n", " "), False
        shown = terminal.inert(studio.models.redactor.text(finding))
        print(f"{verdict:<5}{name:<10} {shown}", flush=True)
    await studio.close()
    return healthy


async def _toolchain(studio: Studio) -> str:
    built = await studio.bundler.build(starter.files())
    if isinstance(built, list):
        raise SlopwebError(
            f"The starter app does not build: {built[0].message}. "
            f"Delete {studio.settings.cache} and run this again."
        )
    return f"Bun {BUN_VERSION} builds the starter app, in {studio.settings.cache}"


async def _checks(studio: Studio) -> str:
    assert studio.inspector is not None
    if cause := (await studio.inspector.check(starter.files())).not_checked:
        raise SlopwebError(f"Apps are not checked. {cause}")
    return "A browser opens the starter app, and its types are checked"


async def _backend(studio: Studio) -> str:
    await studio.backends.databases.templates.whole()
    await studio.backends.sidecar.system_schema()
    apps = {database.project_id for database in await studio.backends.databases.listed()}
    return f"The apps' PostgreSQL answers, and has the data of {count(len(apps), 'app')}"


async def _child(name: str, studio: Studio) -> str:
    """Reports whether a child process is running. The earlier checks have started each one."""
    if (state := studio.supervisor.states()[name]) != "running":
        raise SlopwebError(f"Its process is {state}. The lines above say why.")
    return "Its process is running"


async def _database(studio: Studio) -> str:
    db = studio.db
    await asyncio.to_thread(backups.migrate, db, studio.settings.home)
    if damage := await asyncio.to_thread(db.damage):
        raise SlopwebError(f"{db.name} is damaged: {damage}. Use `slopweb restore`.")
    return f"{db.name} is sound and up to date"


async def _workers(studio: Studio) -> str:
    if alive := await studio.dispatcher.workers():
        return f"{count(alive, 'worker')} taking turns from the queue"
    raise SlopwebError("No worker is running, so turns stay queued. Run `slopweb worker`.")


async def _redis(studio: Studio) -> str:
    await ping_redis(studio.settings)
    return "It answers"


async def _provider(studio: Studio) -> str:
    catalog = await studio.models.catalog()
    finding = await studio.models.probe(catalog.endpoint())
    if images := catalog.image_endpoint():
        finding += f" Images are to come from {images.address}, which was not called."
    return finding
