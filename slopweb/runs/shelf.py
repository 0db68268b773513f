"""Finding, naming, copying and deleting projects."""

from collections.abc import Sequence

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.runs.feed import Feed
from slopweb.store import access, copying, projects, turns
from slopweb.store.access import Role
from slopweb.store.database import Database
from slopweb.store.tables import Project, now_ms

MAX_TITLE = 100


class Shelf:
    def __init__(self, db: Database, feed: Feed) -> None:
        self._db = db
        self._feed = feed

    async def deleted(self, account_id: str) -> Sequence[Project]:
        return await self._db.read(projects.deleted, account_id)

    async def rename(self, account_id: str, project_id: str, title: str) -> None:
        title = " ".join(title.split())
        if not 0 < len(title) <= MAX_TITLE:
            raise SlopwebError(f"A name needs 1 to {MAX_TITLE} characters.")
        await self._db.write(projects.update, account_id, project_id, title=title)
        self._feed.logged(project_id)

    async def duplicate(self, account_id: str, project_id: str) -> Project:
        def duplicate(session: Session) -> Project:
            original = access.project(session, account_id, project_id, Role.EDITOR)
            turns.require_idle(session, project_id)
            title = f"Copy of {original.title}"[:MAX_TITLE]
            return copying.duplicate(session, original, account_id, title)

        return await self._db.write(duplicate)

    async def delete(self, account_id: str, project_id: str) -> None:
        """It can be brought back for `purging.KEPT_DAYS`. A running turn is stopped."""

        def delete(session: Session) -> None:
            access.project(session, account_id, project_id, Role.OWNER).deleted_at_ms = now_ms()
            turns.request_stop(session, project_id)

        await self._db.write(delete)
        self._feed.logged(project_id)

    async def bring_back(self, account_id: str, project_id: str) -> None:
        await self._db.write(projects.bring_back, account_id, project_id)
