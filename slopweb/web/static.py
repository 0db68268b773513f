"""What serving a preview and a published app have in common."""

from collections.abc import Awaitable, Callable

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response

FOR_GOOD = "public, max-age=31536000, immutable"
HEADERS = {
    # A process of its own, so that a busy app cannot stall the workspace.
    "Origin-Agent-Cluster": "?1",
    "X-Content-Type-Options": "nosniff",
}


Fill = Callable[[bytes], Awaitable[bytes]]
"""Puts the URL and the key of an app's backend into one of its built files."""


async def as_it_is(content: bytes) -> bytes:
    return content


def refusal(request: HTTPConnection) -> Response | None:
    if request.scope.get("method") not in ("GET", "HEAD"):
        return PlainTextResponse("An app has no server.", 405, {"Allow": "GET, HEAD"})
    if "service-worker" in request.headers:
        return PlainTextResponse("A service worker would keep showing an old build.", 403)
    return None


def navigates(request: HTTPConnection) -> bool:
    return "text/html" in request.headers.get("accept", "")


def no_such_file() -> Response:
    return PlainTextResponse("The app has no such file.", 404)
