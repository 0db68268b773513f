"""Serves published apps to anyone, each on an origin of its own."""

import asyncio
import gzip
import re
import threading

from cachetools import LRUCache, cached
from starlette.requests import HTTPConnection
from starlette.responses import Response

from slopweb.preview import bundle
from slopweb.store.apps import files, sites
from slopweb.store.engine.database import Database
from slopweb.web import notices, static

_NAMED_BY_CONTENT = "/_assets/"
_MOST_COMPRESSED_BYTES = 16_000_000
_COMPRESSIBLE = re.compile(r"text/.*|.*(json|javascript|xml|wasm)")
_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))")


class Sites:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def respond(
        self, request: HTTPConnection, label: str, fill: static.Fill = static.as_it_is
    ) -> Response:
        manifest = await self._db.read(sites.served_at, label)
        if manifest is None:
            return notices.no_app()
        if refusal := static.refusal(request):
            return refusal
        path = bundle.route(request.scope["path"], manifest, navigating=static.navigates(request))
        if path is None:
            return static.no_such_file()

        digest, media_type = manifest[path], bundle.media_type(path)
        headers = {
            **static.HEADERS,
            "Cache-Control": static.FOR_GOOD if path.startswith(_NAMED_BY_CONTENT) else "no-cache",
            "ETag": f'W/"{digest[:32]}"',
            "Vary": "Accept-Encoding",
        }
        if headers["ETag"] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        content = await fill(await self._db.read(files.blob, digest))
        accepted = request.headers.get("accept-encoding", "")
        if _COMPRESSIBLE.fullmatch(media_type) and _GZIP.search(accepted):
            content = await asyncio.to_thread(_compressed, content)
            headers["Content-Encoding"] = "gzip"
        return Response(content, headers=headers, media_type=media_type)


@cached(LRUCache(_MOST_COMPRESSED_BYTES, len), lock=threading.Lock())
def _compressed(content: bytes) -> bytes:
    return gzip.compress(content)
