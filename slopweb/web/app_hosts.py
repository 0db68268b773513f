"""Routes every request to an app's host: a preview's, or a published app's."""

from starlette.requests import HTTPConnection
from starlette.responses import Response

from slopweb.studio import Studio
from slopweb.web import notices
from slopweb.web.addresses import Address
from slopweb.web.origins import comes_from
from slopweb.web.previews import Previews, is_preview_label
from slopweb.web.sites import Sites


class AppHosts:
    def __init__(self, studio: Studio) -> None:
        self._previews = Previews(studio.db, studio.bundler)
        self._sites = Sites(studio.db)

    async def respond(self, request: HTTPConnection, label: str, address: Address) -> Response:
        if not is_preview_label(label):
            return await self._sites.respond(request, label)
        if not comes_from(request, address.app_origin(label)):
            return notices.foreign_origin()
        return await self._previews.respond(request, label, address.ui_origin)
