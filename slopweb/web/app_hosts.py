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
from slopweb.web.site_hosts import SiteHosts


class AppHosts:
    def __init__(self, studio: Studio) -> None:
        self._previews = Previews(studio.db, studio.bundler)
        self._backends = AppBackends(studio.db, studio.backends)
        self.sites = SiteHosts(studio, self._backends)

    async def respond(
        self, request: HTTPConnection, label: str, address: Address
    ) -> Response | ASGIApp:
        if not is_preview_label(label):
            return await self.sites.respond(request, label, address)
        origin = address.app_origin(label)
        find_backend = partial(self._backends.of_preview, label, origin)

        async def fill(content: bytes) -> bytes:
            visit = PLACEHOLDER.encode() in content and await find_backend()
            return visit.with_values(content) if visit else content

        # A browser always names a socket's origin. A program needs only the preview's address.
        is_program = request.scope["type"] == "websocket" and "origin" not in request.headers
        if not (is_program or comes_from(request, origin)):
            return notices.foreign_origin()
        if is_backend_path(request.scope["path"]) and (visit := await find_backend()):
            return partial(self._backends.serve, visit, find_backend)
        return await self._previews.respond(request, label, address.ui_origin, fill)
