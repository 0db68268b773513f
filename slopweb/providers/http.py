"""Requests to a provider: its headers, a limit on its silence, and errors that name the cause."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import httpx

from slopweb.providers import failures
from slopweb.providers.endpoint import Endpoint, same_server
from slopweb.providers.payloads import Json, parse

CONNECT_TIMEOUT = 15


@dataclass(frozen=True)
class Connection:
    client: httpx.AsyncClient
    silence: float = 300
    """Seconds. A model may think, or read a long prompt, for minutes without sending a byte."""

    @asynccontextmanager
    async def open(
        self, endpoint: Endpoint, url: httpx.URL, body: Json | None = None
    ) -> AsyncIterator[httpx.Response]:
        """POST `body`, or GET without one. The key goes only to the endpoint's own server."""
        headers = endpoint.headers if same_server(url, endpoint.base_url) else {}
        content = None
        if body is not None:
            headers = {**headers, "Content-Type": "application/json"}
            content = await asyncio.to_thread(json.dumps, body)
        try:
            async with self.client.stream(
                "GET" if body is None else "POST",
                url,
                headers=headers,
                content=content,
                timeout=httpx.Timeout(self.silence, connect=CONNECT_TIMEOUT),
            ) as response:
                yield response
        except httpx.ReadTimeout:
            raise failures.silent(endpoint, self.silence) from None
        except httpx.RequestError as error:
            raise failures.unreachable(endpoint, error) from error


async def read_json(endpoint: Endpoint, response: httpx.Response, key: str) -> Json:
    """The response's object, which must have `key`."""
    content = await response.aread()
    whole = parse(content) if response.is_success else None
    if isinstance(whole, dict) and whole.get("error"):
        raise failures.reported(endpoint, whole)
    if not isinstance(whole, dict) or key not in whole:
        raise failures.refused(endpoint, response, content)
    return whole
