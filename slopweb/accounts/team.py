"""The people on this server: their passwords, their invitations and their allowances."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session

from slopweb.accounts import passwords
from slopweb.errors import SlopwebError
from slopweb.store.engine.database import Database
from slopweb.store.people import accounts, identities, invites, sign_in_attempts, spending
from slopweb.store.people.accounts import OWNER, require_owner
from slopweb.store.tables import Account, Identity, Invite


class NoSuchInviteError(SlopwebError):
    def __init__(self) -> None:
        super().__init__("This invitation has been used, or has expired. Ask for a new one.")


@dataclass(frozen=True)
class Person:
    account: Account
    tokens_today: int


@dataclass(frozen=True)
class Roster:
    """The server's accounts. Only its owner gets others' allowances and the invitations."""

    me: Person
    others: Sequence[Person] = ()
    invites: Sequence[Invite] = ()
    my_identity: Identity | None = None


class Team:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def roster(self, account_id: str) -> Roster:
        def read(session: Session) -> Roster:
            def person(account: Account) -> Person:
                return Person(account, spending.today(session, account.id))

            me = person(accounts.get(session, account_id))
            identity = identities.of(session, account_id)
            if account_id != OWNER:
                return Roster(me, my_identity=identity)
            others = [person(one) for one in accounts.everyone(session) if one.id != OWNER]
            return Roster(me, others, invites.unused(session), identity)

        return await self._db.read(read)

    async def has_passwords(self) -> bool:
        return (await self._db.read(accounts.get, OWNER)).password_hash is not None

    async def authenticate(self, name: str, password: str, source: str) -> Account:
        account = await self._db.read(accounts.named, name)
        if not await self._try(password, account, accounts.login_of(name), source) or not account:
            raise SlopwebError("That name and password do not match.")
        return account

    async def sign_out(self, browser: str) -> None:
        await self._db.write(accounts.sign_out, browser)

    async def change_account(
        self, account_id: str, name: str, *, password: str, current: str, browser: str
    ) -> None:
        """Changes an account's name and password.

        An empty `password` keeps the old one. A new one signs out all but this `browser`.
        """
        account = await self._db.read(accounts.get, account_id)
        if password and not account.password_hash and account_id != OWNER:
            # It would be a way around the provider's own rules, such as a second factor.
            raise SlopwebError("You sign in through a provider, so your account has no password.")
        is_first = account_id == OWNER and not account.password_hash
        digest = await passwords.new_hash(password) if password or is_first else None
        if digest:
            await self.require_password(account, current)

        def change(session: Session) -> None:
            account = accounts.get(session, account_id)
            accounts.rename(session, account, name)
            if digest:
                account.password_hash = digest
                accounts.sign_out_everywhere(session, account_id, but_for=browser)

        await self._db.write(change)

    async def require_password(self, account: Account, typed: str) -> None:
        """Checks a signed-in person's password, if they have one, before they add a way in."""
        if account.password_hash and not await self._try(typed, account, account.id, account.id):
            raise SlopwebError(
                "That is not your current password. If you have forgotten it, "
                "`slopweb reset-password` on the server sets a new one."
            )

    async def find(self, name: str | None) -> Account:
        """Returns the account with this name, or the server's owner if no name is given."""
        everyone = await self._db.read(accounts.everyone)
        login = accounts.login_of(OWNER if name is None else name)
        if found := next((one for one in everyone if login in (one.login, one.id)), None):
            return found
        known = ", ".join(one.name or OWNER for one in everyone)
        raise SlopwebError(f"Nobody here is called {name!r}. The accounts are: {known}.")

    async def reset_password(self, account_id: str, password: str) -> str:
        """Sets a password without the old one, for the CLI. Returns the name to sign in with."""
        digest = await passwords.new_hash(password)

        def reset(session: Session) -> str:
            account = accounts.get(session, account_id)
            accounts.rename(session, account, account.name or OWNER)
            account.password_hash = digest
            accounts.sign_out_everywhere(session, account_id)
            sign_in_attempts.forgive(session, accounts.login_of(account.name))
            return account.name

        return await self._db.write(reset)

    async def invite(self, account_id: str, note: str) -> str:
        require_owner(account_id)
        if not await self.has_passwords():
            raise SlopwebError("Choose your own name and password first.")
        return await self._db.write(invites.create, " ".join(note.split())[: accounts.MAX_NAME])

    async def withdraw_invite(self, account_id: str, invite_id: str) -> None:
        require_owner(account_id)
        await self._db.write(invites.withdraw, invite_id)

    async def require_invite(self, token: str) -> None:
        if await self._db.read(invites.find, token) is None:
            raise NoSuchInviteError

    async def join(self, token: str, name: str, password: str) -> Account:
        """Creates an account from an invitation. A refused name or password leaves it usable."""
        await self.require_invite(token)
        digest = await passwords.new_hash(password)

        def join(session: Session) -> Account:
            if (invite := invites.find(session, token)) is None:
                raise NoSuchInviteError
            account = Account(password_hash=digest)
            accounts.rename(session, account, name)
            session.add(account)
            invites.withdraw(session, invite.id)
            return account

        return await self._db.write(join)

    async def remove(self, account_id: str, member_id: str) -> None:
        require_owner(account_id)
        await self._db.write(accounts.remove, member_id)

    async def cap(self, account_id: str, member_id: str, daily_tokens: int | None) -> None:
        def cap(session: Session) -> None:
            accounts.get(session, member_id).daily_tokens = daily_tokens

        require_owner(account_id)
        await self._db.write(cap)

    async def _try(self, password: str, account: Account | None, login: str, source: str) -> bool:
        await self._db.write(sign_in_attempts.make, login, source)
        is_right = await passwords.matches(password, account.password_hash if account else None)
        if is_right:
            await self._db.write(sign_in_attempts.forgive, login, source)
        return is_right
