"""Links that each make one account."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from slopweb.store.people import revocations
from slopweb.store.people.tokens import hashed, new_token
from slopweb.store.tables import DAY_MS, Invite, now_ms

VALID_DAYS = 7


def create(session: Session, note: str) -> str:
    """Creates an invitation, and returns its token, which cannot be read again later."""
    token, until = new_token(), now_ms() + VALID_DAYS * DAY_MS
    session.add(Invite(token_hash=hashed(token), note=note, expires_at_ms=until))
    return token


def unused(session: Session) -> Sequence[Invite]:
    valid = select(Invite).where(Invite.expires_at_ms > now_ms())
    return session.exec(valid.order_by(col(Invite.expires_at_ms).desc())).all()


def find(session: Session, token: str) -> Invite | None:
    return next((invite for invite in unused(session) if invite.token_hash == hashed(token)), None)


def withdraw(session: Session, invite_id: str) -> None:
    for invite in unused(session):
        if invite.id == invite_id:
            session.delete(invite)
            revocations.record(session, "invite", invite.id)
