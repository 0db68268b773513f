"""Refuses an import or an upload for which its project's owner has no room."""

import re
from dataclasses import dataclass

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from slopweb.store.people.disk import DiskShares, NoRoomError

SMALL_BODY = 100_000
"""A request up to this size is let through without room, so that an app can still be mended."""
_IN_PROJECT = re.compile(r"/api/projects/(\w+)/")


@dataclass(frozen=True)
class RequireRoom:
    """Refuses any import or upload, on whichever route, before its body is read."""

    app: ASGIApp
    disk: DiskShares

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, request = self.app, HTTPConnection(scope)
        if isinstance(request.user, str) and _brings_much(request):
            project = _IN_PROJECT.match(scope["path"])
            try:
                await self.disk.require_room(request.user, project[1] if project else None)
            except NoRoomError as error:
                app = JSONResponse({"error": str(error)}, 507)
        await app(scope, receive, send)


def _brings_much(request: HTTPConnection) -> bool:
    if request.scope["method"] not in ("POST", "PUT"):
        return False
    is_large = int(request.headers.get("content-length", 0)) > SMALL_BODY
    return is_large or "transfer-encoding" in request.headers or "/imports" in request.scope["path"]
