"""`slopweb doctor`. Each check does the real thing once, and says what it found."""

import asyncio
from collections.abc import Awaitable, Callable

from slopweb.cli import terminal
from slopweb.errors import SlopwebError
from slopweb.preview import starter
from slopweb.preview.toolchain import BUN_VERSION
from slopweb.providers.items import Delta, Request
from slopweb.runs.studio import Studio
from slopweb.settings import load_settings
from slopweb.trajectory.transcript import Entry

PROVIDER_TIMEOUT = 60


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
        print(f"{verdict:<5}{name:<11}{terminal.inert(studio.redactor.text(finding))}", flush=True)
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
    async def ignore(_: Delta) -> None: ...

    model = studio.model()
    request = Request("Reply with one word.", (), [Entry(type="prompt", text="Ready?")])
    try:
        async with asyncio.timeout(PROVIDER_TIMEOUT):
            await model.call(request, ignore)
    except TimeoutError:
        raise SlopwebError(
            f"No reply within {PROVIDER_TIMEOUT} seconds. Check the server."
        ) from None
    return f"{model.endpoint.model} answers at {model.endpoint.address}"
