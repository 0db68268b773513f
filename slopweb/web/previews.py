"""Serves each project's last good build, on that project's own origin."""

from pathlib import Path

from starlette.requests import HTTPConnection
from starlette.responses import FileResponse, PlainTextResponse, Response

from slopweb.errors import SlopwebError
from slopweb.preview.bundle import Bundle
from slopweb.preview.bundler import Bundler
from slopweb.store import files, projects
from slopweb.store.database import Database
from slopweb.store.tables import Project
from slopweb.web import notices

_KEPT_BUNDLES = 32


class Previews:
    def __init__(self, db: Database, bundler: Bundler) -> None:
        self._db = db
        self._bundler = bundler
        self._bundles: dict[tuple[str, int], Bundle] = {}

    async def respond(self, request: HTTPConnection, key: str, ui_origin: str) -> Response:
        response = await self._find(request, key)
        response.headers.setdefault("Cache-Control", "no-cache")
        response.headers.update(
            {
                "Content-Security-Policy": f"frame-ancestors {ui_origin}",
                "Cross-Origin-Resource-Policy": "same-origin",
                # A process of its own, so that a busy app cannot stall the workspace.
                "Origin-Agent-Cluster": "?1",
                "Referrer-Policy": "no-referrer",
                "X-Content-Type-Options": "nosniff",
            }
        )
        return response

    async def _find(self, request: HTTPConnection, key: str) -> Response:
        project = await self._db.read(projects.by_preview_key, key)
        if project is None:
            return notices.no_preview()
        if request.scope.get("method") not in ("GET", "HEAD"):
            return PlainTextResponse("An app has no server.", 405, {"Allow": "GET, HEAD"})
        if "service-worker" in request.headers:
            return PlainTextResponse("A service worker would keep showing an old build.", 403)
        try:
            bundle = await self._bundle(project)
        except SlopwebError as error:
            return notices.broken_preview(str(error))

        navigating = "text/html" in request.headers.get("accept", "")
        resource = bundle.find(request.scope["path"], navigating=navigating)
        if resource is None:
            return PlainTextResponse("The app has no such file.", 404)
        if isinstance(resource.content, Path):
            forever = {"Cache-Control": "public, max-age=31536000, immutable"}
            return FileResponse(resource.content, headers=forever, media_type=resource.media_type)
        return Response(resource.content, media_type=resource.media_type)

    async def _bundle(self, project: Project) -> Bundle:
        """Bundles are only a cache: any process can make one again from the stored files."""
        key = (project.id, project.preview_revision)
        built = self._bundles.pop(key, None) or await self._bundler.build(
            await self._db.read(files.previewed, project.id)
        )
        if not isinstance(built, Bundle):
            raise SlopwebError(built[0].message)
        self._bundles[key] = built
        if len(self._bundles) > _KEPT_BUNDLES:
            del self._bundles[next(iter(self._bundles))]
        return built
