"""Publishes one version of an app at an address of its own."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import Session

from slopweb import fairness
from slopweb.app_files import AppFiles
from slopweb.backend.access_report import Access
from slopweb.backend.backends import Backends
from slopweb.backend.migrations import MigrationError
from slopweb.backend.publishing import PublishedData
from slopweb.errors import SlopwebError
from slopweb.preview import functions
from slopweb.preview.bundle import Bundle
from slopweb.preview.bundler import Bundler
from slopweb.projects.checks import Checks
from slopweb.projects.sites.live import LiveSites
from slopweb.store.apps import files, migration_files, sites, versions
from slopweb.store.apps.titles import slug, title_of
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Role
from slopweb.store.tables import Release, Site
from slopweb.supabase_layout import has_backend, migrations_in
from slopweb.trajectory.events import CheckFinished, Problem


@dataclass(frozen=True)
class Publication:
    site: Site | None
    releases: Sequence[tuple[int, str, int]]


class FailedCheckError(SlopwebError):
    """A version fails its check, or leaves data open. The owner can publish it anyway."""

    def __init__(
        self, number: int, problems: Sequence[Problem], openings: Sequence[Access] = ()
    ) -> None:
        faults = ["fails its check"] * bool(problems) + ["leaves data open"] * bool(openings)
        super().__init__(f"Version {number} {' and '.join(faults)}, so it was not published.")
        self.problems = problems
        self.openings = openings


class Publishing:
    def __init__(
        self,
        db: Database,
        bundler: Bundler,
        checks: Checks | None = None,
        backends: Backends | None = None,
        live: LiveSites | None = None,
    ) -> None:
        self._live = live or LiveSites(db)
        self._checks = checks
        self._db = db
        self._bundler = bundler
        self._backends = backends

    async def of(self, account_id: str, project_id: str) -> Publication:
        def read(session: Session) -> Publication:
            access.require(session, account_id, project_id, Role.OWNER)
            return Publication(session.get(Site, project_id), sites.releases(session, project_id))

        return await self._db.read(read)

    async def publish(
        self, account_id: str, project_id: str, number: int, *, anyway: bool = False
    ) -> str:
        """Publishes a version. One that was published before comes back as it was, without a build.

        A new one that fails its check or leaves data open is refused, unless it is to be published
        `anyway`. Returns why it could not be checked, if that was tried.
        If Unpublish or another Publish is pressed during the build, that one wins.
        """
        number_of_request = await self._db.write_to(
            project_id, _next_request, account_id, project_id
        )
        app, is_new = await self._db.read(_version_to_publish, project_id, number)
        with fairness.working_for(project_id):
            built = await self._build(app, number) if is_new else None
        request = _Request(account_id, project_id, number, number_of_request, app, built)
        data = None
        if self._backends and has_backend(app):
            data = PublishedData(self._backends, project_id, migrations_in(app))

        openings, check = None, CheckFinished()
        if data and (is_new or await data.pending()):
            openings = await data.rehearse(number)
        if is_new and not anyway:
            if self._checks:
                check = await self._checks.run(account_id, project_id, number)
            unmeant = await data.not_meant(openings) if data and openings else []
            if check.problems or unmeant:
                raise FailedCheckError(number, check.problems, unmeant)
        if data:
            await self._migrate(request, data, openings)
        await self._db.write_to(project_id, request.go_live)
        self._live.forget()
        return check.not_checked

    async def _migrate(
        self, request: "_Request", data: PublishedData, openings: Sequence[Access] | None
    ) -> None:
        """The release comes first, as it is what keeps the migrations' files from an undo."""
        pending, project_id = await data.pending(), request.project_id
        if await self._db.write_to(project_id, request.release):
            try:
                await data.migrate(f"Before version {request.version}", openings)
            except MigrationError:
                if await data.pending() == pending:
                    await self._db.write_to(
                        project_id, sites.drop_release, project_id, request.version
                    )
                raise

    async def unpublish(self, account_id: str, project_id: str) -> None:
        def unpublish(session: Session) -> None:
            _next_request(session, account_id, project_id)
            sites.go_live(session, project_id, None)

        await self._db.write_to(project_id, unpublish)
        self._live.forget()

    async def _build(self, app: AppFiles, number: int) -> AppFiles:
        # Only the preview's build knows the exports of React, and so whether an import is real.
        built = await self._bundler.build(app)
        if isinstance(built, Bundle):
            built = await self._bundler.build(app, production=True)
        if not isinstance(built, Bundle):
            raise SlopwebError(
                f"Version {number} does not build, so it was not published. "
                f"{Problem(**vars(built[0])).headline}"
            )
        return await asyncio.to_thread(_contents, built, app)


@dataclass(frozen=True)
class _Request:
    """One press of Publish. It takes effect only while it is the project's latest."""

    account_id: str
    project_id: str
    version: int
    number: int
    app: Mapping[str, bytes]
    built: Mapping[str, bytes] | None

    def release(self, session: Session) -> bool:
        project = access.project(session, self.account_id, self.project_id, Role.OWNER)
        if project.site_requests != self.number:
            return False
        if self.built is not None and not session.get(Release, (project.id, self.version)):
            migration_files.require_present(session, project.id, self.version)
            sites.add_release(
                session, project.id, self.version, self.built, slug(title_of(self.app))
            )
        return True

    def go_live(self, session: Session) -> None:
        if self.release(session):
            sites.go_live(session, self.project_id, self.version)


def _version_to_publish(session: Session, project_id: str, number: int) -> tuple[AppFiles, bool]:
    """Returns a version's files, and whether it has never been published."""
    manifest = versions.get(session, project_id, number).manifest
    return files.app(session, manifest), not session.get(Release, (project_id, number))


def _next_request(session: Session, account_id: str, project_id: str) -> int:
    project = access.project(session, account_id, project_id, Role.OWNER)
    project.site_requests += 1
    return project.site_requests


def _contents(bundle: Bundle, app: AppFiles) -> AppFiles:
    """Returns a build's files. The app's assets are in the store already, and are not read."""
    served = {
        path: content.read_bytes() if isinstance(content, Path) else content
        for path, content in bundle.resources.items()
    }
    return AppFiles(served, app.read_asset) | functions.as_files(bundle.functions)
