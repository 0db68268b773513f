"""Limits what each address may ask of this process. Signed-in people are never refused."""

import asyncio
import ipaddress
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable

from cachetools import LRUCache
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from slopweb.settings import Settings
from slopweb.trajectory.wording import count
from slopweb.web import notices
from slopweb.web.auth_routes import source_of
from slopweb.web.credentials import SHARE_PATH

MOST_SOURCES = 50_000
"""The addresses that are remembered, in about 12 MB. The one that was quiet longest makes room."""
_SOCKETS_AGAIN = 30


class Buckets:
    """Holds a token bucket for each source, with room for one minute's requests."""

    def __init__(self, a_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._interval = 60 / a_minute
        self._clock = clock
        self._full_at = LRUCache[str, float](MOST_SOURCES)

    def take(self, source: str) -> float:
        """Counts a request and returns 0, or returns the seconds until there is room for one."""
        now = self._clock()
        owed = max(self._full_at.get(source, now) - now, 0) + self._interval
        if owed > 60:
            return owed - 60
        self._full_at[source] = now + owed
        return 0


class RateLimits:
    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        is_signed_in: Callable[[HTTPConnection], Awaitable[bool]],
    ) -> None:
        """`is_signed_in` reads the database, so it is only asked of those who are past a limit."""
        self._app = app
        self._is_signed_in = is_signed_in
        self._buckets = Buckets(settings.requests_a_minute)
        self._most_sockets = settings.sockets_an_address
        self._sockets = Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        if _is_from_this_computer(request):
            return await self._app(scope, receive, send)
        source, is_socket = source_of(request), scope["type"] == "websocket"
        wait, what = self._buckets.take(source), "requests"
        if is_socket and self._sockets[source] >= self._most_sockets:
            wait, what = _SOCKETS_AGAIN, "open connections"
        if wait and not await self._is_signed_in(request):
            return await _refusal(request, what, math.ceil(wait))(scope, receive, send)
        if is_socket:
            return await self._serve_socket(source, scope, receive, send)
        return await self._app(scope, receive, send)

    async def _serve_socket(self, source: str, scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_in_time() -> Message:
            """A guest's message counts as a request. It cannot be refused, so it is held back."""
            message = await receive()
            while message["type"] == "websocket.receive":
                if not (wait := self._buckets.take(source)):
                    break
                await asyncio.sleep(wait)
            return message

        is_guests = scope["path"].startswith(SHARE_PATH)
        self._sockets[source] += 1
        try:
            await self._app(scope, receive_in_time if is_guests else receive, send)
        finally:
            self._sockets[source] -= 1
            if not self._sockets[source]:
                del self._sockets[source]


def _is_from_this_computer(request: HTTPConnection) -> bool:
    """Uvicorn has by now put the address that a trusted proxy forwarded in place of the proxy's."""
    try:
        return ipaddress.ip_address(request.client.host if request.client else "").is_loopback
    except ValueError:
        return False


def _refusal(request: HTTPConnection, what: str, seconds: int) -> Response:
    text = f"There are too many {what} from your address. Try again in {count(seconds, 'second')}."
    if "text/html" in request.headers.get("accept", ""):
        response: Response = notices.too_many(text)
    else:
        # The workspace reads `error`, and Supabase's clients read `message`.
        response = JSONResponse({"error": text, "message": text}, 429)
    response.headers.update({"Retry-After": str(seconds), "Cache-Control": "no-store"})
    return response
