"""Projects' git remotes: which are due for a sync, and the lease that a sync runs under."""

import secrets
from collections.abc import Collection, Sequence
from typing import Any

from sqlmodel import Session, col, exists, or_, select

from slopweb.errors import SlopwebError
from slopweb.store.tables import GitRemote, Project, TurnRow, Version, now_ms

_NOT_DELETED = col(Project.deleted_at_ms).is_(None)
_ANY = select(GitRemote.project_id).limit(1)


class SyncEndedError(SlopwebError):
    """A sync has lost its lease, and must write nothing more."""

    def __init__(self) -> None:
        super().__init__("The sync was ended, as the project or its remote changed meanwhile.")


def get(session: Session, project_id: str) -> GitRemote:
    if remote := session.get(GitRemote, project_id):
        return remote
    raise SlopwebError("This project is not connected to a git remote.")


def connected(session: Session) -> Sequence[str]:
    return session.exec(select(GitRemote.project_id).join(Project).where(_NOT_DELETED)).all()


def due(session: Session, watched: Collection[str], stale_ms: int) -> Sequence[str]:
    """Returns the idle projects with a new version or a retry, or that are watched and stale."""
    if session.exec(_ANY).first() is None:  # Most servers have none, and ask all the time.
        return []
    project, now = col(GitRemote.project_id), now_ms()
    wanted = or_(
        exists().where(
            project == Version.project_id, col(Version.number) > GitRemote.tried_version
        ),
        col(GitRemote.retry_at_ms) <= now,
        project.in_(watched) & (col(GitRemote.tried_at_ms) <= now - stale_ms),
    )
    is_busy = exists().where(project == TurnRow.project_id, col(TurnRow.lease_token).is_not(None))
    is_free = col(GitRemote.leased_until_ms) < now
    query = select(GitRemote.project_id).join(Project).where(_NOT_DELETED, is_free, ~is_busy)
    return session.exec(query.where(wanted).order_by(col(GitRemote.tried_at_ms))).all()


def claim(session: Session, project_id: str, lease_ms: int) -> GitRemote | None:
    """Returns the remote under a new lease, or None while another sync holds it."""
    remote = get(session, project_id)
    if remote.leased_until_ms >= now_ms():
        return None
    remote.lease_token, remote.leased_until_ms = secrets.token_hex(16), now_ms() + lease_ms
    # If this process dies, the sync is due again as soon as its lease has run out.
    remote.retry_at_ms = now_ms()
    return remote


def update(session: Session, claimed: GitRemote, /, **fields: Any) -> GitRemote:
    """Changes a remote, if the lease that it was claimed with still holds."""
    remote = session.get(GitRemote, claimed.project_id)
    if remote is None or remote.lease_token != claimed.lease_token:
        raise SyncEndedError
    return remote.sqlmodel_update(fields)
