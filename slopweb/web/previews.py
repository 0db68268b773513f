"""Serves each project's last good build, and each of its versions, on an origin of its own."""

import asyncio
import re
from pathlib import Path

from sqlmodel import Session
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response

from slopweb.errors import SlopwebError
from slopweb.preview.bundle import Bundle
from slopweb.preview.bundler import Bundler
from slopweb.store.apps import files, versions
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Role
from slopweb.store.tables import Manifest, Tree
from slopweb.web import notices, static

_LABEL = re.compile(r"[0-9a-f]{32}(-\w+)?")
_SPARE = "/_slopweb/spare.html"
_SOURCE_MAP = "/_slopweb/app.js.map"


def is_preview_label(label: str) -> bool:
    return bool(_LABEL.fullmatch(label))


class Previews:
    def __init__(self, db: Database, bundler: Bundler) -> None:
        self._db = db
        self._bundler = bundler

    async def respond(self, request: HTTPConnection, key: str, ui_origin: str) -> Response:
        response = await self._find(request, key)
        response.headers.setdefault("Cache-Control", "private, no-cache")
        response.headers.update(
            {
                "Content-Security-Policy": f"frame-ancestors {ui_origin}",
                "Cross-Origin-Resource-Policy": "same-origin",
                "Referrer-Policy": "no-referrer",
                "X-Robots-Tag": "noindex",
                **static.HEADERS,
            }
        )
        return response

    async def _find(self, request: HTTPConnection, key: str) -> Response:
        manifest, role = await self._db.read(_shown_at, key)
        if manifest is None:
            return notices.no_app()
        if refusal := static.refusal(request):
            return refusal
        is_member, path = role >= Role.VIEWER, request.scope["path"]
        # A script that reads the frame's `src`, and opens it, must get the app.
        in_frame = request.headers.get("sec-fetch-dest") == "iframe"
        if in_frame and request.scope["query_string"] == b"spare-frame":
            path = _SPARE
        try:
            bundle = await self._bundle(manifest)
        except SlopwebError as error:
            return notices.broken_preview(str(error) if is_member else "Try again later.")

        resource = bundle.find(path, navigating=static.navigates(request))
        if resource is None:
            return static.no_such_file()
        if path == _SOURCE_MAP and not is_member:
            return JSONResponse({"version": 3, "sources": [], "mappings": ""})
        if isinstance(resource.content, Path):
            content = await asyncio.to_thread(resource.content.read_bytes)
            return Response(content, 200, {"Cache-Control": static.FOR_GOOD}, resource.media_type)
        return Response(resource.content, media_type=resource.media_type)

    async def _bundle(self, manifest: Manifest) -> Bundle:
        built = self._bundler.cache.find(frozenset(manifest.items())) or await self._bundler.build(
            await self._db.read(files.contents, manifest)
        )
        if not isinstance(built, Bundle):
            raise SlopwebError(built[0].message)
        return built


def _shown_at(session: Session, key: str) -> tuple[Manifest | None, Role]:
    """Returns the files that a preview key shows, and its reader's role.

    A version's key is its reader's, a hyphen and its id, so it also has its own browser storage.
    """
    readers_key, _, version_id = key.partition("-")
    project_access = access.by_preview_key(session, readers_key)
    if project_access is None or (version_id and project_access.role < Role.VIEWER):
        return None, Role.APP_GUEST
    if version_id:
        return versions.manifest_of(
            session, project_access.project.id, version_id
        ), project_access.role
    return session.get_one(Tree, project_access.project.id).previewed, project_access.role
