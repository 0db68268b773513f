"""What is too large for the socket: images, files, diffs and JSON. The gate has let the user in."""

import asyncio
import base64
import json
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from slopweb.agent.outcomes import MAX_FILE_BYTES
from slopweb.errors import SlopwebError
from slopweb.images import FORMATS, MAX_UPLOAD_BYTES
from slopweb.runs import changes
from slopweb.runs.attachments import upload
from slopweb.runs.studio import Studio
from slopweb.runs.workbench import StaleError
from slopweb.store import comms, files, images, projects
from slopweb.store.projects import NoSuchProjectError

API_PATH = "/api/"


def image_url(digest: str) -> str:
    return f"{API_PATH}images/{digest}"


def comm_url(project_id: str, comm_id: int | str | None, side: str) -> str:
    return f"{API_PATH}projects/{project_id}/comms/{comm_id}/{side}.json"


def changes_url(project_id: str, turn_id: str) -> str:
    return f"{API_PATH}projects/{project_id}/turns/{turn_id}/changes"


def api(studio: Studio) -> Starlette:
    routes = _Routes(studio)
    file_url = f"{API_PATH}projects/{{project}}/file"
    refusals = (SlopwebError, ClientDisconnect, ValidationError)
    return Starlette(
        routes=[
            Route(f"{API_PATH}images", routes.add_image, methods=["POST"]),
            Route(image_url("{digest}"), routes.show_image),
            Route(comm_url("{project}", "{comm:int}", "{side}"), routes.show_comm),
            Route(changes_url("{project}", "{turn}"), routes.show_changes),
            Route(f"{file_url}s", routes.list_files),
            Route(file_url, routes.show_file),
            Route(file_url, routes.save_file, methods=["PUT"]),
        ],
        exception_handlers=dict.fromkeys(refusals, _refuse),
    )


class _Edit(BaseModel, hide_input_in_errors=True):
    text: str
    base: str | None


class _Routes:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._db = studio.db

    async def add_image(self, request: Request) -> Response:
        name, content = request.query_params.get("name", ""), await _body(request, MAX_UPLOAD_BYTES)
        return JSONResponse(vars(await upload(self._db, request.user, name[:200], content)))

    async def show_image(self, request: Request) -> Response:
        view = await self._db.read(images.view, request.user, request.path_params["digest"])
        return Response(view[0], media_type=view[1]) if view else Response(status_code=404)

    async def show_comm(self, request: Request) -> Response:
        db, where = self._db, request.path_params
        comm = await db.read(comms.find, request.user, where["project"], where["comm"])
        if comm is None or where["side"] not in ("request", "response"):
            return Response(status_code=404)
        body = await db.read(comms.request, comm) if where["side"] == "request" else comm.response
        text = await asyncio.to_thread(json.dumps, body, indent=2, ensure_ascii=False)
        return Response(text, media_type="application/json")

    async def show_changes(self, request: Request) -> Response:
        project_id, redactor = await self._project_id(request), self._studio.models.redactor
        found = await self._db.read(
            changes.of_turn, project_id, request.path_params["turn"], redactor
        )
        return JSONResponse({"changes": [change.model_dump() for change in found]})

    async def list_files(self, request: Request) -> Response:
        project_id = await self._project_id(request)
        return JSONResponse({"files": await self._db.read(files.listing, project_id)})

    async def show_file(self, request: Request) -> Response:
        path = request.query_params.get("path", "")
        content = await self._db.read(files.read, await self._project_id(request), path)
        if content is None:
            return JSONResponse({"error": "This file has been deleted."}, 404)
        return JSONResponse({"hash": files.blob_hash(content), **_shown(path, content)})

    async def save_file(self, request: Request) -> Response:
        # Six bytes is the most that JSON takes for one.
        body = await _body(request, 6 * MAX_FILE_BYTES + 1000)
        if len(body) > 6 * MAX_FILE_BYTES + 1000:
            raise SlopwebError(f"A file can have at most {MAX_FILE_BYTES:,} bytes.")
        edit, path = _Edit.model_validate_json(body), request.query_params.get("path", "")
        digest = await self._studio.workbench.save_file(
            request.user, request.path_params["project"], path, edit.text, edit.base
        )
        return JSONResponse({"hash": digest})

    async def _project_id(self, request: Request) -> str:
        return (await self._db.read(projects.get, request.user, request.path_params["project"])).id


async def _body(request: Request, limit: int) -> bytes:
    """It is longer than `limit` if there was more, which is not read."""
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > limit:
            break
    return bytes(content)


def _shown(path: str, content: bytes) -> dict[str, str]:
    if image_format := FORMATS.get(PurePosixPath(path).suffix.lower()):
        return {"image": f"data:image/{image_format};base64,{base64.b64encode(content).decode()}"}
    try:
        return {} if b"\0" in content else {"text": content.decode()}
    except UnicodeDecodeError:
        return {}


def _refuse(_: Request, error: Exception) -> Response:
    body: dict[str, Any] = {"error": str(error)}
    if isinstance(error, StaleError):
        return JSONResponse({**body, "current": error.current}, 409)
    return JSONResponse(body, 404 if isinstance(error, NoSuchProjectError) else 400)
