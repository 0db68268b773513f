"""Carries the SDK's messages over HTTP, under the rule for outgoing connections, or over stdio.

The SDK's own stdio transport would read a line of any length, and could outlive `kill -9`.
"""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx
import httpx2
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.stdio import get_default_environment
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from slopweb import outgoing
from slopweb.mcp.values import McpError, Target
from slopweb.processes import Command, Supervisor

MOST_BYTES = 10_000_000
"""The most that a server may send for one call, with all that it sends until the next."""
_LAST_WORDS = 600

Streams = tuple[Any, Any]


class Allowance:
    """Counts what a server sends."""

    def __init__(self) -> None:
        self._used = 0

    def renew(self) -> None:
        self._used = 0

    def use(self, sent: bytes) -> bytes:
        self._used += len(sent)
        if self._used > MOST_BYTES:
            raise McpError(f"It sent more than {MOST_BYTES // 1_000_000} MB.")
        return sent


@asynccontextmanager
async def over_http(
    target: Target, allowed: Collection[str] | None, allowance: Allowance
) -> AsyncIterator[Streams]:
    # The bytes are counted as they come, so they must not be compressed.
    headers = [*target.settings, ("Accept-Encoding", "identity")]
    async with (
        outgoing.client(allowed, timeout=None) as guarded,
        httpx2.AsyncClient(
            transport=_Through(guarded, allowance), headers=headers, trust_env=False
        ) as client,
        streamable_http_client(target.url, http_client=client, max_sse_event_size=None) as streams,
    ):
        yield streams


class _Through(httpx2.AsyncBaseTransport):
    """Sends the requests of the SDK's HTTP library through our own client."""

    def __init__(self, client: httpx.AsyncClient, allowance: Allowance) -> None:
        self._client = client
        self._allowance = allowance

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        content, headers = await request.aread(), request.headers.raw
        ours = httpx.Request(request.method, str(request.url), headers=headers, content=content)
        reply = await self._client.send(ours, stream=True)
        if request.method == "POST" and reply.status_code in (401, 403):
            await reply.aclose()
            raise McpError(f"It refused the token, or needs one ({reply.status_code}).")
        reply.headers.pop("Content-Encoding", None)
        body = _Counted(reply, self._allowance)
        return httpx2.Response(reply.status_code, headers=reply.headers.raw, stream=body)


class _Counted(httpx2.AsyncByteStream):
    def __init__(self, reply: httpx.Response, allowance: Allowance) -> None:
        self._reply = reply
        self._allowance = allowance

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._reply.aiter_raw():
            yield self._allowance.use(chunk)

    async def aclose(self) -> None:
        await self._reply.aclose()


@asynccontextmanager
async def over_stdio(
    target: Target, supervisor: Supervisor, name: str, allowance: Allowance
) -> AsyncIterator[Streams]:
    async def command() -> Command:
        env = get_default_environment() | dict(target.settings)
        return Command(target.command, Path.home(), env, pipes_errors=True, buffer_bytes=MOST_BYTES)

    child = supervisor.child(name, command, restarts=False)
    to_session, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing_messages, from_session = anyio.create_memory_object_stream[SessionMessage]()
    try:
        process = await child.running()
        with to_session, from_session:
            async with anyio.create_task_group() as pipes:
                pipes.start_soon(_read, process, to_session, allowance)
                pipes.start_soon(_write, process, from_session)
                yield incoming, outgoing_messages
                pipes.cancel_scope.cancel()
    finally:
        await supervisor.remove(child)


async def _read(
    process: asyncio.subprocess.Process,
    session: MemoryObjectSendStream[SessionMessage],
    allowance: Allowance,
) -> None:
    """Passes messages on until the process ends, and then raises with its last words."""

    async def messages(output: asyncio.StreamReader) -> None:
        line = bytearray()
        while chunk := allowance.use(await output.read(2**16)):
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                # Servers also print banners and logs there.
                with suppress(ValueError, anyio.BrokenResourceError):
                    await session.send(_message(line + end))
                line.clear()
            line += rest

    async def last_words(errors: asyncio.StreamReader) -> str:
        words = b""
        while chunk := allowance.use(await errors.read(2**16)):
            words = (words + chunk)[-_LAST_WORDS:]
        return words.decode(errors="replace").strip()

    assert process.stdout is not None
    assert process.stderr is not None
    async with asyncio.TaskGroup() as reading:
        reading.create_task(messages(process.stdout))
        said = reading.create_task(last_words(process.stderr))
    raise McpError(f"Its program ended with status {await process.wait()}. {said.result()}".strip())


def _message(line: bytearray) -> SessionMessage:
    return SessionMessage(jsonrpc_message_adapter.validate_json(line, by_name=False))


async def _write(
    process: asyncio.subprocess.Process, session: MemoryObjectReceiveStream[SessionMessage]
) -> None:
    assert process.stdin is not None
    async for sent in session:
        line = sent.message.model_dump_json(by_alias=True, exclude_unset=True)
        with suppress(ConnectionError):  # `_read` says why it ended.
            process.stdin.write(line.encode() + b"\n")
            await process.stdin.drain()
