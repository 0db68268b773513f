"""Sends an app's file, or the range of it that a media player asks for."""

from collections.abc import AsyncIterator, Mapping

from starlette.requests import HTTPConnection
from starlette.responses import Response, StreamingResponse

from slopweb import byte_ranges
from slopweb.app_files import Asset
from slopweb.store.apps import files
from slopweb.store.engine.database import Database

_PART_BYTES = 1_000_000


def from_memory(
    request: HTTPConnection, content: bytes, media_type: str, headers: Mapping[str, str]
) -> Response:
    part, status, headers = _asked_for(request, len(content), headers)
    return Response(content[part.start : part.stop], status, headers, media_type)


def from_store(
    request: HTTPConnection, db: Database, asset: Asset, media_type: str, headers: Mapping[str, str]
) -> Response:
    """Reads an asset as it is sent, so that a slow reader holds little of it."""

    async def chunks() -> AsyncIterator[bytes]:
        for start in part[::_PART_BYTES] if request.scope["method"] == "GET" else ():
            length = min(_PART_BYTES, part.stop - start)
            yield await db.read(files.part_of_blob, asset.hash, start, length)

    part, status, headers = _asked_for(request, asset.size, headers)
    return StreamingResponse(
        chunks(), status, {**headers, "Content-Length": str(len(part))}, media_type
    )


def _asked_for(
    request: HTTPConnection, size: int, headers: Mapping[str, str]
) -> tuple[range, int, dict[str, str]]:
    """Returns the bytes to send, with their status and headers. `headers` has the file's ETag."""
    headers = {**headers, "Accept-Ranges": "bytes"}
    part = byte_ranges.wanted(request.headers.get("range", ""), size)
    if part is None or request.headers.get("if-range", headers["ETag"]) != headers["ETag"]:
        return range(size), 200, headers
    headers["Content-Range"] = byte_ranges.content_range(part, size)
    return part, byte_ranges.status_of(part), headers
