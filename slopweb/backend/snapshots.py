"""Copies of a database as it was, and the ways back to them. Callers hold the database's lock."""

from dataclasses import dataclass

from cachetools import LRUCache

from slopweb.backend import limits, migrations
from slopweb.backend.databases import Databases
from slopweb.backend.migrations import Applied, Migrations
from slopweb.backend.names import AppDatabase
from slopweb.backend.server import rows
from slopweb.preview.toolchain import fingerprint

SKIP_PAST_TICKS = "UPDATE cron.job SET changed_at = now()"
"""Older data does not know which ticks have run since."""


@dataclass(frozen=True)
class Snapshot:
    database: AppDatabase
    reason: str
    applied: Applied
    occasion: str = ""
    """What it was taken for, such as a turn's id. One occasion gets one snapshot."""

    @property
    def listed(self) -> dict[str, object]:
        database = self.database
        return {"name": database.copy, "at_ms": database.made_at_ms, "reason": self.reason}


class Snapshots:
    def __init__(self, databases: Databases) -> None:
        self._databases = databases
        self._server = databases.server
        self._known = LRUCache[AppDatabase, Snapshot](1000)

    async def of(self, live: AppDatabase) -> list[Snapshot]:
        """Returns a database's snapshots, newest first."""
        listed = reversed(await self._databases.listed(live.project_id))
        return [
            await self._read(one) for one in listed if one.kind == "snapshot" and one.live == live
        ]

    async def take(self, live: AppDatabase, reason: str, occasion: str = "") -> None:
        if occasion and any(one.occasion == occasion for one in await self.of(live)):
            return
        async with self._databases.scratch(live, live) as copy:
            await self._describe(copy, reason, occasion)
            await self._databases.rename((copy, live.new_copy("snapshot")))
        await self._prune(live)

    async def replace(
        self, live: AppDatabase, source: AppDatabase | None, wanted: Migrations, reason: str
    ) -> None:
        """Makes a database a copy of `source`, or empty, with the `wanted` migrations applied.

        What it held becomes a snapshot. If a migration fails, nothing changes.
        """
        async with self._databases.scratch(live, source) as copy:
            async with self._server.connect(copy) as connection:
                await migrations.apply(connection, wanted)
                await connection.execute(SKIP_PAST_TICKS)
            moves = [(copy, live)]
            if await self._databases.exists(live):
                await self._describe(live, reason)
                moves.insert(0, (live, live.new_copy("snapshot")))
            await self._databases.rename(*moves)
        await self._prune(live)

    async def follow(self, live: AppDatabase, wanted: Migrations) -> None:
        """Gives a preview's database exactly the `wanted` migrations.

        It goes on from the data that had most of them and no other: its own, or a snapshot's. So
        Undo brings back the data from before a migration, and Redo the data from before the Undo.
        """
        digests = migrations.digests(wanted).items()
        candidates: list[tuple[AppDatabase, Applied]] = []
        if await self._databases.exists(live):
            async with self._server.connect(live) as connection:
                candidates.append((live, await migrations.applied(connection)))
            if candidates[0][1].items() == digests:
                return
        candidates += [(one.database, one.applied) for one in await self.of(live)]
        fitting = [one for one in candidates if one[1].items() <= digests]
        source, applied = max(fitting, key=lambda one: len(one[1]), default=(None, {}))
        if source != live:
            await self.replace(live, source, wanted, "Before the app went to another version")
        elif len(applied) < len(wanted):
            # A migration that fails is tried again and again, but takes only one snapshot.
            await self.take(live, "Before the app's migrations", fingerprint(wanted))
            async with self._server.connect(live) as connection:
                await migrations.apply(connection, wanted)

    async def superseded(self, live: AppDatabase, before_ms: float) -> list[AppDatabase]:
        """Returns the snapshots from before a time that Undo would pass over for a newer one."""
        passed_over = _passed_over(await self.of(live))
        return [one.database for one in passed_over if one.database.made_at_ms <= before_ms]

    async def _describe(self, database: AppDatabase, reason: str, occasion: str = "") -> None:
        async with self._server.connect(database) as connection:
            update = "UPDATE slopweb.state SET reason = %s, occasion = %s"
            await connection.execute(update, [reason.replace("\0", ""), occasion])

    async def _read(self, database: AppDatabase) -> Snapshot:
        if database not in self._known:
            async with self._server.connect(database) as connection:
                [about] = await rows(connection, "SELECT reason, occasion FROM slopweb.state")
                applied = await migrations.applied(connection)
            self._known[database] = Snapshot(database, about[0], applied, about[1])
        return self._known[database]

    async def _prune(self, live: AppDatabase) -> None:
        """Drops the oldest snapshots, beginning with those whose schema a newer one has too."""
        snapshots = await self.of(live)
        recent = snapshots[: limits.SNAPSHOTS // 2]
        spare = [one for one in _passed_over(snapshots) if one not in recent]
        for snapshot in sorted(snapshots, key=spare.__contains__)[limits.SNAPSHOTS :]:
            await self._databases.drop(snapshot.database)


def _passed_over(newest_first: list[Snapshot]) -> list[Snapshot]:
    """Returns the snapshots whose schema a newer one has too."""
    return [
        one
        for place, one in enumerate(newest_first)
        if any(newer.applied == one.applied for newer in newest_first[:place])
    ]
