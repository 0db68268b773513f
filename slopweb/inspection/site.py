"""The proxy that a checked page reaches everything through. It serves one app, and nothing else."""

import asyncio
import re
import secrets
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from urllib.parse import unquote

from slopweb.preview.bundle import Bundle

SOURCE_MAP = "/_slopweb/app.js.map"

_REQUEST = re.compile(r"(?P<method>\w+) (?P<origin>http://[^/ ]+)(?P<path>/[^ ?]*)")
_BROKEN = (OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError)


@asynccontextmanager
async def serving(bundle: Bundle) -> AsyncIterator[dict[str, str]]:
    """Yields what the browser needs to open the app. Its host name is known to no one else."""
    origin = f"http://{secrets.token_hex(16)}.localhost"

    async def answer(reader: StreamReader, writer: StreamWriter) -> None:
        # Any other request gets no answer, which a page takes for being offline.
        with closing(writer), suppress(*_BROKEN):
            head = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1")
            if (request := _REQUEST.match(head)) and request["origin"] == origin:
                navigating = "sec-fetch-mode: navigate" in head.lower()
                writer.write(await _response(bundle, unquote(request["path"]), navigating))
                await writer.drain()

    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    with closing(server):
        proxy = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield {"origin": origin, "proxy": proxy, "sourceMap": source_map(bundle)}


def source_map(bundle: Bundle) -> str:
    content = bundle.resources[SOURCE_MAP]
    assert isinstance(content, bytes)
    return content.decode()


async def _response(bundle: Bundle, path: str, navigating: bool) -> bytes:
    resource = bundle.find(path, navigating=navigating)
    content = resource.content if resource else b""
    body = await asyncio.to_thread(content.read_bytes) if isinstance(content, Path) else content
    lines = [
        f"HTTP/1.1 {'200 OK' if resource else '404 Not Found'}",
        f"Content-Type: {resource.media_type if resource else 'text/plain'}; charset=utf-8",
        f"Content-Length: {len(body)}",
        f"Cache-Control: {'max-age=3600' if resource else 'no-store'}",
        "Connection: close",
    ]
    return "\r\n".join([*lines, "", ""]).encode() + body
