"""Changes a picked element or the theme, with no model. Each change is a version."""

import asyncio
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any

from sqlmodel import Session

from slopweb.app_files import AppFiles
from slopweb.errors import SlopwebError
from slopweb.images import MAX_UPLOAD_BYTES, ImageError, web_picture
from slopweb.models.registry import Models
from slopweb.preview.direct_edits import (
    ElementChange,
    Files,
    Pick,
    Place,
    SourceEditor,
    ThemeChange,
)
from slopweb.projects.editing import ProjectEditor
from slopweb.store.apps import files
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Role
from slopweb.trajectory.wording import gist, plain_name


class DirectEdits:
    def __init__(
        self, db: Database, editor: ProjectEditor, source_editor: SourceEditor, models: Models
    ) -> None:
        self._db = db
        self._editor = editor
        self._source_editor = source_editor
        self._models = models

    async def element(self, account_id: str, project_id: str, pick: Pick) -> dict[str, Any]:
        """Says what can be changed of an element, and why the rest cannot."""
        app = await self._db.read(_app, account_id, project_id)
        return await self._source_editor.element(app, _current(pick, app))

    async def change_element(
        self, account_id: str, project_id: str, pick: Pick, change: ElementChange
    ) -> bool:
        """Returns whether anything has changed, as do the other changes."""
        app = await self._db.read(_app, account_id, project_id)
        changed = await self._source_editor.change_element(app, _current(pick, app), change)
        titles = {
            "text": f"Changed {_named(pick)} to “{gist(change.value, 40)}”",
            "style": f"Restyled {_named(pick)}{f' with {change.value}' * bool(change.value)}",
            "picture": "Replaced a picture",
            "delete": f"Deleted {_named(pick)}",
        }
        return await self._save(account_id, project_id, app, changed, titles[change.kind])

    async def replace_picture(
        self, account_id: str, project_id: str, pick: Pick, name: str, content: bytes
    ) -> bool:
        app = await self._db.read(_app, account_id, project_id)
        try:
            picture = await asyncio.to_thread(web_picture, content, MAX_UPLOAD_BYTES)
        except ImageError as error:
            raise SlopwebError(f"{gist(name, 60) or 'That file'} {error}") from None
        stem = plain_name(PurePosixPath(name).stem, 40) or "picture"
        url = f"/images/{stem}{picture.suffix}"
        digest = files.blob_hash(picture.content)
        if f"public{url}" in app and app.hash_of(f"public{url}") != digest:
            url = f"/images/{stem}-{digest[:8]}{picture.suffix}"
        change = ElementChange(kind="picture", value=url)
        changed = await self._source_editor.change_element(app, _current(pick, app), change)
        changed = {**changed, f"public{url}": picture.content}
        title = f"Replaced a picture with {PurePosixPath(url).name}"
        return await self._save(account_id, project_id, app, changed, title)

    async def theme(self, account_id: str, project_id: str) -> dict[str, Any]:
        return await self._source_editor.theme(await self._db.read(_app, account_id, project_id))

    async def change_theme(self, account_id: str, project_id: str, change: ThemeChange) -> bool:
        app = await self._db.read(_app, account_id, project_id)
        changed = await self._source_editor.change_theme(app, change)
        scheme, _, name = change.key.rpartition(" --")
        what = {"font": f"{name.lower()} font", "color": f"{scheme} {name} colour"}
        title = f"Set the theme's {what.get(change.kind, name)} to {change.value}"
        return await self._save(account_id, project_id, app, changed, title)

    async def _save(
        self, account_id: str, project_id: str, app: AppFiles, changed: Files, title: str
    ) -> bool:
        bases = {path: app.hash_of(path) if path in app else None for path in changed}
        if bases == AppFiles.of(changed).manifest():
            return False
        shown = (await self._models.current_redactor()).text(title)
        await self._editor.save_files(account_id, project_id, changed, bases, shown)
        return True


def _app(session: Session, account_id: str, project_id: str) -> AppFiles:
    access.require(session, account_id, project_id, Role.EDITOR)
    return files.current(session, project_id)


def _current(pick: Pick, app: AppFiles) -> Pick:
    """Returns the pick with the places that are in the files as they are now. Its own must be."""

    def is_current(place: Place) -> bool:
        return place.file in app and app.hash_of(place.file) == place.blob

    if not (places := list(takewhile(is_current, pick.places))):
        raise SlopwebError(
            f"{pick.places[0].file} has changed since the preview was built. "
            "Pick the element again once the preview shows the latest version."
        )
    return pick.model_copy(update={"places": places})


def _named(pick: Pick) -> str:
    return f"“{gist(pick.text, 40)}”" if pick.text else f"an element ({pick.tag})"
