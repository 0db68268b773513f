"""Serves images, files, diffs and JSON, too large for the socket. The gate says who is asking."""

import asyncio
import base64
import json
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from slopweb import fairness
from slopweb.agent.outcomes import MAX_FILE_BYTES
from slopweb.errors import SlopwebError
from slopweb.exchange import inbound
from slopweb.exchange.parsed import MAX_ZIP_BYTES
from slopweb.images import FORMATS, MAX_UPLOAD_BYTES, thumbnail_of
from slopweb.projects import changes, exporting
from slopweb.projects.editing import StaleError
from slopweb.projects.git.outcomes import KeyNeededError
from slopweb.runs.attachments import upload
from slopweb.store.apps import files, images
from slopweb.store.chat import comms
from slopweb.store.engine.database import StorageError
from slopweb.store.people import access
from slopweb.store.people.access import NoSuchProjectError, NotAllowedError, Role
from slopweb.studio import Studio
from slopweb.web import (
    answers_api,
    attachments_api,
    code_api,
    cost_api,
    data_api,
    git_api,
    mcp_api,
    outside_backends,
    picking_api,
    settings_api,
    site_api,
    space_api,
    transfers,
)
from slopweb.web.bodies import read_body, save_body
from slopweb.web.json_routes import account_of
from slopweb.web.require_room import RequireRoom

API_PATH = "/api/"


def image_url(digest: str) -> str:
    return f"{API_PATH}images/{digest}"


def thumbnail_url(digest: str) -> str:
    return f"{image_url(digest)}/thumbnail"


def comm_url(project_id: str, comm_id: int | str | None, side: str) -> str:
    return f"{API_PATH}projects/{project_id}/comms/{comm_id}/{side}.json"


def changes_url(project_id: str, turn_id: str) -> str:
    return f"{API_PATH}projects/{project_id}/turns/{turn_id}/changes"


def prompt_url(project_id: str, turn_id: str) -> str:
    return f"{API_PATH}projects/{project_id}/turns/{turn_id}/prompt"


def api(studio: Studio) -> Starlette:
    routes = _Routes(studio)
    file_url = f"{API_PATH}projects/{{project}}/file"
    refusals = (SlopwebError, ClientDisconnect, ValidationError)
    return Starlette(
        routes=[
            Route(f"{API_PATH}images", routes.add_image, methods=["POST"]),
            Route(image_url("{digest}"), routes.show_image),
            Route(thumbnail_url("{digest}"), routes.show_thumbnail),
            Route(comm_url("{project}", "{comm:int}", "{side}"), routes.show_comm),
            Route(changes_url("{project}", "{turn}"), routes.show_changes),
            Route(prompt_url("{project}", "{turn}"), routes.show_prompt),
            Route(f"{API_PATH}projects/{{project}}/previewed", routes.identify_previewed),
            Route(f"{file_url}s", routes.list_files),
            Route(file_url, routes.show_file),
            Route(file_url, routes.save_file, methods=["PUT"]),
            Route(f"{API_PATH}projects/{{project}}/export.{{form}}", routes.export),
            Route(f"{API_PATH}projects/{{project}}/imports", routes.bring_in, methods=["POST"]),
            Route(f"{API_PATH}imports", routes.bring_in, methods=["POST"]),
            *answers_api.routes(studio.answers, API_PATH),
            *attachments_api.routes(studio.db, API_PATH),
            *settings_api.routes(studio, API_PATH),
            *cost_api.routes(studio.costs, API_PATH),
            *space_api.routes(studio.space, studio.pruning, API_PATH),
            *code_api.routes(studio, API_PATH),
            *picking_api.routes(studio, API_PATH),
            *mcp_api.routes(studio.mcp_servers, API_PATH),
            *git_api.routes(studio, API_PATH),
            *site_api.routes(studio, API_PATH),
            *data_api.routes(studio.data, API_PATH),
            *outside_backends.routes(studio.moving_in, API_PATH),
        ],
        middleware=[Middleware(_for_its_project), Middleware(RequireRoom, studio.disk)],
        exception_handlers=dict.fromkeys(refusals, _refuse),
    )


def _for_its_project(app: ASGIApp) -> ASGIApp:
    """Counts a request's builds as its project's, or as the caller's if it is to make a project."""

    async def counted(scope: Scope, receive: Receive, send: Send) -> None:
        project_id = scope["path"].partition(f"{API_PATH}projects/")[2].partition("/")[0]
        with fairness.working_for(project_id or str(scope.get("user"))):
            await app(scope, receive, send)

    return counted


class _Edit(BaseModel, hide_input_in_errors=True):
    text: str
    base: str | None


