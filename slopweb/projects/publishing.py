"""Publishes one version of an app at an address of its own, for anyone to use."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.preview.bundle import Bundle
from slopweb.preview.bundler import Bundler
from slopweb.projects.checks import Checks
from slopweb.store.apps import files, sites, versions
from slopweb.store.apps.titles import slug, title_of
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Role
from slopweb.store.tables import Release, Site
from slopweb.trajectory.events import Problem


@dataclass(frozen=True)
class Publication:
    site: Site | None
    releases: Sequence[tuple[int, str, int]]


class FailedCheckError(SlopwebError):
    def __init__(self, number: int, problems: Sequence[Problem]) -> None:
        super().__init__(f"Version {number} fails its check, so it was not published.")
        self.problems = problems


class Publishing:
    def __init__(self, db: Database, bundler: Bundler, checks: Checks | None = None) -> None:
        self._checks = checks
        self._db = db
        self._bundler = bundler

    async def of(self, account_id: str, project_id: str) -> Publication:
        def read(session: Session) -> Publication:
            access.require(session, account_id, project_id, Role.OWNER)
            return Publication(session.get(Site, project_id), sites.releases(session, project_id))

        return await self._db.read(read)

    async def publish(
        self, account_id: str, project_id: str, number: int, *, anyway: bool = False
    ) -> str:
        """Publishes a version. One that was published before comes back as it was, without a build.

        A new one that fails its check is refused, unless it is to be published `anyway`.
        Returns why it could not be checked, if that was tried.
        If Unpublish or another Publish is pressed during the build, that one wins.
        """

        def unbuilt(session: Session) -> dict[str, bytes] | None:
            manifest = versions.get(session, project_id, number).manifest
            is_built = session.get(Release, (project_id, number))
            return None if is_built else files.contents(session, manifest)

        request = await self._db.write(_next_request, account_id, project_id)
        app = await self._db.read(unbuilt)
        built = await self._build(app, number) if app is not None else {}
        not_checked = ""
        if self._checks and app is not None and not anyway:
            check = await self._checks.run(account_id, project_id, number)
            if check.problems:
                raise FailedCheckError(number, check.problems)
            not_checked = check.not_checked

        def go_live(session: Session) -> None:
            if access.project(session, account_id, project_id, Role.OWNER).site_requests != request:
                return
            if app is not None:
                sites.add_release(session, project_id, number, built, slug(title_of(app)))
            sites.go_live(session, project_id, number)

        await self._db.write(go_live)
        return not_checked

    async def unpublish(self, account_id: str, project_id: str) -> None:
        def unpublish(session: Session) -> None:
            _next_request(session, account_id, project_id)
            sites.go_live(session, project_id, None)

        await self._db.write(unpublish)

    async def _build(self, app: Mapping[str, bytes], number: int) -> dict[str, bytes]:
        # Only the preview's build knows the exports of React, and so whether an import is real.
        built = await self._bundler.build(app)
        if isinstance(built, Bundle):
            built = await self._bundler.build(app, production=True)
        if not isinstance(built, Bundle):
            raise SlopwebError(
                f"Version {number} does not build, so it was not published. "
                f"{Problem(**vars(built[0])).headline}"
            )
        return await asyncio.to_thread(_contents, built)


def _next_request(session: Session, account_id: str, project_id: str) -> int:
    project = access.project(session, account_id, project_id, Role.OWNER)
    project.site_requests += 1
    return project.site_requests


def _contents(bundle: Bundle) -> dict[str, bytes]:
    return {
        path: content.read_bytes() if isinstance(content, Path) else content
        for path, content in bundle.resources.items()
    }
