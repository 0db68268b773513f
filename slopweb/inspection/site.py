"""The proxy that a checked page reaches everything through. It serves one app, and nothing else."""

import asyncio
import re
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from urllib.parse import unquote

from websockets.frames import Frame, Opcode
from websockets.http11 import Request
from websockets.server import ServerProtocol

from slopweb.app_files import AppFiles, Asset
from slopweb.backend import visits
from slopweb.backend.calls import Answer, Call
from slopweb.backend.sidecar import Reply
from slopweb.backend.visits import Socket, Visit
from slopweb.errors import SlopwebError
from slopweb.preview.bundle import Bundle
from slopweb.preview.program import SOURCE_MAP

Respond = Callable[[Call], Awaitable[Answer]]

_REQUEST = re.compile(r"(?P<method>\w+) (?P<origin>http://[^/ ]+)(?P<target>(?P<path>/[^ ?]*)\S*)")
_HEADER = re.compile(r"\n([^:\r\n]+): ?([^\r\n]*)")
_HEAD_END = b"\r\n\r\n"
_BROKEN = (OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError, SlopwebError)


@asynccontextmanager
async def serving(
    bundle: Bundle, files: AppFiles, origin: str, visit: Visit | None, respond: Respond | None
) -> AsyncIterator[dict[str, str]]:
    """Yields what the browser needs to open the app. `respond` answers for its backend."""

    async def answer(reader: StreamReader, writer: StreamWriter) -> None:
        # Any other request gets no answer, which a page takes for being offline.
        with closing(writer), suppress(*_BROKEN):
            head = (await reader.readuntil(_HEAD_END)).decode("latin-1")
            if visit and head.startswith(f"CONNECT {origin.removeprefix('http://')}:80 "):
                writer.write(b"HTTP/1.1 200 OK" + _HEAD_END)
                await _serve_socket(visit, reader, writer)
            elif (request := _REQUEST.match(head)) and request["origin"] == origin:
                headers = {name.lower(): text for name, text in _HEADER.findall(head)}
                if respond and visits.is_backend_path(request["path"]):
                    length = int(headers.get("content-length", 0))
                    body = await reader.readexactly(min(length, visits.most_body_bytes() + 1))
                    call = Call(request["method"], request["target"], headers, body)
                    reply = await (await respond(call)).whole()
                else:
                    navigating = headers.get("sec-fetch-mode") == "navigate"
                    reply = await _file(bundle, files, unquote(request["path"]), navigating, visit)
                writer.write(_response(reply))
                await writer.drain()

    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    with closing(server):
        proxy = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        served = {"origin": origin, "proxy": proxy, "sourceMap": source_map(bundle)}
        yield served | ({"backend": origin} if visit else {})


def source_map(bundle: Bundle) -> str:
    content = bundle.resources[SOURCE_MAP]
    assert isinstance(content, bytes)
    return content.decode()


async def _file(
    bundle: Bundle, files: AppFiles, path: str, navigating: bool, visit: Visit | None
) -> Reply:
    resource = bundle.find(path, navigating=navigating)
    if resource is None:
        return Reply(404, [("Content-Type", "text/plain"), ("Cache-Control", "no-store")], b"")
    if isinstance(resource.content, Path):
        body = await asyncio.to_thread(resource.content.read_bytes)
    elif isinstance(resource.content, Asset):
        body = await asyncio.to_thread(files.read_asset, resource.content.hash)
    else:
        body = visit.with_values(resource.content) if visit else resource.content
    media_type = f"{resource.media_type}; charset=utf-8"
    return Reply(200, [("Content-Type", media_type), ("Cache-Control", "max-age=3600")], body)


def _response(reply: Reply) -> bytes:
    headers = [*reply.headers, ("Content-Length", len(reply.body)), ("Connection", "close")]
    lines = [f"HTTP/1.1 {reply.status} ", *(f"{name}: {text}" for name, text in headers)]
    return "\r\n".join(lines).encode() + _HEAD_END + reply.body


async def _serve_socket(visit: Visit, reader: StreamReader, writer: StreamWriter) -> None:
    """Relays a realtime connection, which comes through the proxy as a tunnel."""
    protocol = ServerProtocol()

    def flush() -> None:
        writer.write(b"".join(protocol.data_to_send()))

    async def outward(socket: Socket) -> None:
        with closing(writer):
            async for message in socket:
                if isinstance(message, str):
                    protocol.send_text(message.encode())
                else:
                    protocol.send_binary(message)
                flush()

    protocol.receive_data(await reader.readuntil(_HEAD_END))
    request = next(iter(protocol.events_received()), None)
    if not (isinstance(request, Request) and request.path.startswith(visits.SOCKET_PATH)):
        return
    async with visit.socket(request.path) as socket:
        if socket is None:
            return
        protocol.send_response(protocol.accept(request))
        flush()
        sending, message = asyncio.create_task(outward(socket)), b""
        try:
            while data := await reader.read(2**16):
                protocol.receive_data(data)
                for frame in protocol.events_received():
                    assert isinstance(frame, Frame)
                    if frame.opcode in (Opcode.TEXT, Opcode.BINARY):
                        is_text, message = frame.opcode == Opcode.TEXT, b""
                    if frame.opcode in (Opcode.TEXT, Opcode.BINARY, Opcode.CONT):
                        message += frame.data
                        if frame.fin:
                            socket.say(message.decode() if is_text else message)
                flush()
        finally:
            sending.cancel()
            await asyncio.gather(sending, return_exceptions=True)
