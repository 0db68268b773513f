"""Creating and finding projects."""

from collections.abc import Mapping, Sequence

from sqlmodel import Session, col, select

from slopweb.errors import SlopwebError
from slopweb.store import files
from slopweb.store.tables import Project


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
    if project is None or project.owner_id != account_id:
        raise NoSuchProjectError(project_id)
    return project


def set_model(session: Session, account_id: str, project_id: str, model_id: str) -> None:
    get(session, account_id, project_id).model_id = model_id


def recent(session: Session, account_id: str, limit: int) -> Sequence[Project]:
    query = select(Project).where(Project.owner_id == account_id)
    return session.exec(query.order_by(col(Project.updated_at_ms).desc()).limit(limit)).all()


def by_preview_key(session: Session, key: str) -> Project | None:
    return session.exec(select(Project).where(Project.preview_key == key)).first()
