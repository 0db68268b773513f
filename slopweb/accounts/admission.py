"""Decides which account, if any, a person gets whom the provider has vouched for."""

import json
from dataclasses import dataclass

from sqlmodel import Session

from slopweb.accounts.team import NoSuchInviteError
from slopweb.errors import SlopwebError
from slopweb.store.engine.database import Database
from slopweb.store.people import accounts, identities, invites
from slopweb.store.people.accounts import OWNER
from slopweb.store.people.tokens import hashed
from slopweb.store.tables import Account

_EVERYONE = "*"
_LONGEST_LABEL = 100


@dataclass(frozen=True)
class Vouched:
    """A person, as the provider describes them. Only the issuer and the subject identify them."""

    issuer: str
    subject: str
    name: str = ""
    email: str = ""
    is_email_verified: bool = False

    @property
    def id(self) -> str:
        return hashed(json.dumps([self.issuer, self.subject]))

    @property
    def label(self) -> str:
        label = self.email or self.name or self.subject
        return "".join(filter(str.isprintable, label))[:_LONGEST_LABEL]


class Admission:
    def __init__(self, db: Database, domains: str) -> None:
        self._db = db
        self._domains = set(filter(None, domains.split(",")))

    async def account_of(self, person: Vouched, invite_token: str = "") -> Account:
        """Returns the person's account. An invitation or an allowed domain makes a new one."""

        def admit(session: Session) -> Account:
            if known := identities.holder(session, person.id):
                return known
            if invite_token:
                if (invite := invites.find(session, invite_token)) is None:
                    raise NoSuchInviteError
                invites.withdraw(session, invite.id)
            else:
                self._require_open_to(session, person)
            account = Account()
            name = accounts.free_name(session, person.name or person.email.partition("@")[0])
            accounts.rename(session, account, name)
            session.add(account)
            identities.connect(session, person.id, account.id, person.label)
            return account

        return await self._db.write(admit)

    async def connect(self, person: Vouched, browser: str) -> None:
        """Lets the person sign in to the account that `browser` is signed in to."""

        def connect(session: Session) -> None:
            if (account_id := accounts.signed_in(session, browser)) is None:
                raise SlopwebError("You were signed out meanwhile. Sign in, and connect again.")
            if (holder := identities.holder(session, person.id)) and holder.id != account_id:
                raise SlopwebError(f"{person.label} already signs in here, as {holder.name}.")
            identities.connect(session, person.id, account_id, person.label)

        await self._db.write(connect)

    async def disconnect(self, account_id: str, browser: str) -> None:
        """Disconnects the account's identity, and signs out all but this `browser`."""

        def disconnect(session: Session) -> None:
            if identities.of(session, account_id) is None:
                return
            if account_id != OWNER and not accounts.get(session, account_id).password_hash:
                raise SlopwebError("This is your only way to sign in, so it has to stay.")
            identities.disconnect(session, account_id)
            accounts.sign_out_everywhere(session, account_id, but_for=browser)

        await self._db.write(disconnect)

    def _require_open_to(self, session: Session, person: Vouched) -> None:
        _, at, domain = person.email.rpartition("@")
        is_listed = at and domain.isascii() and domain.lower() in self._domains
        if identities.was_disconnected(session, person.id):
            cause = f"{person.label} no longer has an account here."
        elif _EVERYONE in self._domains or (is_listed and person.is_email_verified):
            return
        elif is_listed:
            cause = f"The provider has not verified the address {person.label}."
        else:
            cause = f"{person.label} has no account here."
        raise SlopwebError(
            f"{cause} Ask the server's owner for an invitation. If you have a password, "
            "sign in with it, and connect the provider in Settings."
        )
