"""Every request and socket passes here before Reflex sees it."""

from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from slopweb.web import notices
from slopweb.web.addresses import LOOPBACK_HOSTS, UI_HOST, Address
from slopweb.web.api import API_PATH
from slopweb.web.previews import Previews
from slopweb.web.sign_in import CHECK_PATH, LINK_PATH, SignIn


@dataclass(frozen=True)
class Gate:
    app: ASGIApp
    api: ASGIApp
    sign_in: SignIn
    previews: Previews
    dev_port: int | None = None
    """Under `reflex run`, the pages come from a development server on this port."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        address = Address.parse(request.headers.get("host", ""))
        response = await self._answer(request, address)
        if response is None:
            app = self.api if scope["path"].startswith(API_PATH) else self.app
            await app(scope, receive, _hardened(send, address, scope["path"]))
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await response(scope, receive, send)

    async def _answer(self, request: HTTPConnection, address: Address) -> Response | None:
        """The gate's own response, or None for a signed-in browser on the workspace's pages."""
        pages = Address(UI_HOST, f":{self.dev_port}") if self.dev_port else address
        path = request.scope["path"]

        if key := address.preview_key:
            if not _comes_from(request, address.preview_origin(key)):
                return notices.foreign_origin()
            return await self.previews.respond(request, key, pages.ui_origin)
        if address.name in LOOPBACK_HOSTS:
            return notices.forward(address)
        if address.name != UI_HOST:
            return notices.unknown_host(address)
        if path == notices.REACH_PATH:
            return Response(status_code=204)
        if not _comes_from(request, pages.ui_origin):
            return notices.foreign_origin()
        if path == LINK_PATH:
            return await self.sign_in.follow_link(request)

        signed_in = await self.sign_in.account(request.headers.get("cookie", ""))
        request.scope["user"] = signed_in
        if path == CHECK_PATH:
            return (
                RedirectResponse(f"{pages.ui_origin}/", 303) if signed_in else notices.cookie_lost()
            )
        return None if signed_in else notices.signed_out()


def _comes_from(request: HTTPConnection, origin: str) -> bool:
    """Whether `origin` itself made the request, or the user went there.

    Previews are the same site as the workspace, so browsers attach the cookie to their requests
    too. `SameSite` is no defence here: this is.
    """
    headers = request.headers
    if "origin" in headers or request.scope["type"] == "websocket":
        return headers.get("origin") == origin
    # Images, scripts and the like name no origin. Who may frame a page is up to its own headers.
    own = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    return own or headers.get("sec-fetch-dest") in ("document", "iframe")


def _hardened(send: Send, address: Address, path: str) -> Send:
    named_by_content = path.startswith(("/assets/", f"{API_PATH}images/"))
    headers = {
        "Cache-Control": "private, max-age=31536000" if named_by_content else "no-cache",
        # Reflex needs inline script and eval. What matters is that a page loads nothing remote.
        "Content-Security-Policy": (
            "default-src 'self' 'unsafe-inline' 'unsafe-eval' data:; base-uri 'none'; "
            f"frame-src {address.preview_origin('*')}; frame-ancestors 'none'"
        ),
        "Cross-Origin-Opener-Policy": "same-origin",
        "Origin-Agent-Cluster": "?1",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }

    async def send_hardened(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(headers)
        await send(message)

    return send_hardened
