"""Takes a file that is being attached, and gives it back as a download."""

from dataclasses import dataclass
from urllib.parse import quote

from sqlmodel import Session
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from slopweb.runs.attachments import MAX_ATTACHMENT_BYTES, upload_file
from slopweb.store.apps import documents, files
from slopweb.store.engine.database import Database
from slopweb.web.bodies import read_body
from slopweb.web.json_routes import account_of


def routes(db: Database, api_path: str) -> list[Route]:
    handlers = _Handlers(db)
    return [
        Route(f"{api_path}attachments", handlers.add, methods=["POST"]),
        Route(f"{api_path}attachments/{{digest}}", handlers.download),
    ]


@dataclass(frozen=True)
class _Handlers:
    db: Database

    async def add(self, request: Request) -> Response:
        account_id, name = account_of(request), request.query_params.get("name", "")
        content = await read_body(request, MAX_ATTACHMENT_BYTES)
        return JSONResponse(vars(await upload_file(self.db, account_id, name, content)))

    async def download(self, request: Request) -> Response:
        """No browser shows the file, whatever it holds, so an SVG's script cannot run here."""

        def read(session: Session) -> tuple[str, bytes] | None:
            digest, name = request.path_params["digest"], request.query_params.get("name", "")
            row = documents.find(session, request.user, digest, name)
            return (row.name, files.blob(session, row.hash)) if row else None

        if (found := await self.db.read(read)) is None:
            return JSONResponse({"error": "This file is no longer here."}, 404)
        name, content = found
        saving = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
        return Response(content, 200, {"Content-Disposition": saving}, "application/octet-stream")
