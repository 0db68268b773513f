"""An app that is being checked. If it has a backend, each use gets a scratch database."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

from slopweb.app_files import AppFiles
from slopweb.backend.access_report import Access
from slopweb.backend.backends import Backends
from slopweb.backend.functions.calling import Caller
from slopweb.backend.functions.log import Line
from slopweb.backend.names import AppDatabase
from slopweb.backend.schedules import Schedules
from slopweb.backend.server import rows
from slopweb.inspection import site
from slopweb.preview.bundle import Bundle
from slopweb.supabase_layout import migrations_in

_MOST_LINES = 20


@dataclass(frozen=True)
class Served:
    site: dict[str, str]
    """What the browser needs to open the app."""
    lines: list[Line]

    @property
    def log(self) -> list[str]:
        """Returns the last of what the app's functions have printed."""
        printed = [line for line in self.lines if line.level != "call"][-_MOST_LINES:]
        return [f"function {line.function}, {line.level}: {line.text[:500]}" for line in printed]


@dataclass(frozen=True)
class CheckedApp:
    bundle: Bundle
    files: AppFiles
    project_id: str
    backends: Backends | None

    async def access(self) -> list[Access]:
        if self.backends is None:
            return []
        await self.backends.catch_up(self.project_id)
        return await self.backends.access(self._preview, migrations_in(self.files))

    @asynccontextmanager
    async def served(self, *, with_data: bool) -> AsyncIterator[Served]:
        """Serves the app at a host name that no one else knows, for the browser to open.

        Its database is a copy of the preview's, or else has only what the migrations put in it.
        """
        origin = f"http://{secrets.token_hex(16)}.localhost"
        if self.backends is None:
            async with site.serving(self.bundle, self.files, origin, None, None) as place:
                yield Served(place, [])
            return
        await self.backends.catch_up(self.project_id)
        functions, wanted = self.backends.functions, migrations_in(self.files)
        async with (
            self.backends.trial(self._preview, wanted, with_data=with_data) as database,
            functions.trying(self.bundle.functions) as trial,
        ):
            # With the outside, each check would take payments and post messages again.
            visit = await self.backends.visit(database, origin)
            caller = Caller(visit, trial, frozenset({"mail", "ai"}))
            respond = partial(functions.respond, caller)
            triggers = asyncio.create_task(
                _keep_sending(Schedules(self.backends, database, caller))
            )
            try:
                async with site.serving(self.bundle, self.files, origin, visit, respond) as place:
                    yield Served(place, trial.lines)
            finally:
                triggers.cancel()
                await asyncio.gather(triggers, return_exceptions=True)

    @property
    def _preview(self) -> AppDatabase:
        return AppDatabase(self.project_id, "preview")


async def _keep_sending(schedules: Schedules) -> None:
    """Sends what a copy's triggers ask for, as the scheduler sees only live databases."""
    async with schedules.backends.server.connect(schedules.database) as connection:
        while True:
            await asyncio.sleep(0.2)
            if await rows(connection, "SELECT FROM net.http_request_queue LIMIT 1"):
                await schedules.send_for_triggers()
