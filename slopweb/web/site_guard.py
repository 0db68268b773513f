"""Lets a site's audience in: its project's members, or whoever knows its password.

A visitor who is let in gets a cookie for that one origin. For a member, the app's origin sends the
browser to the workspace, which sends it back with a ticket. So the workspace's own cookie stays
where it is. What the browser carries is sealed, and any process can open it.
"""

import functools
import secrets
import time

from pydantic import BaseModel
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from slopweb.accounts import passwords
from slopweb.projects.sites.live import LiveSite
from slopweb.projects.sites.settings import login_of
from slopweb.store.engine import sealing, vault
from slopweb.store.engine.database import Database
from slopweb.store.people import access, sign_in_attempts
from slopweb.store.people.access import Role
from slopweb.store.people.sign_in_attempts import TooManyGuessesError
from slopweb.store.people.tokens import hashed
from slopweb.web import forms, notices, static
from slopweb.web.auth_routes import source_of
from slopweb.web.origins import target_of
from slopweb.web.pages import render
from slopweb.web.sign_in import VOUCH_PATH, SignIn
from slopweb.web.sites import OWN_PATH

ENTER_PATH = f"{OWN_PATH}enter"
COOKIE = "__Host-site"
PASS_SECONDS = 30 * 24 * 3600

_NONCE_COOKIE = "__Host-site-nonce"
_SIGN_IN_SECONDS, _TICKET_SECONDS = 3600, 60
_LONGEST_PAGE = 2000
_PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}
_PRIVATE_CACHING = {
    static.FOR_GOOD: static.FOR_GOOD.replace("public", "private"),
    "no-cache": "private, no-cache",
}


class _Claim(BaseModel):
    """A request for a ticket, a ticket, or a pass. It opens only as what it was sealed for."""

    ends_at: float = 0
    origin: str = ""
    project_id: str = ""
    then: str = ""
    nonce: str = ""
    """Ties a ticket to the browser that asked for it."""
    sign_in: str = ""
    """The hash of the member's sign-in, with which their pass ends."""


