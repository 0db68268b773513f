"""The owner's link, and the cookie that keeps a browser signed in."""

import asyncio
import base64
import functools
import hashlib
import re
import secrets
from urllib.parse import urlencode

import ua_parser
from cryptography.fernet import Fernet
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response

from slopweb.store.engine.database import Database
from slopweb.store.engine.vault import SIGN_IN_KEY
from slopweb.store.people import accounts
from slopweb.store.people.tokens import hashed, new_token
from slopweb.store.tables import Account
from slopweb.web.credentials import Credential

SIGN_IN_PATH = "/sign-in"
VOUCH_PATH = "/api/sites/vouch"
"""A site for members sends its visitors here."""
CHECK_PATH = f"{SIGN_IN_PATH}/check"
PROVIDER_PATH = f"{SIGN_IN_PATH}/provider"
CONNECT_PATH = f"{SIGN_IN_PATH}/connect"
CALLBACK_PATH = f"{SIGN_IN_PATH}/callback"

_OWN_PAGE = re.compile(r"(/[\w-]+)+(\?[\w=&-]*)?", re.ASCII)
_COOKIE_SECONDS = 400 * 24 * 3600
"""The cookie's lifetime, which is the longest that browsers allow."""


class SignIn:
    def __init__(self, db: Database) -> None:
        self._db = db

    @functools.cached_property
    def _secret(self) -> str:
        def keep_or_make(key: bytes | None) -> bytes:
            return key if key and key.strip() else secrets.token_urlsafe(24).encode()

        return self._db.vault.update(SIGN_IN_KEY, keep_or_make).decode().strip()

    @property
    def cookie_name(self) -> str:
        # `__Host-` keeps previews from reading or setting it. Cookies ignore ports, so two servers
        # on one computer need a name each.
        return f"__Host-slopweb-{hashlib.sha256(self._secret.encode()).hexdigest()[:8]}"

    @property
    def cipher(self) -> Fernet:
        """Encrypts what a browser carries for us. Every process of a server has the same one."""
        key = hashlib.sha256(f"cipher:{self._secret}".encode()).digest()
        return Fernet(base64.urlsafe_b64encode(key))

    def link(self, origin: str) -> str:
        return f"{origin}{SIGN_IN_PATH}?{urlencode({'key': self._secret})}"

    def is_key(self, key: str) -> bool:
        return secrets.compare_digest(key.encode(), self._secret.encode())

    def credential_of(self, request: HTTPConnection) -> Credential:
        return self._credential(request.cookies.get(self.cookie_name, ""))

    async def admit(self, account: Account, request: HTTPConnection, response: Response) -> None:
        """Signs the browser in, in place of whoever it was signed in as."""
        token = new_token()
        browser = await asyncio.to_thread(_described, request.headers.get("user-agent", ""))
        await self._db.write(accounts.sign_in, account, self._credential(token).token_hash, browser)
        await self._db.write(accounts.sign_out, self.credential_of(request).token_hash)
        response.set_cookie(self.cookie_name, token, _COOKIE_SECONDS, secure=True, httponly=True)

    async def enter(self, account: Account, request: HTTPConnection, then: str = "") -> Response:
        """Signs the browser in, and sends it on to the page that it asked for."""
        response = RedirectResponse(request.scope["origin"] + then if then else CHECK_PATH, 303)
        await self.admit(account, request, response)
        return response

    def _credential(self, token: str) -> Credential:
        """Returns a cookie's credential.

        It depends on the sign-in key, so a new key signs everyone out.
        """
        return Credential("member", hashed(f"{self._secret}:{token}"))


def own_page(path: str) -> str:
    """Returns `path` if it is safe to go to after signing in, and so never another site."""
    return path if _OWN_PAGE.fullmatch(path) and not path.startswith(SIGN_IN_PATH) else ""


def _described(user_agent: str) -> str:
    """Returns words such as "Firefox on Windows"."""
    start = user_agent[:400]
    parts = (ua_parser.parse_user_agent(start), ua_parser.parse_os(start))
    return " on ".join(part.family[:40] for part in parts if part and part.family.isprintable())
