"""Every request and socket passes here before Reflex sees it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import unquote

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from slopweb.addresses import LOOPBACK_HOSTS, Address, Host
from slopweb.store.engine.database import StorageError
from slopweb.studio import Studio
from slopweb.web import health, notices
from slopweb.web.api import API_PATH, api
from slopweb.web.app_hosts import AppHosts
from slopweb.web.auth_routes import AuthRoutes
from slopweb.web.credentials import SHARE_PATH, Credential
from slopweb.web.origins import comes_from
from slopweb.web.rate_limits import RateLimits
from slopweb.web.sign_in import SignIn
from slopweb.web.sockets import Sockets

_SOCKET_PATH = "/_event"
_STATIC = re.compile(r"/assets/[\w\[\]$().-]+|/logo\.svg")
"""The pages' scripts, styles and fonts, which guests need too. They hold no data."""
_BY_LINK = re.compile(rf"{SHARE_PATH}([^/]*)(.*)", re.DOTALL)
_PUNCTUATED_LINK = re.compile(
    r"(/(?:share|join|projects)/\w+/?(?:\?[\w=&-]+)?|/sign-in\?key=[\w-]+)[^\w/=&-]+"
)
"""A link of ours, with the end of the sentence or the bracket that it was copied from."""


class Gate:
    def __init__(
        self, pages: ASGIApp, studio: Studio, sign_in: SignIn, dev_port: int | None = None
    ) -> None:
        self._pages = pages
        self._studio = studio
        self._sign_in = sign_in
        self._dev_port = dev_port
        self.api = api(studio)
        self.auth_routes = AuthRoutes(studio, sign_in)
        self._within_limits = RateLimits(self._serve, studio.settings, self._is_signed_in)
        self._sockets = Sockets(pages, studio.db)
        self._app_hosts = AppHosts(studio)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._within_limits(scope, receive, send)

    async def _is_signed_in(self, request: HTTPConnection) -> bool:
        with suppress(StorageError):
            if "cookie" in request.headers:
                return bool(await self._studio.db.read(self._sign_in.credential_of(request).holder))
        return False

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive) if scope["type"] == "http" else HTTPConnection(scope)
        host = Host.parse(request.headers.get("host", ""))
        address = Address.of(host, self._studio.settings).with_pages_on(self._dev_port)

        try:
            response = await self._for_other_hosts(request, host, address)
            response = response or await self._let_in(request, address, receive, send)
        except StorageError as error:
            response = notices.unavailable(str(error))
        if response:
            is_refused = scope["type"] == "websocket" and isinstance(response, Response)
            await (WebSocketClose() if is_refused else response)(scope, receive, send)

    async def _for_other_hosts(
        self, request: HTTPConnection, host: Host, address: Address
    ) -> ASGIApp | None:
        if label := address.label_of(host):
            return await self._app_hosts.respond(request, label, address)
        if request.scope["path"] == health.HEALTH_PATH:
            return await health.report(self._studio)
        if host.name == address.ui.name:
            return None
        if on_domain := await self._app_hosts.sites.respond_on_domain(request, host):
            return on_domain
        if {"x-forwarded-for", "x-forwarded-host", "forwarded"} & set(request.headers):
            return notices.misled_proxy()
        local = Address.local(host.port)
        if host.name in LOOPBACK_HOSTS:
            return notices.forward(local)
        return notices.unknown_host(Address.public(self._studio.settings) or local)

    async def _let_in(
        self, request: HTTPConnection, address: Address, receive: Receive, send: Send
    ) -> Response | None:
        """Serves a request to the workspace's host, or returns the response that refuses it."""
        scope, path = request.scope, request.scope["path"]
        if path == notices.REACH_PATH:
            return Response(status_code=204)
        if not comes_from(request, address.ui_origin):
            return notices.foreign_origin()
        query = unquote(scope["query_string"])
        if link := _PUNCTUATED_LINK.fullmatch(f"{path}?{query}" if query else path):
            return RedirectResponse(link[1], 303, {"Referrer-Policy": "no-referrer"})
        if any(
            auth_route.matches(scope)[0] == Match.FULL for auth_route in self.auth_routes.app.routes
        ):
            await self.auth_routes.app({**scope, "origin": address.ui_origin}, receive, send)
            return None
        if scope["type"] == "http" and _STATIC.fullmatch(path):
            await self._pages(scope, receive, _hardened(send, address, path))
            return None

        # Whatever is asked under a share link is asked as its guest, even with a cookie.
        by_link = _BY_LINK.fullmatch(path)
        shown = Credential.of_link(by_link[1]) if by_link else self._sign_in.credential_of(request)
        reader = await self._studio.db.read(shown.holder)
        if by_link:
            is_page = by_link[2] in ("", "/")
            path = path if is_page else by_link[2]
            if not (reader and (is_page or path.startswith((API_PATH, _SOCKET_PATH)))):
                return notices.no_share()
        elif reader is None:
            return await self.auth_routes.ask_to_sign_in(request)

        scope = {**scope, "user": reader, "path": path}
        if scope["type"] == "websocket":
            await self._sockets.serve(shown, scope, receive, send)
        else:
            app = self.api if path.startswith(API_PATH) else self._pages
            names_account = app is self._pages and isinstance(reader, str)
            cookie = {"Set-Cookie": _account_cookie(reader, address)} if names_account else {}
            await app(scope, receive, _hardened(send, address, path, cookie))
        return None


def _account_cookie(account_id: object, address: Address) -> str:
    """Tells a page whose drafts to open (assets/islands/drafts.js). It lets nobody in."""
    port = address.ui.port.removeprefix(":")
    return f"__Host-slopweb-account{port}={account_id}; Path=/; Secure; SameSite=Lax"


def _hardened(
    send: Send, address: Address, path: str, more: Mapping[str, str] | None = None
) -> Send:
    named_by_content = path.startswith(("/assets/", f"{API_PATH}images/"))
    headers = {
        # Reflex needs inline script and eval. What matters is that a page loads nothing remote.
        "Content-Security-Policy": (
            "default-src 'self' 'unsafe-inline' 'unsafe-eval' data:; base-uri 'none'; "
            f"frame-src {address.app_origin('*')}; frame-ancestors 'none'"
        ),
        "Cross-Origin-Opener-Policy": "same-origin",
        "Origin-Agent-Cluster": "?1",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "X-Robots-Tag": "noindex",
        **(more or {}),
    }

    async def send_hardened(message: Message) -> None:
        if message["type"] == "http.response.start":
            lasts = named_by_content and message["status"] in (200, 304)
            brief = "no-store" if path.startswith(API_PATH) else "private, no-cache"
            caching = "private, max-age=31536000" if lasts else brief
            MutableHeaders(scope=message).update({**headers, "Cache-Control": caching})
        await send(message)

    return send_hardened
