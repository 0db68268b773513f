"""Keeps each member's projects within their share of the disk. The server's owner has no limit."""

import threading
from dataclasses import dataclass
from datetime import UTC, datetime

from cachetools import LRUCache, TTLCache
from sqlmodel import Session, select

from slopweb.errors import SlopwebError
from slopweb.store.apps import sizes
from slopweb.store.apps.purging import KEPT_DAYS
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import DAY_MS, Project
from slopweb.trajectory.wording import size

RECHECK = 10
"""Seconds for which an account that was found to have room is not measured again."""


class NoRoomError(SlopwebError):
    pass


@dataclass(frozen=True)
class Use:
    kept: int
    deleted: int
    """The bytes of deleted projects, which stay on the disk until they are erased."""
    first_deleted_at_ms: int | None


class DiskShares:
    def __init__(self, db: Database, limit_mb: int) -> None:
        self.limit = limit_mb * 10**6
        self._db = db
        self._sizes = LRUCache[str, tuple[object, int]](50_000)
        self._sizes_lock = threading.Lock()
        self._has_room = TTLCache[str, bool](10_000, RECHECK)

    async def use_of(self, account_id: str) -> Use:
        return await self._db.read(self._measure, account_id)

    async def require_room(self, account_id: str, project_id: str | None = None) -> None:
        """Refuses to let a project grow, or a new one begin, whose owner has no room."""
        owner_id = account_id
        if project_id and (found := await self._db.read(access.find, account_id, project_id)):
            owner_id = found.project.owner_id
        if owner_id == OWNER or owner_id in self._has_room:
            return
        use, whose = (
            await self.use_of(owner_id),
            "Your" if owner_id == account_id else "Its owner's",
        )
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

    def _measure(self, session: Session, account_id: str) -> Use:
        owned = session.exec(select(Project).where(Project.owner_id == account_id)).all()
        deleted = [project for project in owned if project.deleted_at_ms]
        return Use(
            sum(self._size(session, project) for project in owned if not project.deleted_at_ms),
            sum(self._size(session, project) for project in deleted),
            min((project.deleted_at_ms or 0 for project in deleted), default=None),
        )

    def _size(self, session: Session, project: Project) -> int:
        as_of = (project.last_seq, project.revision, project.site_requests, project.restored_at_ms)
        with self._sizes_lock:
            known = self._sizes.get(project.id)
        if known is None or known[0] != as_of:
            known = as_of, sizes.of_project(session, project.id)
            with self._sizes_lock:
                self._sizes[project.id] = known
        return known[1]
