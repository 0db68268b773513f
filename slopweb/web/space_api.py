"""The routes of the settings page's section on space, and the check of room before an upload."""

import re
from dataclasses import dataclass

from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from slopweb.projects.space import KEPT_DAYS, TITLES, Space
from slopweb.store.people.accounts import OWNER
from slopweb.store.people.disk import DiskShares, NoRoomError
from slopweb.trajectory.wording import size
from slopweb.web.json_routes import account_of, json_route

SMALL_BODY = 100_000
"""A request up to this size is let through without room, so that an app can still be mended."""
_IN_PROJECT = re.compile(r"/api/projects/(\w+)/")


def routes(space: Space, api_path: str) -> list[Route]:
    async def report(request: Request) -> object:
        limit = size(space.disk.limit)
        if (account_id := account_of(request)) != OWNER:
            return {"own": size((await space.disk.use_of(account_id)).kept), "limit": limit}
        found = await space.report(account_id)
        return {
            "total": size(sum(found.parts.values())),
            "free": None if found.free is None else size(found.free),
            "parts": [(TITLES[key], size(taken)) for key, taken in found.parts.items()],
            "members": [(name, size(taken)) for name, taken in found.members.items()],
            "limit": limit,
            "kept_days": KEPT_DAYS,
        }

    async def prune(request: Request) -> object:
        return {"outcome": str(await space.prune(account_of(request)))}

    return [
        json_route("GET", f"{api_path}space", report),
        json_route("POST", f"{api_path}space/prune", prune),
    ]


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
