"""Creating and listing projects."""

from collections.abc import Mapping, Sequence
from itertools import islice

from sqlmodel import Session, col, func, select

from slopweb.errors import SlopwebError
from slopweb.store.apps import files
from slopweb.store.engine.database import lock_account
from slopweb.store.people import access
from slopweb.store.people.access import ProjectAccess, Role
from slopweb.store.tables import Member, Project

MAX_PROJECTS = 2_000
"""The most projects that one account may own, not counting deleted ones."""

NEW_APP, REMIXED = "A new app", "Remixed"
"""Titles of version 0, which also say where the first files are from."""

_NOT_DELETED = col(Project.deleted_at_ms).is_(None)


def create(
    session: Session,
    owner_id: str,
    title: str,
    app: Mapping[str, bytes],
    beginning: str = NEW_APP,
) -> Project:
    """Creates a project with the given app. `beginning` is the title of version 0."""
    require_room(session, owner_id)
    project = Project(owner_id=owner_id, title=title)
    session.add(project)
    session.flush()
    files.create_initial(session, project.id, app, beginning)
    return project


def give_key(session: Session, project: Project, preview_key: str) -> None:
    """Gives a project this key if it is free. A duplicated tab can offer one a second time."""
    if not preview_key:
        return
    lock_account(session, project.owner_id)
    has_it = select(Project.id).where(Project.preview_key == preview_key)
    if session.exec(has_it).first() is None:
        project.preview_key = preview_key


def require_room(session: Session, owner_id: str) -> None:
    owned = select(func.count()).where(Project.owner_id == owner_id, _NOT_DELETED)
    if session.exec(owned).one() >= MAX_PROJECTS:
        raise SlopwebError(f"An account can own {MAX_PROJECTS:,} projects. Delete one first.")


def update(session: Session, /, account_id: str, project_id: str, **fields: object) -> None:
    access.project(session, account_id, project_id, Role.EDITOR).sqlmodel_update(fields)


def recent(session: Session, account_id: str, limit: int, search: str = "") -> list[ProjectAccess]:
    """Returns the account's latest projects whose titles have every word of `search`.

    The search runs in Python, as SQLite folds the case of ASCII only.
    """
    words = search.casefold().split()
    joined = select(Member.project_id).where(Member.account_id == account_id)
    theirs = (col(Project.owner_id) == account_id) | col(Project.id).in_(joined)
    query = select(Project).where(theirs, _NOT_DELETED).order_by(col(Project.updated_at_ms).desc())
    found = (p for p in session.exec(query) if all(word in p.title.casefold() for word in words))
    page = list(islice(found, limit))
    return [access.require(session, account_id, project.id, Role.VIEWER) for project in page]


def deleted(session: Session, account_id: str) -> Sequence[Project]:
    query = select(Project).where(Project.owner_id == account_id, ~_NOT_DELETED)
    return session.exec(query.order_by(col(Project.deleted_at_ms).desc())).all()


def bring_back(session: Session, account_id: str, project_id: str) -> None:
    for project in deleted(session, account_id):
        if project.id == project_id:
            require_room(session, account_id)
            project.deleted_at_ms = None
