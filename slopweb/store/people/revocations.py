"""Records revoked access. The records outlast the rows that granted it."""

from typing import Literal

from sqlmodel import Session

from slopweb.store.tables import Revocation

Kind = Literal["account", "member", "editor", "link", "invite", "sign-in", "identity"]


def record(session: Session, kind: Kind, key: str) -> None:
    session.merge(Revocation(kind=kind, key=key))


def membership(project_id: str, account_id: str) -> str:
    """Returns the key of an account's role in a project."""
    return f"{project_id} {account_id}"
