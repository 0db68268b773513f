"""Exports a project's app, its versions or its conversation."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Literal

from sqlmodel import Session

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
    """Returns an export's file name and content. A repository comes as a ZIP.

    A ZIP has the project's files as they are, unless `app` takes their place.
    """
    # Raw items are not redacted, so they are for those who may read Comms.
    least = Role.EDITOR if with_history or form == "toml" else Role.VIEWER
    project = access.project(session, reader, project_id, least)
    if form == "toml":
        return schema.FILE_NAME, histories.write(session, project)
    if form == "git":
        content = outbound.zipped_repository(
            versions.every(session, project_id), partial(files.blob, session)
        )
        return f"{slug(project.title)}-git.zip", content
    app = dict(app or files.current(session, project_id))
    history = histories.beside_app(session, project, app) if with_history else {}
    return f"{slug(project.title)}.zip", outbound.zipped(app | history)


def export_repository(session: Session, reader: Reader, project_id: str, folder: Path) -> None:
    access.require(session, reader, project_id, Role.VIEWER)
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise SlopwebError(f"{folder} is not empty. Name a new folder for the repository.")
    outbound.write_repository(
        folder, versions.every(session, project_id), partial(files.blob, session)
    )
