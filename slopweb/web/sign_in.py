"""The owner's link, and the cookie that keeps a browser signed in."""

import functools
import hashlib
import secrets
from urllib.parse import urlencode

from starlette.requests import HTTPConnection
from starlette.responses import Response

from slopweb.store import accounts
from slopweb.store.database import Database
from slopweb.store.tables import Account
from slopweb.store.tokens import hashed, new_token
from slopweb.store.vault import SIGN_IN_KEY
from slopweb.web.passes import Pass

SIGN_IN_PATH = "/sign-in"

_COOKIE_SECONDS = 400 * 24 * 3600
"""The longest that browsers allow."""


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

    def link(self, origin: str) -> str:
        return f"{origin}{SIGN_IN_PATH}?{urlencode({'key': self._secret})}"

    def is_key(self, key: str) -> bool:
        return secrets.compare_digest(key.encode(), self._secret.encode())

    def pass_of(self, request: HTTPConnection) -> Pass:
        return self._pass(request.cookies.get(self.cookie_name, ""))

    async def admit(self, account: Account, request: HTTPConnection, response: Response) -> None:
        """Sign the browser in, in place of whoever it was signed in as."""
        token = new_token()
        await self._db.write(accounts.sign_in, account, self._pass(token).token_hash)
        await self._db.write(accounts.sign_out, self.pass_of(request).token_hash)
        response.set_cookie(self.cookie_name, token, _COOKIE_SECONDS, secure=True, httponly=True)

    def _pass(self, token: str) -> Pass:
        """A cookie is good only with the key that it was made under: a new key signs all out."""
        return Pass("member", hashed(f"{self._secret}:{token}"))
