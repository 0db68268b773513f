"""A project's editors and viewers."""

from collections.abc import Sequence

from sqlmodel import Session, col, delete, select

from slopweb.store import pending, turns
from slopweb.store.tables import Member, Project, Share, new_preview_key


def of(session: Session, project_id: str) -> Sequence[Member]:
    return session.exec(select(Member).where(Member.project_id == project_id)).all()


def admit(session: Session, project: Project, account_id: str, *, can_edit: bool) -> None:
    member = session.get(Member, (project.id, account_id))
    member = member or Member(project_id=project.id, account_id=account_id, can_edit=can_edit)
    member.can_edit = can_edit
    session.add(member)
    if not can_edit:
        _halt(session, project, account_id)
    project.revision += 1


def dismiss(session: Session, project: Project, account_id: str) -> None:
    for member in of(session, project.id):
        if member.account_id == account_id:
            session.delete(member)
            _halt(session, project, account_id)
            project.revision += 1


def hand_over(session: Session, leaver_id: str, heir_id: str) -> None:
    """Leave the leaver no way in: no role, and no link or preview address that they knew."""
    for member in session.exec(select(Member).where(Member.account_id == leaver_id)).all():
        dismiss(session, session.get_one(Project, member.project_id), leaver_id)
    for project in session.exec(select(Project).where(Project.owner_id == leaver_id)).all():
        _halt(session, project, leaver_id)
        heir = session.get(Member, (project.id, heir_id))
        project.owner_id = heir_id
        project.preview_key = heir.preview_key if heir else new_preview_key()
        if heir:
            session.delete(heir)
        session.exec(delete(Share).where(col(Share.project_id) == project.id))


def _halt(session: Session, project: Project, account_id: str) -> None:
    """Nothing more is done on the word of someone who can no longer edit."""
    if (turn := turns.running(session, project.id)) and turn.payer_id == account_id:
        turns.request_stop(session, project.id)
    for message in pending.of(session, project.id):
        if message.shown.get("author") == account_id:
            pending.take(session, project.id, message.id)
