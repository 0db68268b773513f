"""One model call, on any protocol."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import httpx
from httpx_sse import EventSource

from slopweb.providers import anthropic, chat, chat_stream, failures, responses, written_calls
from slopweb.providers.endpoint import Endpoint
from slopweb.providers.failures import ProviderError
from slopweb.providers.http import Connection, read_json
from slopweb.providers.items import Delta, Reply, Request
from slopweb.providers.payloads import Json, dig, parse
from slopweb.providers.quirk_detection import rule_from

MAX_STREAMED = 5_000_000
"""The most characters that one reply's thoughts, text and calls may have."""


@dataclass(frozen=True)
class Sent:
    body: Json


@dataclass(frozen=True)
class Answered:
    status: int


@dataclass(frozen=True)
class Adapted:
    """The request was refused, and is about to be sent again in a form that may suit."""

    error: ProviderError


Traffic = Sent | Answered | Adapted
Listener = Callable[[Delta | Traffic], Awaitable[None]]


class _StreamReader(Protocol):
    reply: Reply | None

    def read(self, event: Any) -> Iterator[Delta]: ...

    def close(self) -> None: ...


class _Wire(NamedTuple):
    request_body: Callable[[Endpoint, Request], Json]
    reply_key: str
    read_reply: Callable[[Endpoint, Json], Reply]
    stream_reader: Callable[[Endpoint], _StreamReader]


_WIRES = {
    name: _Wire(wire.request_body, wire.REPLY_KEY, wire.read_reply, stream.StreamReader)
    for name, wire, stream in (
        ("responses", responses, responses),
        ("chat", chat, chat_stream),
        ("anthropic", anthropic, anthropic),
    )
}


async def _ignore(_: Delta | Traffic) -> None: ...


class Model:
    def __init__(self, endpoint: Endpoint, connection: Connection) -> None:
        self.endpoint = endpoint
        self._connection = connection
        self._wire = _WIRES[endpoint.protocol]

    async def call(self, request: Request, listen: Listener = _ignore) -> Reply:
        """Returns the whole reply or raises `ProviderError`. `listen` gets it as it streams."""
        has_begun = False
        if any(rule.is_for_one_call for rule in self.endpoint.learnt):
            lasting = tuple(rule for rule in self.endpoint.learnt if not rule.is_for_one_call)
            self.endpoint = replace(self.endpoint, learnt=lasting)

        async def hear(heard: Delta | Traffic) -> None:
            nonlocal has_begun
            has_begun = has_begun or isinstance(heard, Delta)
            await listen(heard)

        while True:
            body = await asyncio.to_thread(self._body, request)
            await listen(Sent(body))
            try:
                reply = await self._post(body, hear)
                return await asyncio.to_thread(written_calls.read_text, reply, request.tools)
            except ProviderError as error:
                if has_begun or (rule := rule_from(self.endpoint.dialect, error)) is None:
                    raise
                self.endpoint = replace(self.endpoint, learnt=(*self.endpoint.learnt, rule))
                await listen(Adapted(error))

    def _body(self, request: Request) -> Json:
        endpoint = self.endpoint
        # Such a provider may drop an image and say nothing.
        if "text_only" in endpoint.dialect.quirks and any(
            entry.attachments for entry in endpoint.conversation(request)
        ):
            raise ProviderError(f"{endpoint.model} takes only text.", fault="text_only")
        return self._wire.request_body(endpoint, request) | endpoint.options(request.cache_key)

    async def _post(self, body: Json, listen: Listener) -> Reply:
        endpoint = self.endpoint
        async with (
            self._connection.deadline(endpoint) as progressed,
            self._connection.open(endpoint, endpoint.url(endpoint.api.path), body) as response,
        ):
            await listen(Answered(response.status_code))
            media_type = response.headers.get("content-type", "")
            if response.is_success and "text/event-stream" in media_type:
                return await self._read_stream(response, listen, progressed)
            whole = await read_json(endpoint, response, self._wire.reply_key)
        return self._wire.read_reply(endpoint, whole)

    async def _read_stream(
        self, response: httpx.Response, listen: Listener, progressed: Callable[[], None]
    ) -> Reply:
        reader, room = self._wire.stream_reader(self.endpoint), MAX_STREAMED
        async for event in EventSource(response).aiter_sse():
            data = event.data.strip()
            payload = parse(data) if data.startswith(("{", "[{")) else data
            if payload is None:
                # To skip it would be to lose part of an answer or of a file, unnoticed.
                raise failures.broke_off()
            if data and event.event != "ping":
                progressed()
            # Gemini's errors come as a list, and Mistral's flat.
            if event.event == "error" or data.startswith("[{") or dig(payload, "object") == "error":
                raise failures.reported(self.endpoint, payload)
            for delta in reader.read(payload):
                if (room := room - len(getattr(delta, "text", ""))) < 0:
                    raise failures.endless(f"{MAX_STREAMED:,} characters")
                await listen(delta)
            if reader.reply:
                return reader.reply
        reader.close()
        if reader.reply is None:
            raise failures.broke_off()
        return reader.reply
