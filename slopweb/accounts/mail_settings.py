"""The mail server, as the server's owner sets and tries it on the settings page."""

from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from pydantic import BaseModel

from slopweb.backend.mail.message import Mail, mailbox
from slopweb.backend.mail.smtp import Account, Accounts
from slopweb.errors import SlopwebError
from slopweb.store.people.accounts import require_owner


class MailForm(BaseModel, hide_input_in_errors=True):
    address: str = ""
    user: str = ""
    password: str = ""
    sender: str = ""


@dataclass(frozen=True)
class MailSettings:
    accounts: Accounts

    async def shown(self, account_id: str) -> dict[str, object]:
        """Returns the form as it was saved, but for its password."""
        require_owner(account_id)
        if (account := await self.accounts.current()) is None:
            return {"is_set": False}
        user = unquote(urlsplit(account.url).username or "")
        form = {"address": account.address, "user": user, "sender": account.sender}
        return form | {"is_set": True, "is_saved": account.is_saved}

    async def save(self, account_id: str, form: MailForm) -> None:
        require_owner(account_id)
        await self.accounts.save(await self._account(form))

    async def remove(self, account_id: str) -> None:
        require_owner(account_id)
        await self.accounts.save(None)

    async def test(self, account_id: str) -> str:
        """Sends a mail to the sender's own address, and returns that address."""
        require_owner(account_id)
        if (account := await self.accounts.current()) is None:
            raise SlopwebError("Save a mail server first.")
        to, text = mailbox(account.sender)[1], "Published apps can now send mail."
        await account.send(Mail(to=[to], subject="A test from slopweb", text=text))
        return to

    async def _account(self, form: MailForm) -> Account:
        """A password that is left empty is kept, but only for the server that it was saved for."""
        typed = Account(form.address.strip(), form.sender.strip())
        if not (user := form.user.strip()):
            return typed
        old, password = await self.accounts.current(), quote(form.password, safe="")
        if not password and old and old.address == typed.address:
            password = urlsplit(old.url).password or ""
        if not password:
            raise SlopwebError("Give the user's password.")
        login = f"://{quote(user, safe='')}:{password}@"
        return Account(typed.address.replace("://", login), typed.sender)
