"""The browsers in which a person is signed in."""

from dataclasses import dataclass

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.store.engine.database import Database
from slopweb.store.people import accounts
from slopweb.store.tables import SignIn


@dataclass(frozen=True)
class SignedInBrowser:
    id: str
    browser: str
    signed_in_at_ms: int
    is_this_one: bool


class SignIns:
    """Lists and ends sign-ins. In each method, `asking` is the hash of the caller's own cookie."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def of(self, account_id: str, asking: str = "") -> list[SignedInBrowser]:
        """Returns the caller's own sign-in, and then the newest first."""
        browsers = [
            SignedInBrowser(
                _id(row), row.browser or "A browser", row.created_at_ms, row.token_hash == asking
            )
            for row in await self._db.read(accounts.sign_ins, account_id)
        ]
        return sorted(browsers, key=lambda browser: not browser.is_this_one)

    async def end(self, account_id: str, sign_in_id: str) -> None:
        def end(session: Session) -> None:
            for row in accounts.sign_ins(session, account_id):
                if _id(row) == sign_in_id:
                    return accounts.sign_out(session, row.token_hash)
            raise SlopwebError("The account has no such sign-in. It may have ended already.")

        await self._db.write(end)

    async def end_all(self, account_id: str, asking: str = "") -> None:
        """Ends every sign-in but the caller's own."""
        await self._db.write(accounts.sign_out_everywhere, account_id, asking)


def _id(row: SignIn) -> str:
    return row.token_hash[:12]
