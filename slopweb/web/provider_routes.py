"""The routes for signing in through an OpenID Connect provider, and for connecting one.

A sign-in that is under way is kept in the browser, encrypted, so any process can finish it.
"""

from cryptography.fernet import InvalidToken
from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from slopweb.accounts.openid import Challenge, OpenIdProvider
from slopweb.errors import SlopwebError
from slopweb.store.people import accounts
from slopweb.store.people.tokens import hashed
from slopweb.studio import Studio
from slopweb.web import forms
from slopweb.web.pages import render
from slopweb.web.sign_in import CALLBACK_PATH, CONNECT_PATH, PROVIDER_PATH, SignIn, own_page

_ATTEMPT_SECONDS = 15 * 60
_SETTINGS_PATH = "/settings"


class _Attempt(BaseModel):
    challenge: Challenge = Field(default_factory=Challenge)
    then: str = ""
    invite: str = ""
    connecting: str = ""
    """The hash of the sign-in whose account is to be connected. Empty to sign in."""


class ProviderRoutes:
    def __init__(self, studio: Studio, sign_in: SignIn) -> None:
        self._studio = studio
        self._sign_in = sign_in
        self._name = studio.settings.provider_name
        self._provider = OpenIdProvider(studio.settings)
        self.routes = [
            Route(PROVIDER_PATH, self._begin, methods=["POST"]),
            Route(CONNECT_PATH, self._connect, methods=["GET", "POST"]),
            Route(CALLBACK_PATH, self._finish),
        ]

    async def _begin(self, request: Request) -> Response:
        if not self._name:
            return _no_provider()
        typed = await forms.typed(request)
        # A browser drops a cookie of over 4 KB.
        then, invite = own_page(typed.get("then", "")[:1000]), typed.get("invite", "")[:100]
        return await self._send_to_provider(request, _Attempt(then=then, invite=invite))

    async def _connect(self, request: Request) -> Response:
        if not self._name:
            return _no_provider()
        db, browser = self._studio.db, self._sign_in.credential_of(request).token_hash
        if (account_id := await db.read(accounts.signed_in, browser)) is None:
            return forms.sign_in(_SETTINGS_PATH, provider=self._name)
        account = await db.read(accounts.get, account_id)
        has_password = bool(account.password_hash)
        if not has_password and account_id != accounts.OWNER:
            return _failure("Your account already signs in through a provider.", _SETTINGS_PATH)
        if request.method != "POST":
            return forms.connect(self._name, has_password=has_password)
        try:
            typed = await forms.typed(request)
            await self._studio.team.require_password(account, typed.get("password", ""))
        except SlopwebError as error:
            return forms.connect(self._name, str(error), has_password=has_password)
        attempt = _Attempt(then=_SETTINGS_PATH, connecting=browser)
        return await self._send_to_provider(request, attempt)

    async def _send_to_provider(self, request: Request, attempt: _Attempt) -> Response:
        try:
            address = await self._provider.address(attempt.challenge, _callback(request))
        except SlopwebError as error:
            return _failure(str(error), attempt.then, 502)
        response = RedirectResponse(address, 303, {"Cache-Control": "no-store"})
        sealed = self._sign_in.cipher.encrypt(attempt.model_dump_json().encode()).decode()
        cookie = self._cookie_name(attempt.challenge.state)
        response.set_cookie(cookie, sealed, _ATTEMPT_SECONDS, secure=True, httponly=True)
        return response

    async def _finish(self, request: Request) -> Response:
        state = request.query_params.get("state", "")
        if (attempt := self._attempt_of(request, state)) is None:
            return _failure("That sign-in took too long, or began in another browser. Try again.")
        try:
            response = await self._let_in(request, attempt)
        except SlopwebError as error:
            response = _failure(str(error), attempt.then)
        response.delete_cookie(self._cookie_name(state), secure=True, httponly=True)
        return response

    async def _let_in(self, request: Request, attempt: _Attempt) -> Response:
        admission, answer = self._studio.admission, request.query_params
        person = await self._provider.person(attempt.challenge, _callback(request), answer)
        if attempt.connecting:
            await admission.connect(person, attempt.connecting)
            return RedirectResponse(request.scope["origin"] + attempt.then, 303)
        account = await admission.account_of(person, attempt.invite)
        return await self._sign_in.enter(account, request, attempt.then)

    def _attempt_of(self, request: Request, state: str) -> _Attempt | None:
        sealed = request.cookies.get(self._cookie_name(state), "").encode()
        try:
            opened = self._sign_in.cipher.decrypt(sealed, _ATTEMPT_SECONDS)
        except InvalidToken:
            return None
        attempt = _Attempt.model_validate_json(opened)
        return attempt if attempt.challenge.state == state else None

    def _cookie_name(self, state: str) -> str:
        """Names a cookie for each attempt, so that two tabs can be signing in at once."""
        return f"{self._sign_in.cookie_name}-{hashed(state)[:8]}"


def _callback(request: Request) -> str:
    return f"{request.scope['origin']}{CALLBACK_PATH}"


def _no_provider() -> Response:
    return _failure("This server has no provider to sign in through.", status=404)


def _failure(cause: str, back: str = "", status: int = 403) -> Response:
    return render(
        status, "provider_failed", title="That did not work", text=cause, back=back or "/"
    )
