"""One model call over HTTP."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

import httpx
from httpx_sse import EventSource

from slopweb.providers import failures, responses
from slopweb.providers.failures import ProviderError
from slopweb.providers.items import Delta, Reply, Request
from slopweb.providers.presets import Endpoint

TIMEOUT = httpx.Timeout(600, connect=15)
"""A model may think, or wait in a queue, for minutes without sending a byte."""

Listener = Callable[[Delta], Awaitable[None]]


class Model:
    def __init__(self, endpoint: Endpoint, http: httpx.AsyncClient) -> None:
        self.endpoint = endpoint
        self._http = http
        self._options = dict(endpoint.preset.options)

    async def call(self, request: Request, listen: Listener) -> Reply:
        """Return the whole reply or raise `ProviderError`. `listen` hears it as it streams."""
        body = responses.request_body(self.endpoint, request)
        while True:
            try:
                return await self._post(body | self._options, listen)
            except httpx.RequestError as error:
                raise failures.unreachable(self.endpoint, error) from error
            except ProviderError as error:
                # OpenAI refuses reasoning options to unverified accounts and for plain models.
                option = error.param.partition(".")[0]
                if option not in self._options:
                    raise
                del self._options[option]

    async def _post(self, body: dict[str, Any], listen: Listener) -> Reply:
        headers = {"Content-Type": "application/json"}
        if self.endpoint.key:
            headers["Authorization"] = f"Bearer {self.endpoint.key}"
        url = self.endpoint.url(responses.PATH)
        async with self._http.stream(
            "POST", url, headers=headers, content=json.dumps(body), timeout=TIMEOUT
        ) as response:
            streams = "text/event-stream" in response.headers.get("content-type", "")
            if response.is_success and streams:
                return await self._read_stream(response, listen)
            content = await response.aread()
        whole = _parse(content) if response.is_success else None
        if isinstance(whole, dict) and (whole.get("error") or "output" in whole):
            return responses.read_reply(self.endpoint, whole)
        raise failures.refused(self.endpoint, response, content)

    async def _read_stream(self, response: httpx.Response, listen: Listener) -> Reply:
        reader = responses.StreamReader(self.endpoint)
        async for event in EventSource(response).aiter_sse():
            for delta in reader.read(_parse(event.data)):
                await listen(delta)
            if reader.reply:
                return reader.reply
        raise ProviderError("The provider's reply broke off before its end.", passing=True)


def _parse(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None
