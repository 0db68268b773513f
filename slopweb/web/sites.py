"""Serves a published app's files: from memory, as they go on the wire, unless they are large."""

import asyncio
import gzip
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from cachetools import LRUCache
from starlette.requests import HTTPConnection
from starlette.responses import Response

from slopweb.app_files import Asset, Content, hash_of
from slopweb.preview import bundle
from slopweb.projects.sites.live import ASSETS, LiveSite, LiveSites
from slopweb.shielding import shield
from slopweb.store.apps import files, sites
from slopweb.store.engine.database import Database
from slopweb.web import file_replies, notices, static
from slopweb.web.site_head import Head, with_head

OWN_PATH = "/_site/"
"""What the server adds to a published app is under this path."""

_CACHE_BYTES = 64_000_000
_LARGEST_HELD = 2_000_000
"""A larger file that gzip would not shrink, such as a video, is read as it is sent."""
_COMPRESSIBLE = re.compile(r"text/.*|.*(json|javascript|xml|wasm)")
_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))")


_Load = Callable[[], Awaitable[Content]]


class _Key(NamedTuple):
    """All that the bytes of a reply depend on."""

    name: str
    """The hash of a built file, or the path of one of the site's images."""
    origin: str = ""
    head: Head | None = None


class _Ready(NamedTuple):
    etag: str
    plain: Content
    gzipped: bytes | None

    def size(self) -> int:
        return 500 + sum(len(one) for one in (self.plain, self.gzipped) if isinstance(one, bytes))


class Sites:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._ready = LRUCache[tuple[_Key, str], _Ready](_CACHE_BYTES, _Ready.size)
        self._preparing: dict[tuple[_Key, str], asyncio.Task[_Ready]] = {}

    async def respond(self, request: HTTPConnection, label: str) -> Response:
        """Answers for a public site by its label alone, without its backend."""
        site = await LiveSites(self._db).at(label)
        if site is None or site.row.audience != "public":
            return notices.no_app()
        return await self.file(request, site, str(request.base_url).removesuffix("/"))

    async def file(
        self,
        request: HTTPConnection,
        site: LiveSite,
        origin: str,
        fill: static.Fill = static.as_it_is,
    ) -> Response:
        if refusal := static.refusal(request):
            return refusal
        wanted = request.scope["path"]
        if wanted.startswith(OWN_PATH):
            return await self._image(request, site)
        path = bundle.route(wanted, site.files, navigating=static.navigates(request))
        if path is None:
            return static.no_such_file()

        async def load() -> Content:
            if not _COMPRESSIBLE.fullmatch(bundle.media_type(path)):
                size = await self._db.read(files.size_of_blob, key.name)
                if size > _LARGEST_HELD:
                    return Asset(key.name, size)
            content = await fill(await self._db.read(files.blob, key.name))
            return await asyncio.to_thread(with_head, content, key.head) if key.head else content

        head = _head(site, origin) if path == bundle.PAGE else None
        key = _Key(site.files[path], origin if site.has_backend else "", head)
        return await self._send(request, path, key, load)

    async def _image(self, request: HTTPConnection, site: LiveSite) -> Response:
        async def load() -> bytes:
            if content := await self._db.read(sites.image_named, site.row.project_id, name):
                return content
            raise FileNotFoundError(name)

        path = request.scope["path"]
        if (name := path.removeprefix(OWN_PATH)) in site.images.values():
            with suppress(FileNotFoundError):  # It has just been replaced.
                return await self._send(request, path, _Key(path), load)
        return static.no_such_file()

    async def _send(self, request: HTTPConnection, path: str, key: _Key, load: _Load) -> Response:
        media_type = bundle.media_type(path)
        ready = self._ready.get((key, media_type)) or await self._prepared(key, media_type, load)
        headers = {
            **static.HEADERS,
            "Cache-Control": static.FOR_GOOD if path.startswith((ASSETS, OWN_PATH)) else "no-cache",
            "ETag": ready.etag,
            "Vary": "Accept-Encoding",
        }
        if ready.etag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        if ready.gzipped and _GZIP.search(request.headers.get("accept-encoding", "")):
            return Response(ready.gzipped, 200, {**headers, "Content-Encoding": "gzip"}, media_type)
        if isinstance(ready.plain, Asset):
            return file_replies.from_store(request, self._db, ready.plain, media_type, headers)
        return file_replies.from_memory(request, ready.plain, media_type, headers)

    async def _prepared(self, key: _Key, media_type: str, load: _Load) -> _Ready:
        """Reads and compresses a file once, however many visitors are waiting for it."""

        async def prepare() -> _Ready:
            try:
                ready = await asyncio.to_thread(_encoded, await load(), media_type)
            finally:
                del self._preparing[key, media_type]
            if ready.size() <= _CACHE_BYTES:
                self._ready[key, media_type] = ready
            return ready

        if (key, media_type) not in self._preparing:
            self._preparing[key, media_type] = asyncio.create_task(prepare())
        return await shield(self._preparing[key, media_type])


def _head(site: LiveSite, origin: str) -> Head:
    icon, picture = site.images.get("icon", ""), site.images.get("picture", "")
    icon, picture = icon and OWN_PATH + icon, picture and origin + OWN_PATH + picture
    return Head(site.row.title, site.row.description, icon, picture)


def _encoded(content: Content, media_type: str) -> _Ready:
    tag = f'"{hash_of(content)[:32]}"'
    if isinstance(content, bytes) and _COMPRESSIBLE.fullmatch(media_type):
        # The tag is weak, as it stands for both encodings.
        return _Ready(f"W/{tag}", content, gzip.compress(content))
    return _Ready(tag, content, None)
