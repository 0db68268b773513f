"""Which person at an OpenID Connect provider may sign in to which account."""

from sqlmodel import Session, col, select

from slopweb.store.people import revocations
from slopweb.store.tables import Account, Identity, Revocation


def holder(session: Session, identity_id: str) -> Account | None:
    identity = session.get(Identity, identity_id)
    return session.get(Account, identity.account_id) if identity else None


def of(session: Session, account_id: str) -> Identity | None:
    return session.exec(select(Identity).where(Identity.account_id == account_id)).first()


def connect(session: Session, identity_id: str, account_id: str, label: str) -> None:
    """Connects an identity, in place of any that the account had."""
    disconnect(session, account_id)
    session.flush()
    session.add(Identity(id=identity_id, account_id=account_id, label=label))


def disconnect(session: Session, account_id: str) -> None:
    if identity := of(session, account_id):
        session.delete(identity)
        revocations.record(session, "identity", grant_key(identity))


def was_disconnected(session: Session, identity_id: str) -> bool:
    """Returns whether this identity ever lost an account. A restore does not forget that."""
    theirs = col(Revocation.key).startswith(f"{identity_id} ")
    found = session.exec(select(Revocation).where(Revocation.kind == "identity", theirs))
    return found.first() is not None


def grant_key(identity: Identity) -> str:
    return f"{identity.id} {identity.account_id}"
