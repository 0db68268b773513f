"""Serves each project's last good build, and each of its versions, on an origin of its own."""

import asyncio
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from pydantic import BaseModel, ValidationError
from sqlmodel import Session
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import JSONResponse, Response

from slopweb import fairness
from slopweb.app_files import Asset
from slopweb.errors import SlopwebError
from slopweb.preview import starter
from slopweb.preview.bundle import Bundle, Resource
from slopweb.preview.bundler import Bundler
from slopweb.preview.program import SOURCE_MAP, STYLES
from slopweb.store.apps import files, versions
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Role
from slopweb.store.tables import Manifest, Tree
from slopweb.web import file_replies, notices, outside_backends, static
from slopweb.web.bodies import read_json

_LABEL = re.compile(r"[0-9a-f]{32}(-\w+)?")
_AGAIN = re.compile(r"-again\d+$")
"""Ends the key of a second origin for the same preview, which escapes a stuck browser process."""
_SPARE = "/_slopweb/spare.html"
_PACKAGES = "/_slopweb/packages/"
_UPDATE = "/_slopweb/update"
_LONGEST_REQUEST = 1_000_000


class _Running(BaseModel):
    """The hashes of what a page has."""

    modules: set[str]
    styles: str


class Shown(NamedTuple):
    project_id: str
    role: Role
    files: Manifest
    is_connected: bool
    """Whether it may reach a backend that the app has elsewhere."""


def is_preview_label(label: str) -> bool:
    return bool(_LABEL.fullmatch(label))


class Previews:
    def __init__(self, db: Database, bundler: Bundler) -> None:
        self._db = db
        self._bundler = bundler
        self._withholding = outside_backends.Withholding(db)

    async def respond(
        self, request: HTTPConnection, key: str, ui_origin: str, fill: static.Fill = static.as_it_is
    ) -> Response:
        response = await self._find(request, key, ui_origin, fill)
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

    async def _find(
        self, request: HTTPConnection, key: str, ui_origin: str, fill: static.Fill
    ) -> Response:
        # A script that reads the frame's `src`, and opens it, must get the app.
        in_frame = request.headers.get("sec-fetch-dest") == "iframe"
        is_spare = in_frame and request.scope["query_string"] == b"spare-frame"
        path = _SPARE if is_spare else request.scope["path"]
        if (shown := await self._db.read(shown_at, key)) is None:
            return await self._for_no_project(path)
        is_member = shown.role >= Role.VIEWER
        wants_update = isinstance(request, Request) and (request.method, path) == ("POST", _UPDATE)
        if not wants_update and (refusal := static.refusal(request)):
            return refusal
        try:
            with fairness.working_for(shown.project_id):
                bundle = await self._bundle(shown.files)
        except SlopwebError as error:
            return notices.broken_preview(str(error) if is_member else "Try again later.")

        if wants_update:
            resource = await _update(cast(Request, request), bundle, with_map=is_member)
        else:
            resource = bundle.find(path, navigating=static.navigates(request))
        if resource is None:
            return static.no_such_file()
        if path == SOURCE_MAP and not is_member:
            return JSONResponse({"version": 3, "sections": []})
        if isinstance(resource.content, Path):
            return await _of_package(resource.content, resource.media_type)
        if isinstance(resource.content, Asset):
            return self._of_asset(request, resource.content, resource.media_type)
        content, headers = await fill(resource.content), {}
        if not shown.is_connected and (hosts := await self._withholding.hosts(shown.files)):
            content = outside_backends.disconnected(content, resource.media_type, hosts)
            headers = {"Slopweb-Not-Connected": "yes"}
            if resource.media_type == "text/html" and path != _SPARE:
                project_url = f"{ui_origin}/projects/{shown.project_id}"
                content += outside_backends.notice(shown.role, project_url)
        return Response(content, 200, headers, resource.media_type)

    def _of_asset(self, request: HTTPConnection, asset: Asset, media_type: str) -> Response:
        headers = {"ETag": f'"{asset.hash}"'}
        if headers["ETag"] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return file_replies.from_store(request, self._db, asset, media_type, headers)

    async def _for_no_project(self, path: str) -> Response:
        """The home page loads the starter's packages on an origin that no project has yet."""
        if path == _SPARE or path.startswith(_PACKAGES):
            with suppress(SlopwebError):
                built = await self._bundler.built(starter.files())
                if isinstance(built, Bundle) and (found := built.find(path, navigating=False)):
                    if isinstance(found.content, Path):
                        return await _of_package(found.content, found.media_type)
                    if path == _SPARE:
                        return Response(found.content, media_type=found.media_type)
        return notices.no_app()

    async def _bundle(self, manifest: Manifest) -> Bundle:
        built = self._bundler.cache.find(frozenset(manifest.items())) or await self._bundler.build(
            await self._db.read(files.app, manifest)
        )
        if not isinstance(built, Bundle):
            raise SlopwebError(built[0].message)
        return built


async def _of_package(file: Path, media_type: str) -> Response:
    content = await asyncio.to_thread(file.read_bytes)
    return Response(content, 200, {"Cache-Control": static.FOR_GOOD}, media_type)


async def _update(request: Request, bundle: Bundle, *, with_map: bool) -> Resource | None:
    """Returns what a page lacks of a bundle. The page says what it has, so any process can tell."""
    try:
        running = await read_json(request, _Running, _LONGEST_REQUEST)
    except (SlopwebError, ValidationError, ClientDisconnect):
        return None
    assert bundle.program is not None
    update = bundle.program.update_for(running.modules, with_map=with_map)
    has_styles = running.styles == bundle.program.about["styles"]
    update["css"] = None if has_styles else cast(bytes, bundle.resources[STYLES]).decode()
    return Resource(json.dumps(update).encode(), "application/json")


def shown_at(session: Session, key: str) -> Shown | None:
    """Returns what a preview key shows.

    A version's key is its reader's, a hyphen and its id, so it also has its own browser storage.
    """
    readers_key, _, version_id = _AGAIN.sub("", key).partition("-")
    project_access = access.by_preview_key(session, readers_key)
    if project_access is None or (version_id and project_access.role < Role.VIEWER):
        return None
    project_id, role = project_access.project.id, project_access.role
    is_connected = project_access.project.reaches_outside_backend
    if not version_id:
        return Shown(project_id, role, session.get_one(Tree, project_id).previewed, is_connected)
    manifest = versions.manifest_of(session, project_id, version_id)
    return None if manifest is None else Shown(project_id, role, manifest, is_connected)
