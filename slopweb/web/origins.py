"""Tells which origin a request was made by, and what it asks for."""

from starlette.requests import HTTPConnection
from starlette.types import Scope


def comes_from(request: HTTPConnection, origin: str) -> bool:
    """Returns whether `origin` itself made the request, or the user went there.

    Apps are the same site as the workspace, so browsers attach the cookie to their requests too.
    `SameSite` is no defence here: this is.
    """
    headers = request.headers
    if "origin" in headers or request.scope["type"] == "websocket":
        return headers.get("origin") == origin
    # Images, scripts and the like name no origin. Who may frame a page is up to its own headers.
    own = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    return own or headers.get("sec-fetch-dest") in ("document", "iframe")


def target_of(scope: Scope) -> str:
    """Returns a request's path and query, as they were sent."""
    path, query = scope["raw_path"].decode("latin-1"), scope["query_string"].decode("latin-1")
    return f"{path}?{query}" if query else str(path)
