"""The sign-in, join and remix routes. They are plain forms, which password managers understand."""

import ipaddress

from starlette.applications import Starlette
from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from slopweb.accounts.team import NoSuchInviteError
from slopweb.errors import SlopwebError
from slopweb.store.apps.titles import previewed_title
from slopweb.store.people import access
from slopweb.store.people.access import Guest
from slopweb.store.people.accounts import OWNER
from slopweb.store.people.sign_in_attempts import TooManyGuessesError
from slopweb.studio import Studio
from slopweb.web import forms, notices
from slopweb.web.credentials import SHARE_PATH, Credential
from slopweb.web.provider_routes import ProviderRoutes
from slopweb.web.sign_in import CHECK_PATH, SIGN_IN_PATH, VOUCH_PATH, SignIn, own_page

JOIN_PATH = "/join/"


class AuthRoutes:
    def __init__(self, studio: Studio, sign_in: SignIn) -> None:
        self._studio = studio
        self._sign_in = sign_in
        self._provider = studio.settings.provider_name
        both = ["GET", "POST"]
        self.app = Starlette(
            routes=[
                Route(SIGN_IN_PATH, self._follow_link),
                Route(SIGN_IN_PATH, self._try_password, methods=["POST"]),
                Route(CHECK_PATH, self._check_cookie),
                *ProviderRoutes(studio, sign_in).routes,
                Route(f"{JOIN_PATH}{{token}}", self._join, methods=both),
                Route(f"{SHARE_PATH}{{token}}/remix", self._remix, methods=both),
            ]
        )

    async def ask_to_sign_in(self, request: HTTPConnection) -> Response:
        if not (self._provider or await self._studio.team.has_passwords()):
            is_visitor = request.scope["path"] == VOUCH_PATH
            return notices.members_only(401) if is_visitor else notices.signed_out()
        path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
        return forms.sign_in(own_page(f"{path}?{query}".removesuffix("?")), provider=self._provider)

    async def _follow_link(self, request: Request) -> Response:
        if not self._sign_in.is_key(request.query_params.get("key", "")):
            return await self.ask_to_sign_in(request)
        response = RedirectResponse(CHECK_PATH, 303)
        if await self._account(request) != OWNER:
            await self._sign_in.admit(await self._studio.team.find(None), request, response)
        return response

    async def _check_cookie(self, request: Request) -> Response:
        if await self._account(request) is None:
            return notices.cookie_lost()
        return RedirectResponse(f"{request.scope['origin']}/", 303)

    async def _try_password(self, request: Request) -> Response:
        typed, source = await forms.typed(request), source_of(request)
        name, then = typed.get("name", ""), own_page(typed.get("then", ""))
        try:
            found = await self._studio.team.authenticate(name, typed.get("password", ""), source)
        except SlopwebError as error:
            refusal = forms.sign_in(then, name, str(error), provider=self._provider)
            if isinstance(error, TooManyGuessesError):
                refusal.status_code, refusal.headers["Retry-After"] = 429, str(error.seconds)
            return refusal
        return await self._sign_in.enter(found, request, then)

    async def _join(self, request: Request) -> Response:
        team, token, typed = (
            self._studio.team,
            request.path_params["token"],
            await forms.typed(request),
        )
        try:
            if request.method != "POST":
                await team.require_invite(token)
                return forms.join(provider=self._provider, invite=token)
            account = await team.join(token, typed.get("name", ""), typed.get("password", ""))
        except NoSuchInviteError as error:
            return notices.no_invite(str(error))
        except SlopwebError as error:
            return forms.join(
                typed.get("name", ""), str(error), provider=self._provider, invite=token
            )
        return await self._sign_in.enter(account, request)

    async def _remix(self, request: Request) -> Response:
        db = self._studio.db
        guest = await db.read(Credential.of_link(request.path_params["token"]).holder)
        if not isinstance(guest, Guest):
            return notices.no_share()
        project_access = await db.read(access.find, guest, guest.project_id)
        if not (project_access and project_access.may_remix):
            return notices.no_share()
        if (account_id := await self._account(request)) is None:
            has_passwords = await self._studio.team.has_passwords()
            return forms.sign_in_to_remix(
                request.scope["path"], has_passwords=has_passwords, provider=self._provider
            )
        if request.method != "POST":
            return forms.remix(await db.read(previewed_title, guest.project_id))
        try:
            copy = await self._studio.library.remix(account_id, guest)
        except SlopwebError as error:
            return notices.no_remix(str(error))
        return RedirectResponse(f"{request.scope['origin']}/projects/{copy.id}", 303)

    async def _account(self, request: Request) -> str | None:
        holder = await self._studio.db.read(self._sign_in.credential_of(request).holder)
        return holder if isinstance(holder, str) else None


def source_of(request: HTTPConnection) -> str:
    """Returns the source to count attempts by.

    One IPv6 connection has 64 bits of addresses to use.
    """
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or int(address) >> 64)
