"""Requests to a provider: its headers, a limit on its silence, and errors that name the cause."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import cast

import httpx

from slopweb.providers import failures
from slopweb.providers.endpoint import Endpoint, same_server
from slopweb.providers.payloads import Json, parse

CONNECT_TIMEOUT = 15
QUEUE = 3
"""How many times longer than silence a provider may send nothing but keep-alives."""
MAX_REPLY_BYTES = 64_000_000
"""The size limit of a reply. A stream spends about 300 bytes on each token."""


@dataclass(frozen=True)
class Connection:
    client: httpx.AsyncClient
    silence: float = 300
    """Seconds that a provider may send nothing. A model can think or read a prompt for minutes."""

    @asynccontextmanager
    async def deadline(self, endpoint: Endpoint) -> AsyncIterator[Callable[[], None]]:
        """Ends a call that makes no progress. Calling what it yields starts the time over."""

        def start_over() -> None:
            # A new timer for each token would cost more than reading it.
            if (end := loop.time() + patience) > (timeout.when() or 0) + patience / 100:
                timeout.reschedule(end)

        patience, loop = self.silence * QUEUE, asyncio.get_running_loop()
        try:
            async with asyncio.timeout(patience) as timeout:
                yield start_over
        except TimeoutError:
            raise failures.silent(endpoint, patience) from None

    @asynccontextmanager
    async def open(
        self,
        endpoint: Endpoint,
        url: httpx.URL,
        body: Json | None = None,
        files: Mapping[str, tuple[str, bytes, str]] | None = None,
    ) -> AsyncIterator[httpx.Response]:
        """Posts `body`, or sends a GET without one. With `files`, it is posted as a form.

        The key goes only to the endpoint's own server.
        """
        headers = endpoint.headers if same_server(url, endpoint.base_url) else {}
        # Compressed, a reply could be far larger than the bytes that are counted.
        headers, content = {**headers, "Accept-Encoding": "identity"}, None
        if body is not None and not files:
            headers = {**headers, "Content-Type": "application/json"}
            content = await asyncio.to_thread(json.dumps, body)
        try:
            async with self.client.stream(
                "GET" if body is None else "POST",
                url,
                headers=headers,
                content=content,
                data=body if files else None,
                files=files,
                timeout=httpx.Timeout(self.silence, connect=CONNECT_TIMEOUT),
            ) as response:
                response.stream = _Bounded(cast(httpx.AsyncByteStream, response.stream))
                yield response
        except httpx.ReadTimeout:
            raise failures.silent(endpoint, self.silence) from None
        except httpx.RequestError as error:
            raise failures.unreachable(endpoint, error) from error


class _Bounded(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        room = MAX_REPLY_BYTES
        async for chunk in self._stream:
            if (room := room - len(chunk)) < 0:
                raise failures.endless(f"{MAX_REPLY_BYTES // 10**6} MB")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def read_json(endpoint: Endpoint, response: httpx.Response, key: str) -> Json:
    """Returns the response's JSON object, which must have `key`."""
    content = await response.aread()
    whole = parse(content) if response.is_success else None
    if isinstance(whole, dict) and whole.get("error"):
        raise failures.reported(endpoint, whole)
    if not isinstance(whole, dict) or key not in whole:
        raise failures.refused(endpoint, response, content)
    return whole