class _Routes:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._db = studio.db

    async def add_image(self, request: Request) -> Response:
        account_id, name = account_of(request), request.query_params.get("name", "")[:200]
        content = await read_body(request, MAX_UPLOAD_BYTES)
        return JSONResponse(vars(await upload(self._db, account_id, name, content)))

    async def show_image(self, request: Request) -> Response:
        view = await self._db.read(images.view, request.user, request.path_params["digest"])
        return Response(view[0], media_type=view[1]) if view else Response(status_code=404)

    async def show_thumbnail(self, request: Request) -> Response:
        view = await self._db.read(images.view, request.user, request.path_params["digest"])
        if view is None:
            return Response(status_code=404)
        return Response(await asyncio.to_thread(thumbnail_of, view[0]), media_type="image/webp")

    async def show_comm(self, request: Request) -> Response:
        db, where = self._db, request.path_params
        comm = await db.read(comms.find, request.user, where["project"], where["comm"])
        if comm is None or where["side"] not in ("request", "response"):
            return Response(status_code=404)
        body = await db.read(comms.request, comm) if where["side"] == "request" else comm.response
        text = await asyncio.to_thread(json.dumps, body, indent=2, ensure_ascii=False)
        return Response(text, media_type="application/json")

    async def show_changes(self, request: Request) -> Response:
        project_id = await self._project_id(request, Role.CHAT_GUEST)
        redactor = await self._studio.models.current_redactor()
        found = await self._db.read(
            changes.of_turn, project_id, request.path_params["turn"], redactor
        )
        return JSONResponse({"changes": [change.model_dump() for change in found]})

    async def show_prompt(self, request: Request) -> Response:
        where = request.path_params
        message = await self._studio.prompts.prompt_to_edit(
            account_of(request), where["project"], where["turn"]
        )
        body = {"text": message.text, "uploads": list(map(vars, message.uploads))}
        return Response(json.dumps(body), media_type="application/json")

    async def identify_previewed(self, request: Request) -> Response:
        """Says which content of a file the preview was built from."""
        project_id = await self._project_id(request, Role.VIEWER)
        path = request.query_params.get("path", "")
        revision, digest = await self._db.read(files.previewed_hash, project_id, path)
        return JSONResponse({"revision": revision, "hash": digest})

    async def list_files(self, request: Request) -> Response:
        project_id = await self._project_id(request, Role.VIEWER)
        return JSONResponse({"files": await self._db.read(files.listing, project_id)})

    async def show_file(self, request: Request) -> Response:
        path = request.query_params.get("path", "")
        project_id = await self._project_id(request, Role.VIEWER)
        content = await self._db.read(files.read, project_id, path)
        if content is None:
            return JSONResponse({"error": "This file has been deleted."}, 404)
        return JSONResponse({"hash": files.blob_hash(content), **_shown(path, content)})

    async def save_file(self, request: Request) -> Response:
        project_id = await self._project_id(request, Role.EDITOR)
        # JSON takes at most six bytes to encode one byte.
        body = await read_body(request, 6 * MAX_FILE_BYTES + 1000)
        if len(body) > 6 * MAX_FILE_BYTES + 1000:
            raise SlopwebError(f"A file can have at most {MAX_FILE_BYTES:,} bytes.")
        edit, path = _Edit.model_validate_json(body), request.query_params.get("path", "")
        digest = await self._studio.editor.save_file(
            request.user, project_id, path, edit.text, edit.base
        )
        return JSONResponse({"hash": digest})

    async def export(self, request: Request) -> Response:
        project_id, form = request.path_params["project"], request.path_params["form"]
        if form not in get_args(exporting.Format):
            return Response(status_code=404)
        with_history = bool(request.query_params.get("history"))
        media_type = "application/toml" if form == "toml" else "application/zip"
        with ExitStack() as cleanup:
            file = cleanup.enter_context(transfers.spool())
            name = await self._studio.downloads.write(
                request.user, project_id, form, file, with_history=with_history
            )
            return transfers.download(file, name, media_type, cleanup)

    async def bring_in(self, request: Request) -> Response:
        account_id, name = account_of(request), request.query_params.get("name", "The file")[:200]
        into = await self._project_id(request, Role.EDITOR) if request.path_params else None
        with transfers.spool() as file:
            await save_body(request, MAX_ZIP_BYTES, file)
            parsed = await asyncio.to_thread(inbound.from_file, name, file)
            return JSONResponse(vars(await self._studio.importing.store(account_id, parsed, into)))

    async def _project_id(self, request: Request, least: Role) -> str:
        wanted = request.path_params["project"]
        return (await self._db.read(access.project, request.user, wanted, least)).id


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
    if isinstance(error, KeyNeededError):
        body["deploy_key"] = error.public_key
    statuses = {NoSuchProjectError: 404, NotAllowedError: 403, StorageError: 503}
    return JSONResponse(body, statuses.get(type(error), 400))
