"""Decides who may do what to a project. All access to a project is checked here."""

from dataclasses import dataclass
from enum import IntEnum

from sqlmodel import Session, select

from slopweb.errors import SlopwebError
from slopweb.store.tables import Member, Project, Share, now_ms


class Role(IntEnum):
    """A reader's role in a project. Each may do all that those before it may."""

    APP_GUEST = 1
    """This role may use the app."""
    CHAT_GUEST = 2
    """This role may also read the chat and Details."""
    VIEWER = 3
    """This role may also read the code, the history and the instructions."""
    EDITOR = 4
    """This role may also change the project, and read Comms."""
    OWNER = 5
    """This role may also share, publish and delete."""


@dataclass(frozen=True)
class Guest:
    """Whoever holds a share link."""

    share_id: str
    project_id: str


Reader = str | Guest
"""An account's id, or a guest."""


@dataclass(frozen=True)
class ProjectAccess:
    """One reader's role and preview key in one project."""

    project: Project
    role: Role
    preview_key: str
    may_remix: bool = False


class NoSuchProjectError(SlopwebError):
    def __init__(self, project_id: str) -> None:
        super().__init__(f"There is no project {project_id!r}. Its id is in its page's address.")


class NotAllowedError(SlopwebError):
    pass


def require(session: Session, reader: Reader, project_id: str, least: Role) -> ProjectAccess:
    """Returns the reader's access, or raises.

    To someone with no role, the project does not exist.
    """
    found = find(session, reader, project_id)
    if found is None:
        raise NoSuchProjectError(project_id)
    if found.role < least:
        who = {Role.OWNER: "owner", Role.EDITOR: "owner and editors"}.get(least, "members")
        raise NotAllowedError(f"Only the project's {who} can do that.")
    return found


def project(session: Session, reader: Reader, project_id: str, least: Role) -> Project:
    return require(session, reader, project_id, least).project


def find(session: Session, reader: Reader, project_id: str) -> ProjectAccess | None:
    found = session.get(Project, project_id) if project_id.isalnum() else None
    if found is None or found.deleted_at_ms:
        return None
    if isinstance(reader, Guest):
        share = session.get(Share, reader.share_id)
        if share is None or share.project_id != project_id or has_expired(share):
            return None
        role = Role.CHAT_GUEST if share.includes_chat else Role.APP_GUEST
        return ProjectAccess(found, role, share.preview_key, share.allows_remix)
    if found.owner_id == reader:
        return ProjectAccess(found, Role.OWNER, found.preview_key)
    if member := session.get(Member, (project_id, reader)):
        return ProjectAccess(
            found, Role.EDITOR if member.can_edit else Role.VIEWER, member.preview_key
        )
    return None


def by_preview_key(session: Session, key: str) -> ProjectAccess | None:
    """Returns the access that a preview's key grants, as a preview has no cookie to go by."""
    if owned := session.exec(select(Project).where(Project.preview_key == key)).first():
        return find(session, owned.owner_id, owned.id)
    if member := session.exec(select(Member).where(Member.preview_key == key)).first():
        return find(session, member.account_id, member.project_id)
    if share := session.exec(select(Share).where(Share.preview_key == key)).first():
        return find(session, Guest(share.id, share.project_id), share.project_id)
    return None


def has_expired(share: Share) -> bool:
    return share.expires_at_ms is not None and share.expires_at_ms <= now_ms()