class SiteGuard:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._sign_in = SignIn(db)

    def admits(self, request: HTTPConnection, site: LiveSite, origin: str) -> bool:
        if site.row.audience == "public":
            return True
        held = self._open(request.cookies.get(COOKIE, ""), _place_of_pass(site, origin))
        if held is None:
            return False
        return site.row.audience == "password" or held.sign_in in site.browsers

    def challenge(
        self, request: HTTPConnection, site: LiveSite, origin: str, ui_origin: str
    ) -> Response:
        """Returns what a visitor gets who has not been let in."""
        if request.scope.get("method") != "GET" or not static.navigates(request):
            refusal = {"code": "site_guarded", "message": "This site is private. Reload the page."}
            return JSONResponse(refusal, 401, _PRIVATE)
        then = target if len(target := target_of(request.scope)) <= _LONGEST_PAGE else "/"
        if site.row.audience == "password":
            return _password_form(then)
        nonce = request.cookies.get(_NONCE_COOKIE, "")[:32] or secrets.token_hex(16)
        asked = _Claim(origin=origin, project_id=site.row.project_id, then=then, nonce=nonce)
        sealed = self._seal(asked, f"request {ui_origin}", _SIGN_IN_SECONDS)
        response = RedirectResponse(f"{ui_origin}{VOUCH_PATH}?for={sealed}", 303, _PRIVATE)
        response.set_cookie(_NONCE_COOKIE, nonce, _SIGN_IN_SECONDS, secure=True, httponly=True)
        return response

    async def vouch(self, request: Request, ui_origin: str) -> Response:
        """Sends a member, who is at the workspace, back to the site with a ticket."""
        asked = self._open(request.query_params.get("for", ""), f"request {ui_origin}")
        if asked is None:
            return _try_again()
        found = await self._db.read(access.find, request.user, asked.project_id)
        if found is None or found.role < Role.VIEWER:
            return notices.members_only(403)
        asked.sign_in = self._sign_in.credential_of(request).token_hash
        ticket = self._seal(asked, f"ticket {asked.origin} {asked.project_id}", _TICKET_SECONDS)
        return RedirectResponse(f"{asked.origin}{ENTER_PATH}?ticket={ticket}", 303, _PRIVATE)

    async def enter(self, request: Request, site: LiveSite, origin: str) -> Response:
        """Gives a pass for the right password, or for a ticket."""
        if site.row.audience == "password" and request.method == "POST":
            return await self._try_password(request, site, origin)
        if site.row.audience != "members":
            return RedirectResponse(f"{origin}/", 303, _PRIVATE)
        sealed = request.query_params.get("ticket", "")
        ticket = self._open(sealed, f"ticket {origin} {site.row.project_id}")
        if ticket is None or ticket.nonce != request.cookies.get(_NONCE_COOKIE):
            return _try_again()
        return self._let_in(site, origin, ticket.then, ticket.sign_in)

    async def _try_password(self, request: Request, site: LiveSite, origin: str) -> Response:
        typed = await forms.typed(request)
        then, login = typed.get("then", "/"), login_of(site.row.project_id)
        # Apart from the workspace's count, which a site's visitors must not use up.
        source = hashed(f"sites {source_of(request)}")
        try:
            await self._db.write(sign_in_attempts.make, login, source)
        except TooManyGuessesError as error:
            refusal = _password_form(then, str(error))
            refusal.status_code, refusal.headers["Retry-After"] = 429, str(error.seconds)
            return refusal
        if not await passwords.matches(typed.get("password", ""), site.row.password_hash):
            return _password_form(then, "That is not the password.")
        await self._db.write(sign_in_attempts.forgive, login, source)
        return self._let_in(site, origin, then)

    def _let_in(self, site: LiveSite, origin: str, then: str, sign_in: str = "") -> Response:
        response = RedirectResponse(f"{origin}/{then.removeprefix('/')}", 303, _PRIVATE)
        sealed = self._seal(_Claim(sign_in=sign_in), _place_of_pass(site, origin), PASS_SECONDS)
        response.set_cookie(COOKIE, sealed, PASS_SECONDS, secure=True, httponly=True)
        return response

    def _seal(self, claim: _Claim, place: str, seconds: int) -> str:
        claim.ends_at = time.time() + seconds
        content = claim.model_dump_json(exclude_defaults=True).encode()
        return sealing.seal(content, self._key, place).hex()

    def _open(self, text: str, place: str) -> _Claim | None:
        try:
            opened = sealing.unseal(bytes.fromhex(text), self._key, place)
        except ValueError:
            return None
        claim = _Claim.model_validate_json(opened) if opened else None
        return claim if claim and claim.ends_at > time.time() else None

    @functools.cached_property
    def _key(self) -> bytes:
        return b"sites " + vault.key(self._db.vault, vault.SIGN_IN_KEY)


def privately(app: ASGIApp) -> ASGIApp:
    """Keeps a guarded site's replies out of shared caches, search engines and others' frames."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_privately(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                caching = headers.get("cache-control", "")
                for name in headers.keys():  # noqa: SIM118 (a copy)
                    if name.endswith(("cache-control", "surrogate-control")):
                        del headers[name]
                headers["Cache-Control"] = _PRIVATE_CACHING.get(caching, "private, no-store")
                headers.update({"X-Frame-Options": "SAMEORIGIN", "X-Robots-Tag": "noindex"})
            await send(message)

        await app(scope, receive, send_privately)

    return serve


def _place_of_pass(site: LiveSite, origin: str) -> str:
    """A pass is sealed with the password's hash, so a new password ends it."""
    return f"pass {origin} {site.row.project_id} {site.row.password_hash}"


def _password_form(then: str, error: str = "") -> Response:
    return render(401, "site_password", action=ENTER_PATH, then=then, error=error)


def _try_again() -> Response:
    text = "It took too long, or this browser keeps no cookies. Open the site's address again."
    return render(401, title="You were not let in", text=text)
