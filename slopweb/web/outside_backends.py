"""Keeps a preview from its app's backend elsewhere, and has the routes to connect or move it."""

import asyncio
from dataclasses import asdict

from cachetools import LRUCache
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from slopweb.moving import outside
from slopweb.projects.moving_in import MovingIn, sources_naming_hosts
from slopweb.store.engine.database import Database
from slopweb.store.people.access import Role
from slopweb.store.tables import Manifest
from slopweb.web import pages
from slopweb.web.json_routes import account_of

_TEXTS = (
    "text/",
    "application/javascript",
    "application/json",
    "application/manifest",
    "image/svg",
)


class Withholding:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._hosts = LRUCache[int, list[str]](1000)

    async def hosts(self, manifest: Manifest) -> list[str]:
        """Returns the hosts of the backend that an app with these files has elsewhere."""
        key = hash(frozenset(manifest.items()))
        if (hosts := self._hosts.get(key)) is None:
            sources = await self._db.read(sources_naming_hosts, manifest)
            hosts = await asyncio.to_thread(outside.hosts, sources) if sources else []
            self._hosts[key] = hosts
        return hosts


def disconnected(content: bytes, media_type: str, hosts: list[str]) -> bytes:
    return outside.without_addresses(content, hosts) if media_type.startswith(_TEXTS) else content


def notice(role: Role, project_url: str) -> bytes:
    """Returns the HTML that ends a preview's page, and says that it is not connected."""
    link = project_url if role >= Role.EDITOR else ""
    return pages.fragment("not_connected", project_url=link).encode()


def routes(moving: MovingIn, api_path: str) -> list[Route]:
    async def status(request: Request) -> Response:
        found = await moving.status(request.user, request.path_params["project"])
        return JSONResponse(asdict(found))

    async def connect(request: Request) -> Response:
        await moving.connect(account_of(request), request.path_params["project"])
        return JSONResponse({})

    async def move_in(request: Request) -> Response:
        done = await moving.move_in(account_of(request), request.path_params["project"])
        return JSONResponse({"skipped": done.skipped, "remarks": done.remarks})

    path = f"{api_path}projects/{{project}}/outside-backend"
    return [
        Route(path, status),
        Route(f"{path}/connect", connect, methods=["POST"]),
        Route(f"{path}/move-in", move_in, methods=["POST"]),
    ]
