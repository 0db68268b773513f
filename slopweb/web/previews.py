"""Serves each project's last good build, and each of its versions, on an origin of its own."""

from pathlib import Path

from sqlmodel import Session
from starlette.requests import HTTPConnection
from starlette.responses import FileResponse, PlainTextResponse, Response

from slopweb.errors import SlopwebError
from slopweb.preview.bundle import Bundle
from slopweb.preview.bundler import Bundler
from slopweb.store import files, projects, versions
from slopweb.store.database import Database
from slopweb.store.tables import Manifest, Tree
from slopweb.web import notices

_KEPT_BUNDLES = 32


class Previews:
    def __init__(self, db: Database, bundler: Bundler) -> None:
        self._db = db
        self._bundler = bundler
        self._bundles: dict[frozenset[tuple[str, str]], Bundle] = {}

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
        manifest = await self._db.read(_manifest, key)
        if manifest is None:
            return notices.no_preview()
        if request.scope.get("method") not in ("GET", "HEAD"):
            return PlainTextResponse("An app has no server.", 405, {"Allow": "GET, HEAD"})
        if "service-worker" in request.headers:
            return PlainTextResponse("A service worker would keep showing an old build.", 403)
        try:
            bundle = await self._bundle(manifest)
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

    async def _bundle(self, manifest: Manifest) -> Bundle:
        """Bundles are only a cache: any process can make one again from the stored files."""
        key = frozenset(manifest.items())
        built = self._bundles.pop(key, None) or await self._bundler.build(
            await self._db.read(files.contents, manifest)
        )
        if not isinstance(built, Bundle):
            raise SlopwebError(built[0].message)
        self._bundles[key] = built
        if len(self._bundles) > _KEPT_BUNDLES:
            del self._bundles[next(iter(self._bundles))]
        return built


def _manifest(session: Session, key: str) -> Manifest | None:
    """A version's key is its project's, a hyphen and its id. So it has its own storage, too."""
    project_key, _, version_id = key.partition("-")
    project = projects.by_preview_key(session, project_key)
    if project and version_id:
        return versions.manifest_of(session, project.id, version_id)
    return session.get_one(Tree, project.id).previewed if project else None
