"""Links that let guests in."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from slopweb.errors import SlopwebError
from slopweb.store.people import access, revocations
from slopweb.store.people.access import Guest, Role
from slopweb.store.people.tokens import hashed, new_token
from slopweb.store.tables import Share, now_ms

MAX_SHARES = 100


def create(
    session: Session,
    account_id: str,
    project_id: str,
    *,
    includes_chat: bool = False,
    allows_remix: bool = False,
    lasts_ms: int | None = None,
) -> str:
    """Creates a share link, and returns its token, which cannot be read again later."""
    if len(of(session, account_id, project_id)) >= MAX_SHARES:
        raise SlopwebError(f"A project can have {MAX_SHARES} links. Revoke one first.")
    token = new_token()
    share = Share(
        project_id=project_id,
        token_hash=hashed(token),
        token_end=token[-4:],
        includes_chat=includes_chat,
        allows_remix=allows_remix,
        expires_at_ms=None if lasts_ms is None else now_ms() + lasts_ms,
    )
    session.add(share)
    return token


def of(session: Session, account_id: str, project_id: str) -> Sequence[Share]:
    """Returns the project's links that still work, newest first."""
    access.require(session, account_id, project_id, Role.OWNER)
    ours = select(Share).where(Share.project_id == project_id)
    newest = session.exec(ours.order_by(col(Share.created_at_ms).desc()))
    return [share for share in newest if not access.has_expired(share)]


def revoke(session: Session, account_id: str, project_id: str, share_id: str) -> None:
    for share in of(session, account_id, project_id):
        if share.id == share_id:
            session.delete(share)
            revocations.record(session, "link", share.id)


def guest(session: Session, token_hash: str) -> Guest | None:
    share = session.exec(select(Share).where(Share.token_hash == token_hash)).first()
    holder = Guest(share.id, share.project_id) if share else None
    return holder if holder and access.find(session, holder, holder.project_id) else None
