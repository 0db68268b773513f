"""Keeps each member's projects within their share of the disk. The server's owner has no limit."""

import threading
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from cachetools import LRUCache, TTLCache
from sqlmodel import Session, select

from slopweb.errors import SlopwebError
from slopweb.store.apps import migration_files, sizes
from slopweb.store.apps.purging import KEPT_DAYS
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import DAY_MS, Project
from slopweb.trajectory.wording import size

RECHECK = 10
"""Seconds for which an account that was found to have room is not measured again."""

DataSizes = Callable[[Collection[str]], Awaitable[Mapping[str, int]]]
"""Returns the bytes of these projects' own databases, by their ids."""


class NoRoomError(SlopwebError):
    pass


@dataclass(frozen=True)
class Use:
    kept: int
    deleted: int
    """The bytes of deleted projects, which stay on the disk until they are erased."""
    first_deleted_at_ms: int | None


class _Stored(NamedTuple):
    """What a project takes in slopweb's own database."""

    size: int
    has_data: bool
    """Whether it can have databases of its own."""


class DiskShares:
    def __init__(self, db: Database, limit_mb: int, data_sizes: DataSizes) -> None:
        self.limit = limit_mb * 10**6
        self._db = db
        self._data_sizes = data_sizes
        self._sizes = LRUCache[str, tuple[object, _Stored]](50_000)
        self._sizes_lock = threading.Lock()
        self._has_room = TTLCache[str, bool](10_000, RECHECK)

    async def use_of(self, account_id: str) -> Use:
        owned = await self._db.read(self._measure, account_id)
        data = await self._data_sizes([project.id for project, stored in owned if stored.has_data])
        taken = [(one.deleted_at_ms, stored.size + data.get(one.id, 0)) for one, stored in owned]
        return Use(
            sum(size for deleted_at, size in taken if not deleted_at),
            sum(size for deleted_at, size in taken if deleted_at),
            min((deleted_at for deleted_at, _ in taken if deleted_at), default=None),
        )

    async def require_room(self, account_id: str, project_id: str | None = None) -> None:
        """Refuses to let a project grow, or a new one begin, whose owner has no room."""
        owner_id = account_id
        if project_id and (found := await self._db.read(access.find, account_id, project_id)):
            owner_id = found.project.owner_id
        if owner_id == OWNER or owner_id in self._has_room:
            return
        use = await self.use_of(owner_id)
        whose = "Your" if owner_id == account_id else "Its owner's"
        if use.kept >= self.limit:
            raise NoRoomError(
                f"{whose} projects take {size(use.kept)}, and may take {size(self.limit)}.\n\n"
                "Try again once one is deleted, or the server's owner has raised the limit."
            )
        # Otherwise deleting and importing again and again would fill any disk.
        if use.first_deleted_at_ms and use.kept + use.deleted >= 2 * self.limit:
            erased_at = (use.first_deleted_at_ms + (KEPT_DAYS + 1) * DAY_MS) / 1000
            raise NoRoomError(
                f"{whose} deleted projects still take {size(use.deleted)}.\n\nTry again on "
                f"{datetime.fromtimestamp(erased_at, UTC):%Y-%m-%d}, when the oldest is erased."
            )
        self._has_room[owner_id] = True

    def _measure(self, session: Session, account_id: str) -> Sequence[tuple[Project, _Stored]]:
        owned = session.exec(select(Project).where(Project.owner_id == account_id)).all()
        return [(project, self._stored(session, project)) for project in owned]

    def _stored(self, session: Session, project: Project) -> _Stored:
        as_of = (project.last_seq, project.revision, project.site_requests, project.restored_at_ms)
        with self._sizes_lock:
            known = self._sizes.get(project.id)
        if known is None or known[0] != as_of:
            has_data = migration_files.ever_had_backend(session, project.id)
            known = as_of, _Stored(sizes.of_project(session, project.id), has_data)
            with self._sizes_lock:
                self._sizes[project.id] = known
        return known[1]
