"""Accounts and their signed-in browsers."""

import itertools
import unicodedata
from collections.abc import Sequence

from sqlmodel import Session, col, select

from slopweb.errors import SlopwebError
from slopweb.store.people import identities, mcp_servers, members, revocations
from slopweb.store.people.access import NotAllowedError
from slopweb.store.tables import Account, SignIn, now_ms

OWNER = "owner"
"""The account of whoever runs the server. The first migration creates it."""
MAX_NAME = 40


def require_owner(account_id: str) -> None:
    if account_id != OWNER:
        raise NotAllowedError("Only the server's owner can do that.")


def get(session: Session, account_id: str) -> Account:
    account = session.get(Account, account_id) if account_id.isalnum() else None
    if account is None or account.removed_at_ms:
        raise SlopwebError("That person is not a member of this server.")
    return account


def everyone(session: Session) -> Sequence[Account]:
    present = select(Account).where(col(Account.removed_at_ms).is_(None))
    return session.exec(present.order_by(col(Account.created_at_ms))).all()


def names(session: Session) -> dict[str, str]:
    return dict(session.exec(select(Account.id, Account.name)).all())


def login_of(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def named(session: Session, name: str) -> Account | None:
    login = login_of(name)
    wanted = select(Account).where(Account.login == login)
    return session.exec(wanted).first() if login.isprintable() else None


def rename(session: Session, account: Account, name: str) -> None:
    name = " ".join(name.split())
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise SlopwebError(f"A name needs 1 to {MAX_NAME} letters, digits or signs.")
    if login_of(name) == OWNER != account.id:
        raise SlopwebError("That name is kept for the server's owner. Choose another.")
    if (holder := named(session, name)) and holder.id != account.id:
        raise SlopwebError(f"Someone here is already called {holder.name}. Choose another name.")
    account.name, account.login = name, login_of(name)


def free_name(session: Session, wanted: str) -> str:
    """Returns a name that `rename` accepts, as near to `wanted` as it can be."""
    printable = "".join(filter(str.isprintable, " ".join(wanted.split())))
    stem = printable[: MAX_NAME - 5].strip() or "Member"
    numbered = itertools.chain([stem], (f"{stem} {number}" for number in itertools.count(2)))
    return next(name for name in numbered if login_of(name) != OWNER and not named(session, name))


def remove(session: Session, account_id: str) -> None:
    """Removes an account. Its projects go to the server's owner, so that no work is lost."""
    account = get(session, account_id)
    if account_id == OWNER:
        raise SlopwebError("The server's owner cannot be removed.")
    # A project's writes lock the project and then the account. The other order would deadlock.
    members.hand_over(session, account_id, OWNER)
    account.removed_at_ms, account.login, account.password_hash = now_ms(), None, None
    sign_out_everywhere(session, account_id)
    identities.disconnect(session, account_id)
    mcp_servers.remove_all_of(session, account_id)


def sign_in(session: Session, account: Account, token_hash: str, browser: str = "") -> None:
    """Signs a browser in, unless `account` was removed or got a new password since it was read."""
    now = session.get_one(Account, account.id)
    if now.password_hash == account.password_hash and not now.removed_at_ms:
        session.add(SignIn(token_hash=token_hash, account_id=account.id, browser=browser))


def sign_ins(session: Session, account_id: str) -> Sequence[SignIn]:
    theirs = select(SignIn).where(SignIn.account_id == account_id)
    return session.exec(theirs.order_by(col(SignIn.created_at_ms).desc())).all()


def signed_in(session: Session, token_hash: str) -> str | None:
    found = session.get(SignIn, token_hash)
    return found.account_id if found else None


def sign_out(session: Session, token_hash: str) -> None:
    if browser := session.get(SignIn, token_hash):
        session.delete(browser)
        revocations.record(session, "sign-in", token_hash)


def sign_out_everywhere(session: Session, account_id: str, but_for: str = "") -> None:
    theirs = select(SignIn.token_hash).where(SignIn.account_id == account_id)
    for token_hash in set(session.exec(theirs)) - {but_for}:
        sign_out(session, token_hash)
