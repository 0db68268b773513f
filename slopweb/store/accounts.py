"""Accounts and their signed-in browsers."""

import hashlib

from sqlmodel import Session

from slopweb.store.tables import SignIn

OWNER = "owner"
"""The account of whoever runs the server. The first migration creates it."""


def sign_in(session: Session, account_id: str, token: str) -> None:
    session.add(SignIn(token_hash=_hash(token), account_id=account_id))


def signed_in(session: Session, token: str) -> str | None:
    """The id of the account that `token` belongs to."""
    found = session.get(SignIn, _hash(token))
    return found.account_id if found else None


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
