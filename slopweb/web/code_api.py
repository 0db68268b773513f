"""The routes that add, move, delete, download and search an app's files, and set its variables."""

from dataclasses import asdict, dataclass
from pathlib import PurePosixPath
from urllib.parse import quote

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from slopweb.exchange.apps import MAX_ASSET
from slopweb.projects.code import MOST_MATCHES
from slopweb.store.apps import files
from slopweb.store.people import access
from slopweb.store.people.access import Role
from slopweb.studio import Studio
from slopweb.web.bodies import read_body, read_json
from slopweb.web.json_routes import json_route, who_and_where


class _Variables(BaseModel, hide_input_in_errors=True):
    values: dict[str, str] = Field(min_length=1)


def routes(studio: Studio, api_path: str) -> list[Route]:
    ours, project = _Routes(studio), f"{api_path}projects/{{project}}"
    return [
        json_route("POST", f"{project}/file", ours.add),
        json_route("PATCH", f"{project}/file", ours.move),
        json_route("DELETE", f"{project}/file", ours.delete),
        Route(f"{project}/file/download", ours.download),
        json_route("GET", f"{project}/search", ours.search),
        json_route("GET", f"{project}/variables", ours.unset_variables),
        json_route("PUT", f"{project}/variables", ours.set_variables),
    ]


@dataclass(frozen=True)
class _Routes:
    studio: Studio

    async def add(self, request: Request) -> object:
        await self.studio.db.read(access.require, *who_and_where(request), Role.EDITOR)
        content, base = await read_body(request, MAX_ASSET), request.query_params.get("base")
        added = await self.studio.code.add(*who_and_where(request), _path(request), content, base)
        return {"path": added}

    async def move(self, request: Request) -> object:
        target = request.query_params.get("to", "")
        return {
            "path": await self.studio.code.move(*who_and_where(request), _path(request), target)
        }

    async def delete(self, request: Request) -> None:
        await self.studio.code.delete(*who_and_where(request), _path(request))

    async def download(self, request: Request) -> Response:
        project = await self.studio.db.read(access.project, *who_and_where(request), Role.VIEWER)
        content = await self.studio.db.read(files.read, project.id, path := _path(request))
        if content is None:
            return JSONResponse({"error": "This file has been deleted."}, 404)
        saving = f"attachment; filename*=UTF-8''{quote(PurePosixPath(path).name, safe='')}"
        return Response(content, 200, {"Content-Disposition": saving}, "application/octet-stream")

    async def search(self, request: Request) -> object:
        words = request.query_params.get("q", "")
        found = await self.studio.code.search(*who_and_where(request), words)
        return {
            "matches": list(map(asdict, found[:MOST_MATCHES])),
            "has_more": len(found) > MOST_MATCHES,
        }

    async def unset_variables(self, request: Request) -> object:
        return {"unset": await self.studio.code.unset_variables(*who_and_where(request))}

    async def set_variables(self, request: Request) -> None:
        wanted = await read_json(request, _Variables, 200_000)
        await self.studio.code.set_variables(*who_and_where(request), wanted.values)


def _path(request: Request) -> str:
    return request.query_params.get("path", "")
