"""Routes every request to an app's host: a preview's, or a published app's."""

from functools import partial

from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp

from slopweb.addresses import Address
from slopweb.backend.visits import is_backend_path
from slopweb.studio import Studio
from slopweb.supabase_layout import PLACEHOLDER
from slopweb.web import notices
from slopweb.web.app_backends import AppBackends
from slopweb.web.origins import comes_from
from slopweb.web.previews import Previews, is_preview_label
from slopweb.web.sites import Sites


class AppHosts:
    def __init__(self, studio: Studio) -> None:
        self._previews = Previews(studio.db, studio.bundler)
        self._sites = Sites(studio.db)
        self._backends = AppBackends(studio.db, studio.backends)

    async def respond(
        self, request: HTTPConnection, label: str, address: Address
    ) -> Response | ASGIApp:
        origin, is_preview = address.app_origin(label), is_preview_label(label)

        async def fill(content: bytes) -> bytes:
            visit = PLACEHOLDER.encode() in content and await self._backends.visit(label, origin)
            return visit.with_values(content) if visit else content

        # A browser always names a socket's origin. A program needs only the preview's address.
        is_program = request.scope["type"] == "websocket" and "origin" not in request.headers
        if is_preview and not (is_program or comes_from(request, origin)):
            return notices.foreign_origin()
        if is_backend_path(request.scope["path"]) and (
            visit := await self._backends.visit(label, origin)
        ):
            return partial(self._backends.serve, label, visit)
        if is_preview:
            return await self._previews.respond(request, label, address.ui_origin, fill)
        return await self._sites.respond(request, label, fill)
