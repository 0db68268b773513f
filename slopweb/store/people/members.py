"""A project's editors and viewers."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from slopweb.store.chat import pending, turns
from slopweb.store.people import revocations
from slopweb.store.people.access import Role
from slopweb.store.tables import Member, Project, Share, new_preview_key


def of(session: Session, project_id: str) -> Sequence[Member]:
    return session.exec(select(Member).where(Member.project_id == project_id)).all()


def roles_of(session: Session, account_id: str) -> dict[str, Role]:
    """Returns each project that the account has a role in, with that role."""
    present = col(Project.deleted_at_ms).is_(None)
    joined = select(Member.project_id, Member.can_edit).join(Project)
    owned = select(Project.id).where(Project.owner_id == account_id, present)
    theirs = session.exec(joined.where(Member.account_id == account_id, present))
    roles = {project_id: Role.EDITOR if edits else Role.VIEWER for project_id, edits in theirs}
    return roles | dict.fromkeys(session.exec(owned), Role.OWNER)


def admit(session: Session, project: Project, account_id: str, *, can_edit: bool) -> None:
    member = session.get(Member, (project.id, account_id))
    if member and member.can_edit and not can_edit:
        revocations.record(session, "editor", revocations.membership(project.id, account_id))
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
            for kind in ("member", "editor"):
                revocations.record(session, kind, revocations.membership(project.id, account_id))
            _halt(session, project, account_id)
            project.revision += 1


def hand_over(session: Session, leaver_id: str, heir_id: str) -> None:
    """Gives the heir a leaver's projects, and ends the leaver's roles, links and previews."""
    for member in session.exec(select(Member).where(Member.account_id == leaver_id)).all():
        dismiss(session, session.get_one(Project, member.project_id), leaver_id)
    for project in session.exec(select(Project).where(Project.owner_id == leaver_id)).all():
        _halt(session, project, leaver_id)
        heir = session.get(Member, (project.id, heir_id))
        project.owner_id = heir_id
        project.preview_key = heir.preview_key if heir else new_preview_key()
        if heir:
            session.delete(heir)
        for share in session.exec(select(Share).where(Share.project_id == project.id)).all():
            session.delete(share)
            revocations.record(session, "link", share.id)


def _halt(session: Session, project: Project, account_id: str) -> None:
    """Stops the turn and drops the waiting messages of someone who can no longer edit."""
    if (turn := turns.running(session, project.id)) and turn.payer_id == account_id:
        turns.request_stop(session, project.id)
    for message in pending.of(session, project.id):
        if message.shown.get("author") == account_id:
            pending.take(session, project.id, message.id)
