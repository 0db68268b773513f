"""Exports for people, in which the app comes with all that it needs to install and build."""

import asyncio
import io
import logging
from typing import IO

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.exchange import portable
from slopweb.exchange.portable import Files, Habits
from slopweb.preview import dependencies
from slopweb.preview.bundler import Bundler
from slopweb.preview.dependencies import MANIFEST, Manifest
from slopweb.projects import exporting
from slopweb.store.apps import files
from slopweb.store.apps.titles import title_of
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role

logger = logging.getLogger(__name__)


class Downloads:
    def __init__(self, db: Database, bundler: Bundler) -> None:
        self._db = db
        self._bundler = bundler

    async def export(
        self, reader: Reader, project_id: str, form: exporting.Format, *, with_history: bool = False
    ) -> tuple[str, bytes]:
        """Returns an export's file name and content, for one that is small enough to hold."""
        file = io.BytesIO()
        name = await self.write(reader, project_id, form, file, with_history=with_history)
        return name, file.getvalue()

    async def write(
        self,
        reader: Reader,
        project_id: str,
        form: exporting.Format,
        file: IO[bytes],
        *,
        with_history: bool = False,
    ) -> str:
        """Writes an export to a file, and returns a name for it."""
        app = None
        if form == "zip":
            app = await self._portable(await self._db.read(_files, reader, project_id))
        return await self._db.read(
            exporting.write, reader, project_id, form, file, with_history=with_history, app=app
        )

    async def _portable(self, app: Files) -> Files:
        """An app whose packages cannot be had still leaves, as far as it has been made ready."""
        if MANIFEST not in app:
            return app
        try:
            habits = Habits(**await self._bundler.consult(app, about="habits"))
            app = await asyncio.to_thread(portable.for_vite, app, habits)
            manifest, installer = Manifest(app), self._bundler.installer
            needs = await asyncio.to_thread(manifest.needs, app)
            lock = await installer.as_installed(needs.wanted, needs.lock)
            wanted = dependencies.pinned(manifest.declared, lock)
            app = await asyncio.to_thread(
                portable.with_lock, app, await installer.completed(wanted, lock)
            )
        except SlopwebError as error:
            logger.warning("An export has no lock file: %s", error)
        return portable.with_readme(app, title_of(app))


def _files(session: Session, reader: Reader, project_id: str) -> Files:
    access.require(session, reader, project_id, Role.VIEWER)
    return files.current(session, project_id)
