"""Says what takes the server's space, and prunes what is old and can be done without."""

import asyncio
import logging
import os
import re
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from slopweb.backend.backends import Backends
from slopweb.preview import cache_use
from slopweb.settings import Settings
from slopweb.store.apps import sizes
from slopweb.store.engine.database import Database
from slopweb.store.people import accounts
from slopweb.store.people.accounts import OWNER, require_owner
from slopweb.store.people.disk import DiskShares
from slopweb.trajectory.wording import count, size

KEPT_DAYS = 30
KEPT_BACKUPS = 3
TITLES = {
    "database": "Projects and their history",
    "apps": "Apps' data",
    "snapshots": "Snapshots of apps' data",
    "own_backups": "Your backups",
    "automatic_backups": "Backups from upgrades and restores",
    "git": "Copies of git remotes",
    cache_use.PACKAGE_SETS: "Package sets",
    cache_use.INTERFACE_BUILDS: "Interface builds",
    "programs": "Programs",
}

_DAY = 86_400
_FIRST_PRUNING = 600
_AUTOMATIC_BACKUP = re.compile(r"\d{4}-\d\d-\d\d-\d{6}-(schema-\d+|replaced)\+*\.zip")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Report:
    parts: dict[str, int]
    """Bytes by the keys of `TITLES`, the largest first."""
    free: int | None
    members: dict[str, int]
    """The bytes of each member's projects, by name, the largest first."""


@dataclass(frozen=True)
class Pruned:
    removed: list[str]
    freed: int

    def __str__(self) -> str:
        if not self.removed:
            return "Nothing is old enough to remove."
        return f"Removed {count(len(self.removed), 'old item')}, of {size(self.freed)}."


@dataclass(frozen=True)
class Space:
    settings: Settings
    db: Database
    backends: Backends
    disk: DiskShares

    async def report(self, account_id: str) -> Report:
        require_owner(account_id)
        parts, free = await asyncio.to_thread(self._on_this_computer), None
        if self.settings.database_url:
            parts["database"] = await self.db.read(sizes.of_postgres)
        if self.settings.apps_database_url or self.backends.server.is_in_use:
            found = await self.backends.databases.sizes()
            parts["snapshots"] = sum(n for one, n in found.items() if one.kind == "snapshot")
            whole = sum(found.values()) if self.settings.apps_database_url else parts["apps"]
            parts["apps"] = max(whole - parts["snapshots"], 0)
        with suppress(OSError):
            free = shutil.disk_usage(self.settings.home).free
        members = Counter[str]()
        for account in await self.db.read(accounts.everyone):
            if account.id != OWNER:
                members[account.name] = (await self.disk.use_of(account.id)).kept
        return Report(dict((+parts).most_common()), free, dict(members.most_common()))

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

    def _on_this_computer(self) -> Counter[str]:
        home, parts = self.settings.home, Counter[str]()
        parts["database"] = sum(map(_bytes_in, home.glob(f"{self.settings.database.name}*")))
        parts["apps"], parts["git"] = _bytes_in(home / "apps"), _bytes_in(home / "git-cache")
        for path in home.glob("backups/*"):
            is_automatic = _AUTOMATIC_BACKUP.fullmatch(path.name) or "-damaged" in path.name
            parts["automatic_backups" if is_automatic else "own_backups"] += _bytes_in(path)
        linked: set[int] = set()
        for path in self.settings.cache.glob("*"):
            parts[cache_use.kind_of(path) or "programs"] += _bytes_in(path, linked)
        return parts

    def _prune_files(self, seconds: float, dry: bool) -> dict[str, int]:
        removed = {}
        for path in _old_backups(self.settings.home, seconds):
            with suppress(FileNotFoundError):
                removed[str(path)] = path.stat().st_size
                if not dry:
                    path.unlink()
        for folder in cache_use.unused(self.settings.cache, seconds):
            taken = _bytes_in(folder)
            if dry or cache_use.remove(folder):
                removed[str(folder)] = taken
        return removed


def _old_backups(home: Path, seconds: float) -> Iterator[Path]:
    automatic = [path for path in home.glob("backups/*") if _AUTOMATIC_BACKUP.fullmatch(path.name)]
    for path in sorted(automatic)[:-KEPT_BACKUPS]:
        if path.stat().st_mtime <= time.time() - seconds:
            yield path


def _bytes_in(path: Path, linked: set[int] | None = None) -> int:
    """Measures a file or a folder. A file that Bun links into many sets counts once."""
    linked, total = set() if linked is None else linked, 0
    inside = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)  # noqa: PTH118
    for file in inside if path.is_dir() else [str(path)]:
        with suppress(OSError):
            found = os.lstat(file)
            total += 0 if found.st_ino in linked else found.st_size
            if found.st_nlink > 1:
                linked.add(found.st_ino)
    return total
