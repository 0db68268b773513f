"""Says what takes the server's space."""

import asyncio
import os
import re
import shutil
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

AUTOMATIC_BACKUP = re.compile(r"\d{4}-\d\d-\d\d-\d{6}-(schema-\d+|replaced)\+*\.zip")


@dataclass(frozen=True)
class Report:
    parts: dict[str, int]
    """Bytes by the keys of `TITLES`, the largest first."""
    free: int | None
    members: dict[str, int]
    """The bytes of each member's projects, by name, the largest first."""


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

    def _on_this_computer(self) -> Counter[str]:
        home, parts = self.settings.home, Counter[str]()
        parts["database"] = sum(map(bytes_in, home.glob(f"{self.settings.database.name}*")))
        parts["apps"], parts["git"] = bytes_in(home / "apps"), bytes_in(home / "git-cache")
        for path in home.glob("backups/*"):
            is_automatic = AUTOMATIC_BACKUP.fullmatch(path.name) or "-damaged" in path.name
            parts["automatic_backups" if is_automatic else "own_backups"] += bytes_in(path)
        counted: set[int] = set()
        for path in self.settings.cache.glob("*"):
            parts[cache_use.kind_of(path) or "programs"] += bytes_in(path, counted)
        return parts


def bytes_in(path: Path, counted: set[int] | None = None) -> int:
    """Measures a file or a folder. A file that Bun links into many sets counts once."""
    if not path.is_dir():
        with suppress(OSError):
            return path.lstat().st_size
    counted, total = set() if counted is None else counted, 0
    for file in _files_in(path):
        if file.inode() not in counted:  # That is known without asking the disk, unlike a size.
            counted.add(file.inode())
            with suppress(OSError):
                total += file.stat(follow_symlinks=False).st_size
    return total


def _files_in(folder: Path | os.DirEntry[str]) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _files_in(entry)
            else:
                yield entry
