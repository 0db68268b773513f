"""The server's SMTP account: from the environment, or else as it was saved on the settings page."""

import asyncio
import json
import smtplib
import ssl
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from slopweb.backend.mail.message import Mail, mailbox
from slopweb.errors import SlopwebError
from slopweb.settings import Settings
from slopweb.store.engine.vault import MAIL, Vault

TIMEOUT = 30

_THREADS = ThreadPoolExecutor(4, "mail")
"""A slow mail server must not use up the threads that database reads run on."""
_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}


@dataclass(frozen=True)
class Account:
    url: str = field(repr=False)
    sender: str
    is_saved: bool = True

    def __post_init__(self) -> None:
        try:
            url = urlsplit(self.url)
            is_whole = url.scheme in _PORTS and url.hostname and url.port != 0 and url.path in "/"
        except ValueError:
            is_whole = False
        if not is_whole:
            raise SlopwebError(
                "The mail server's address begins with smtps://, smtp+starttls:// or smtp://, and "
                "has no path." + " Percent-encode its password." * (not self.is_saved)
            )
        try:
            mailbox(self.sender)
        except ValueError:
            raise SlopwebError(
                "Mail needs a sender's address, on the settings page or in SLOPWEB_MAIL_FROM."
            ) from None

    @property
    def address(self) -> str:
        """Returns the URL without its user and password."""
        url = urlsplit(self.url)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}"

    async def send(self, mail: Mail) -> None:
        """Its errors name no host, as an app's functions get them."""
        try:
            await asyncio.wrap_future(_THREADS.submit(self._send, mail))
        except smtplib.SMTPAuthenticationError:
            raise SlopwebError("The mail server refused the user or the password.") from None
        except smtplib.SMTPRecipientsRefused:
            raise SlopwebError("The mail server refused the recipients.") from None
        except smtplib.SMTPResponseException as error:
            raise SlopwebError(
                f"The mail server refused it, with code {error.smtp_code}."
            ) from None
        except smtplib.SMTPNotSupportedError as error:
            raise SlopwebError(
                f"The mail server lacks what its address asks for. {error}"
            ) from None
        except ssl.SSLError as error:
            raise SlopwebError(f"TLS with the mail server failed: {error.reason}.") from None
        except (OSError, UnicodeError):
            raise SlopwebError("The mail server does not answer.") from None

    def _send(self, mail: Mail) -> None:
        url = urlsplit(self.url)
        host, port = url.hostname or "", url.port or _PORTS[url.scheme]
        ours = mailbox(self.sender)[1]
        name = ours.rpartition("@")[2]
        if url.scheme == "smtps":
            tls = ssl.create_default_context()
            server: smtplib.SMTP = smtplib.SMTP_SSL(host, port, name, timeout=TIMEOUT, context=tls)
        else:
            server = smtplib.SMTP(host, port, name, TIMEOUT)
        with server:
            if url.scheme == "smtp+starttls":
                server.starttls(context=ssl.create_default_context())
            if url.username:
                server.login(unquote(url.username), unquote(url.password or ""))
            server.send_message(mail.message(self.sender), ours, mail.recipients)


class Accounts:
    def __init__(self, settings: Settings, vault: Vault) -> None:
        self._settings = settings
        self._vault = vault

    async def current(self) -> Account | None:
        if url := self._settings.smtp_url:
            return Account(url.get_secret_value(), self._settings.mail_from or "", is_saved=False)
        content = await asyncio.to_thread(self._vault.read, MAIL)
        saved = json.loads(content or "{}")
        return Account(saved["url"], saved["sender"]) if saved else None

    async def save(self, account: Account | None) -> None:
        content = json.dumps({"url": account.url, "sender": account.sender} if account else {})
        await asyncio.to_thread(self._vault.update, MAIL, lambda _old: content.encode())
