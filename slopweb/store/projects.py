"""Creating and finding projects."""

from collections.abc import Mapping, Sequence
from itertools import islice

from sqlmodel import Session, col, select

from slopweb.errors import SlopwebError
from slopweb.store import files
from slopweb.store.tables import Project

_NOT_DELETED = col(Project.deleted_at_ms).is_(None)


class NoSuchProjectError(SlopwebError):
    def __init__(self, project_id: str) -> None:
        super().__init__(f"There is no project {project_id!r}. Its id is in its page's address.")


def create(session: Session, owner_id: str, title: str, starter: Mapping[str, bytes]) -> Project:
    project = Project(owner_id=owner_id, title=title)
    session.add(project)
    session.flush()
    files.plant(session, project.id, starter)
    return project


def get(session: Session, account_id: str, project_id: str) -> Project:
    """The project, if the account may use it. Someone else's looks like one that is not there."""
    project = session.get(Project, project_id) if project_id.isalnum() else None
    if project is None or project.owner_id != account_id or project.deleted_at_ms:
        raise NoSuchProjectError(project_id)
    return project


def update(session: Session, /, account_id: str, project_id: str, **fields: object) -> None:
    get(session, account_id, project_id).sqlmodel_update(fields)


def recent(session: Session, account_id: str, limit: int, search: str = "") -> Sequence[Project]:
    """Those whose titles have every word of `search`. SQLite could only fold the case of ASCII."""
    words = search.casefold().split()
    query = select(Project).where(Project.owner_id == account_id, _NOT_DELETED)
    newest = session.exec(query.order_by(col(Project.updated_at_ms).desc()))
    found = (p for p in newest if all(word in p.title.casefold() for word in words))
    return list(islice(found, limit))


def deleted(session: Session, account_id: str) -> Sequence[Project]:
    query = select(Project).where(Project.owner_id == account_id, ~_NOT_DELETED)
    return session.exec(query.order_by(col(Project.deleted_at_ms).desc())).all()


def bring_back(session: Session, account_id: str, project_id: str) -> None:
    for project in deleted(session, account_id):
        if project.id == project_id:
            project.deleted_at_ms = None


def by_preview_key(session: Session, key: str) -> Project | None:
    return session.exec(select(Project).where(Project.preview_key == key, _NOT_DELETED)).first()
