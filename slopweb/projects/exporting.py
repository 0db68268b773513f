"""Exports a project's app, its versions or its conversation."""

import io
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import IO, Literal

from sqlmodel import Session

from slopweb.app_files import AppFiles
from slopweb.errors import SlopwebError
from slopweb.exchange import outbound
from slopweb.exchange.history import schema
from slopweb.projects import histories
from slopweb.store.apps import files, versions
from slopweb.store.apps.titles import slug
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role

Format = Literal["zip", "git", "toml"]


def export(
    session: Session,
    reader: Reader,
    project_id: str,
    form: Format,
    *,
    with_history: bool = False,
    app: Mapping[str, bytes] | None = None,
) -> tuple[str, bytes]:
    """Returns an export's file name and content, for one that is small enough to hold."""
    file = io.BytesIO()
    name = write(session, reader, project_id, form, file, with_history=with_history, app=app)
    return name, file.getvalue()


def write(
    session: Session,
    reader: Reader,
    project_id: str,
    form: Format,
    file: IO[bytes],
    *,
    with_history: bool = False,
    app: Mapping[str, bytes] | None = None,
) -> str:
    """Writes an export to a file, and returns a name for it. A repository comes as a ZIP.

    A ZIP has the project's files as they are, unless `app` takes their place.
    """
    # Raw items are not redacted, so they are for those who may read Comms.
    least = Role.EDITOR if with_history or form == "toml" else Role.VIEWER
    project = access.project(session, reader, project_id, least)
    content_of = partial(files.blob, session)
    if form == "toml":
        file.write(histories.write(session, project))
        return schema.FILE_NAME
    if form == "git":
        outbound.write_zipped_repository(file, versions.every(session, project_id), content_of)
        return f"{slug(project.title)}-git.zip"
    # Assets come through this session, as waiting for a second connection could deadlock the pool.
    app = AppFiles(AppFiles.of(app or files.current(session, project_id)).entries, content_of)
    history = histories.beside_app(session, project, app) if with_history else {}
    outbound.write_zip(file, app | history)
    return f"{slug(project.title)}.zip"


def export_repository(session: Session, reader: Reader, project_id: str, folder: Path) -> None:
    access.require(session, reader, project_id, Role.VIEWER)
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise SlopwebError(f"{folder} is not empty. Name a new folder for the repository.")
    outbound.write_repository(
        folder, versions.every(session, project_id), partial(files.blob, session)
    )
