"""`slopweb doctor`. Each check does the real thing once, and says what it found."""

import asyncio
from collections.abc import Awaitable, Callable

from slopweb.cli import terminal
from slopweb.errors import SlopwebError
from slopweb.preview import starter
from slopweb.preview.toolchain import BUN_VERSION
from slopweb.runs.studio import Studio
from slopweb.settings import load_settings


async def run_all() -> bool:
    studio = Studio(load_settings(), terminal.progress)
    checks: dict[str, Callable[[Studio], Awaitable[str]]] = {
        "toolchain": _toolchain,
        "database": _database,
        "provider": _provider,
    }
    healthy = True
    for name, check in checks.items():
        try:
            verdict, finding = "ok", await check(studio)
        except SlopwebError as error:
            verdict, finding, healthy = "FAIL", str(error).replace("\n\n", " "), False
        shown = terminal.inert(studio.models.redactor.text(finding))
        print(f"{verdict:<5}{name:<11}{shown}", flush=True)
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


async def _database(studio: Studio) -> str:
    await asyncio.to_thread(studio.db.migrate)
    await asyncio.to_thread(studio.db.verify)
    return f"{studio.db.path} is sound and up to date"


async def _provider(studio: Studio) -> str:
    catalog = await studio.models.catalog()
    finding = await studio.models.probe(catalog.endpoint())
    if images := catalog.image_endpoint():
        finding += f" Images are to come from {images.address}, which was not called."
    return finding
