"""Removes old backups, folders of the cache and snapshots that can be done without."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from slopweb.backend.backends import Backends
from slopweb.preview import cache_use
from slopweb.projects.space import AUTOMATIC_BACKUP, bytes_in
from slopweb.settings import Settings
from slopweb.store.people.accounts import OWNER, require_owner
from slopweb.trajectory.wording import count, size

KEPT_DAYS = 30
KEPT_BACKUPS = 3

_DAY = 86_400
_FIRST_PRUNING = 600

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pruned:
    removed: list[str]
    freed: int

    def __str__(self) -> str:
        if not self.removed:
            return "Nothing is old enough to remove."
        return f"Removed {count(len(self.removed), 'old item')}, of {size(self.freed)}."


@dataclass(frozen=True)
class Pruning:
    settings: Settings
    backends: Backends

    async def prune(self, account_id: str, days: int = KEPT_DAYS, *, dry: bool = False) -> Pruned:
        """Removes what is `days` old, and is not in use, a user's own, or needed for Undo."""
        require_owner(account_id)
        removed = await asyncio.to_thread(self._prune_files, days * _DAY, dry)
        if self.backends.server.may_have_data:
            known = await self.backends.databases.sizes()
            before_ms = (time.time() - days * _DAY) * 1000
            for live in {one.live for one in known if one.kind == "snapshot"}:
                async with self.backends.databases.locked(live):
                    for old in await self.backends.snapshots.superseded(live, before_ms):
                        removed[old.name] = known.get(old, 0)
                        if not dry:
                            await self.backends.databases.drop(old)
        return Pruned(list(removed), sum(removed.values()))

    async def keep_pruning(self) -> None:
        await asyncio.sleep(_FIRST_PRUNING)
        while True:
            if (pruned := await self.prune(OWNER)).removed:
                logger.info("%s", pruned)
            await asyncio.sleep(_DAY)

    def _prune_files(self, seconds: float, dry: bool) -> dict[str, int]:
        removed = {}
        for path in _old_backups(self.settings.home, seconds):
            with suppress(FileNotFoundError):
                removed[str(path)] = path.stat().st_size
                if not dry:
                    path.unlink()
        for folder in cache_use.unused(self.settings.cache, seconds):
            taken = bytes_in(folder)
            if dry or cache_use.remove(folder):
                removed[str(folder)] = taken
        return removed


def _old_backups(home: Path, seconds: float) -> Iterator[Path]:
    automatic = [path for path in home.glob("backups/*") if AUTOMATIC_BACKUP.fullmatch(path.name)]
    for path in sorted(automatic)[:-KEPT_BACKUPS]:
        if path.stat().st_mtime <= time.time() - seconds:
            yield path
