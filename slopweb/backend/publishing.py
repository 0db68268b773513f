"""Takes a published app's database forward: a rehearsal, a snapshot, and then the migrations."""

from collections.abc import Sequence

from slopweb.backend import migrations
from slopweb.backend.access_report import Access
from slopweb.backend.backends import Backends
from slopweb.backend.migrations import MigrationError, Migrations
from slopweb.backend.names import AppDatabase
from slopweb.backend.server import value
from slopweb.errors import SlopwebError


class PublishedData:
    def __init__(self, backends: Backends, project_id: str, wanted: Migrations) -> None:
        self._backends = backends
        self._live = AppDatabase(project_id, "published")
        self._wanted = wanted

    async def rehearse(self, number: int) -> list[Access]:
        """Applies the pending migrations to a copy, and returns what they would leave open."""
        try:
            return [
                one for one in await self._backends.access(self._live, self._wanted) if one.is_open
            ]
        except MigrationError as error:
            raise SlopwebError(
                f"Version {number} was not published, and the site is as it was. It was tried on a "
                f"copy of the published data first.\n\n{error}\n\n"
                "Mend those rows in Data, or undo the migration and ask for one that suits them."
            ) from None

    async def not_meant(self, openings: Sequence[Access]) -> list[Access]:
        """Returns the openings that the owner has not published knowingly before."""
        meant = []
        if openings and await self._backends.databases.exists(self._live):
            async with self._backends.server.connect(self._live) as connection:
                meant = await value(connection, "SELECT meant_open FROM slopweb.state")
        return [one for one in openings if str(one) not in meant]

    async def pending(self) -> Migrations:
        if not await self._backends.databases.exists(self._live):
            return self._wanted
        async with self._backends.server.connect(self._live) as connection:
            return await migrations.pending(connection, self._wanted)

    async def migrate(self, reason: str, meant: Sequence[Access] | None = None) -> None:
        """Applies the pending migrations, after a snapshot that is taken for `reason`."""
        backends, live = self._backends, self._live
        async with backends.databases.locked(live):
            if not await backends.databases.exists(live):
                await backends.snapshots.replace(live, None, self._wanted, reason)
            if pending := await self.pending():
                await backends.snapshots.take(live, reason)
            async with backends.server.connect(live) as connection:
                await migrations.apply(connection, pending)
                if meant is not None:
                    update = "UPDATE slopweb.state SET meant_open = %s"
                    await connection.execute(update, [list(map(str, meant))])
