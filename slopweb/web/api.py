"""What is too large for the socket: images, and the JSON of Comms. The gate has let the user in."""

import asyncio
import json

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from slopweb.errors import SlopwebError
from slopweb.images import MAX_UPLOAD_BYTES
from slopweb.runs.attachments import upload
from slopweb.store import comms, images
from slopweb.store.database import Database
from slopweb.store.projects import NoSuchProjectError

API_PATH = "/api/"


def image_url(digest: str) -> str:
    return f"{API_PATH}images/{digest}"


def comm_url(project_id: str, comm_id: int | str | None, side: str) -> str:
    return f"{API_PATH}projects/{project_id}/comms/{comm_id}/{side}.json"


def api(db: Database) -> Starlette:
    async def add_image(request: Request) -> Response:
        content = bytearray()
        async for chunk in request.stream():
            content += chunk
            if len(content) > MAX_UPLOAD_BYTES:
                break
        name = request.query_params.get("name", "")[:200]
        return JSONResponse(vars(await upload(db, request.user, name, bytes(content))))

    async def show_image(request: Request) -> Response:
        view = await db.read(images.view, request.user, request.path_params["digest"])
        return Response(view[0], media_type=view[1]) if view else Response(status_code=404)

    async def show_comm(request: Request) -> Response:
        where = request.path_params
        comm = await db.read(comms.find, request.user, where["project"], where["comm"])
        if comm is None or where["side"] not in ("request", "response"):
            return Response(status_code=404)
        body = await db.read(comms.request, comm) if where["side"] == "request" else comm.response
        text = await asyncio.to_thread(json.dumps, body, indent=2, ensure_ascii=False)
        return Response(text, media_type="application/json")

    def refuse(_: Request, error: Exception) -> Response:
        status = 404 if isinstance(error, NoSuchProjectError) else 400
        return JSONResponse({"error": str(error)}, status)

    return Starlette(
        routes=[
            Route(f"{API_PATH}images", add_image, methods=["POST"]),
            Route(image_url("{digest}"), show_image),
            Route(comm_url("{project}", "{comm:int}", "{side}"), show_comm),
        ],
        exception_handlers={SlopwebError: refuse, ClientDisconnect: refuse},
    )
