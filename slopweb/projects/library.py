"""Finding, naming, copying and deleting projects."""

import re
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import PurePosixPath

from sqlmodel import Session

from slopweb.app_files import AppFiles
from slopweb.backend.backends import Backends
from slopweb.errors import SlopwebError
from slopweb.runs.feed import Feed
from slopweb.store.apps import copying, covers, files, images, projects
from slopweb.store.apps.titles import title_of
from slopweb.store.chat import comms, turns
from slopweb.store.engine.database import Database
from slopweb.store.people import access, members
from slopweb.store.people.access import Guest, NotAllowedError, ProjectAccess, Reader, Role
from slopweb.store.people.disk import DiskShares
from slopweb.store.tables import Project, Site, new_id, now_ms
from slopweb.supabase_layout import has_backend

MAX_TITLE = 100


class ProjectLibrary:
    def __init__(
        self,
        db: Database,
        feed: Feed,
        backends: Backends | None = None,
        disk: DiskShares | None = None,
    ) -> None:
        self._disk = disk
        self._backends = backends
        self._db = db
        self._feed = feed

    async def recent(
        self, account_id: str, limit: int, search: str = ""
    ) -> Sequence[ProjectAccess]:
        return await self._db.read(projects.recent, account_id, limit, search)

    async def covers(self, shown: Sequence[ProjectAccess]) -> list[str | None]:
        """Returns the hash of each project's latest screenshot, where it has one."""
        return await self._db.read(lambda s: [covers.of(s, one.project.id) for one in shown])

    async def roles(self, account_id: str) -> dict[str, Role]:
        return await self._db.read(members.roles_of, account_id)

    async def comms(self, reader: Reader, project_id: str, skip: int = 0) -> comms.Page:
        return await self._db.read(comms.page, reader, project_id, skip)

    async def deleted(self, account_id: str) -> Sequence[Project]:
        return await self._db.read(projects.deleted, account_id)

    async def rename(self, account_id: str, project_id: str, title: str) -> None:
        title = " ".join(title.split())
        if not 0 < len(title) <= MAX_TITLE:
            raise SlopwebError(f"A name needs 1 to {MAX_TITLE} characters.")
        await self._db.write_to(project_id, projects.update, account_id, project_id, title=title)
        self._feed.logged(project_id)

    async def duplicate(self, account_id: str, project_id: str) -> Project:
        """Copies a project, with its preview's data but not the published app's."""

        def original(session: Session) -> Project:
            project = access.project(session, account_id, project_id, Role.EDITOR)
            turns.require_idle(session, project_id)
            return project

        def duplicate(session: Session) -> Project:
            title = f"Copy of {original(session).title}"[:MAX_TITLE]
            return copying.duplicate(session, original(session), account_id, title, copy_id)

        copy_id, _ = new_id(), await self._db.read(original)
        await self._require_room(account_id)
        async with AsyncExitStack() as unless_copied:
            # The data comes first, so that no copy is ever seen without it.
            if self._backends and has_backend(await self._db.read(files.listing, project_id)):
                unless_copied.push_async_callback(self._backends.databases.drop_project, copy_id)
                await self._backends.duplicate(project_id, copy_id)
            copy = await self._db.write_to(project_id, duplicate)
            unless_copied.pop_all()
        return copy

    async def remix(self, account_id: str, guest: Guest) -> Project:
        """Copies a link's app into a new project, without the chat and its raw items."""

        def remix(session: Session) -> Project:
            if not access.require(session, guest, guest.project_id, Role.APP_GUEST).may_remix:
                raise NotAllowedError("This link does not allow remixing.")
            app = files.previewed(session, guest.project_id)
            if not app:
                raise SlopwebError("This app has not been built yet.")
            app = _without_unused(app, images.shown_in(session, guest.project_id))
            copy = projects.create(
                session, account_id, f"Remix of {title_of(app)}", app, projects.REMIXED
            )
            copy.preview_revision = 1
            return copy

        await self._require_room(account_id)
        return await self._db.write_to(None, remix)

    async def delete(self, account_id: str, project_id: str) -> bool:
        """Deletes a project and stops its running turn. Returns whether a site went down with it.

        It can be restored for `purging.KEPT_DAYS`.
        """

        def delete(session: Session) -> bool:
            access.project(session, account_id, project_id, Role.OWNER).deleted_at_ms = now_ms()
            turns.request_stop(session, project_id)
            site = session.get(Site, project_id)
            return site is not None and site.live is not None

        was_published = await self._db.write_to(project_id, delete)
        self._feed.logged(project_id)
        return was_published

    async def bring_back(self, account_id: str, project_id: str) -> None:
        await self._db.write(projects.bring_back, account_id, project_id)

    async def _require_room(self, account_id: str) -> None:
        if self._disk:
            await self._disk.require_room(account_id)


def _without_unused(app: AppFiles, chat_images: set[str]) -> AppFiles:
    """Returns the app without the chat's images that it does not import, like screenshots."""
    doubtful = {
        path for path in app if not path.startswith("public/") and app.hash_of(path) in chat_images
    }
    code = b"\n".join(content for path, content in app.sources().items() if path not in doubtful)

    def is_imported(path: str) -> bool:
        folder, name = (re.escape(part) for part in ("", *PurePosixPath(path).parts)[-2:])
        return bool(re.search(rf"[/'\"(](?:{folder}|\.)/{name}[?#'\")]".encode(), code))

    return app.only(lambda path: path not in doubtful or is_imported(path))
