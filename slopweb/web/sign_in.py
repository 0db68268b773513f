"""The owner's link, and the cookie that it is traded for."""

import functools
import hashlib
import secrets
from pathlib import Path
from urllib.parse import urlencode

from filelock import FileLock
from starlette.requests import HTTPConnection, cookie_parser
from starlette.responses import RedirectResponse, Response

from slopweb.store import accounts
from slopweb.store.database import Database
from slopweb.web import notices

LINK_PATH = "/sign-in"
CHECK_PATH = "/sign-in/check"

_COOKIE_SECONDS = 400 * 24 * 3600
"""The longest that browsers allow."""


class SignIn:
    def __init__(self, db: Database, home: Path) -> None:
        self._db = db
        self._secret_file = home / "sign-in.key"

    @functools.cached_property
    def _secret(self) -> str:
        with FileLock(self._secret_file.with_suffix(".lock")):
            self._secret_file.touch(mode=0o600)
            if not self._secret_file.read_text().strip():
                self._secret_file.write_text(secrets.token_urlsafe(24))
            return self._secret_file.read_text().strip()

    @property
    def cookie_name(self) -> str:
        # `__Host-` keeps previews from reading or setting it. Cookies ignore ports, so two servers
        # on one computer need a name each.
        return f"__Host-slopweb-{hashlib.sha256(self._secret.encode()).hexdigest()[:8]}"

    def link(self, origin: str) -> str:
        return f"{origin}{LINK_PATH}?{urlencode({'key': self._secret})}"

    async def account(self, cookie_header: str) -> str | None:
        token = cookie_parser(cookie_header).get(self.cookie_name)
        return await self._db.read(accounts.signed_in, self._bound(token)) if token else None

    async def follow_link(self, request: HTTPConnection) -> Response:
        key = request.query_params.get("key", "")
        if not secrets.compare_digest(key.encode(), self._secret.encode()):
            return notices.signed_out()
        response = RedirectResponse(CHECK_PATH, 303)
        if not await self.account(request.headers.get("cookie", "")):
            token = secrets.token_urlsafe(32)
            await self._db.write(accounts.sign_in, accounts.OWNER, self._bound(token))
            response.set_cookie(
                self.cookie_name, token, _COOKIE_SECONDS, secure=True, httponly=True
            )
        return response

    def _bound(self, token: str) -> str:
        """A token is good only with the link that it came from: a new link signs everyone out."""
        return f"{self._secret}:{token}"
