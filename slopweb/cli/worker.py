"""`slopweb worker`."""

import asyncio
import signal

from slopweb.cli.logs import Log
from slopweb.errors import SlopwebError
from slopweb.settings import load_settings
from slopweb.studio import Studio


async def work() -> None:
    settings = load_settings()
    if settings.database_url is None:
        raise SlopwebError(
            "A worker needs SLOPWEB_DATABASE_URL. Without it, `slopweb serve` runs turns itself."
        )
    log = Log(settings).install()
    studio = Studio(settings, log.progress)
    log.redactor = lambda: studio.models.redactor
    await asyncio.to_thread(studio.toolchain.prepare)

    told_to_stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, told_to_stop.set)
    async with studio.open():
        print(f"Ready for up to {settings.max_turns} turns at once.", flush=True)
        await told_to_stop.wait()
