"""Writes a call's HTTP requests to Comms, redacted and without the bytes of images."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

from slopweb.agent.context import CHARACTERS_A_TOKEN
from slopweb.agent.journal import Journal
from slopweb.providers.endpoint import Endpoint
from slopweb.providers.failures import ProviderError
from slopweb.providers.items import ArgumentsDelta, Delta
from slopweb.providers.model import Adapted, Answered, Sent, Traffic
from slopweb.providers.pricing import cost_of
from slopweb.store.chat import comms
from slopweb.trajectory.cost import Cost
from slopweb.trajectory.events import Usage

TOKENS_AN_IMAGE = 4000


class CommsRecorder:
    def __init__(self, journal: Journal, endpoint: Endpoint, purpose: str, path: str = "") -> None:
        self._journal = journal
        self._endpoint = endpoint
        self._about = {
            "purpose": purpose,
            "provider": endpoint.provider,
            "model": journal.redactor.text(endpoint.model),
            "url": journal.redactor.text(
                endpoint.address.rstrip("/") + (path or endpoint.api.path)
            ),
        }
        self._open_id: int | None = None
        self._body: Any = None
        self._arguments = 0
        """How many characters of tool calls the reply has had."""
        self._status: int | None = None
        self._started = 0.0
        self._was_given_up = False
        """A request that is given up before any answer may still be worked on, and billed."""

    @asynccontextmanager
    async def watching(self, so_far: Callable[[], dict[str, str]] = dict) -> AsyncIterator[None]:
        """Ends the open request if the call fails or is stopped, with what it had said `so_far`."""
        try:
            yield
        except ProviderError as error:
            self._was_given_up = error.fault == "silent"
            await self.end(error.body, error=error.cause, usage=error.usage, **so_far())
            raise
        except asyncio.CancelledError:
            self._was_given_up = True
            await self.end(None, stopped=True, **so_far())
            raise

    async def hear(self, traffic: Traffic | Delta) -> None:
        journal = self._journal
        match traffic:
            case Sent(body):
                chain = await asyncio.to_thread(comms.Chain.of, journal.lease.project_id, body)
                self._open_id = await journal.db.write_to(
                    journal.lease.project_id,
                    comms.begin,
                    journal.lease,
                    chain,
                    self._about,
                    self._shown,
                )
                self._body, self._status, self._started = body, None, time.monotonic()
                self._arguments = 0
            case ArgumentsDelta(text):
                self._arguments += len(text)
            case Answered(status):
                self._status = status
            case Adapted(error):
                await self.end(error.body, error=error.cause)

    async def end(self, response: Any, **outcome: Any) -> None:
        comm_id, self._open_id = self._open_id, None
        if comm_id is None:
            return
        journal, duration_ms = self._journal, round((time.monotonic() - self._started) * 1000)
        ending = comms.Ending(
            duration_ms=duration_ms, status=self._status, has_body=bool(response), **outcome
        )
        shown = await asyncio.to_thread(self._shown, response)
        tokens, cost = ending.usage.input + ending.usage.output, Cost()
        if self._status == HTTPStatus.OK or (self._status is None and self._was_given_up):
            guess = Usage() if tokens else await asyncio.to_thread(self._guess, ending)
            cost = await asyncio.to_thread(cost_of, self._endpoint, ending.usage, response, guess)
            if not tokens and self._status:
                # A stopped call reports no usage, and must be no way round a daily cap.
                tokens = guess.input + guess.output or TOKENS_AN_IMAGE
        ending = ending.model_copy(update={"cost": cost})
        await journal.db.write_to(
            journal.lease.project_id,
            comms.end,
            journal.lease,
            comm_id,
            journal.redactor.event(ending),
            shown,
            tokens,
        )

    def _guess(self, ending: comms.Ending) -> Usage:
        """Estimates a call's tokens from its characters, which say nothing of a picture's."""
        if self._about["purpose"] == "image":
            return Usage()
        sent, heard = _size(self._body), len(ending.thinking + ending.text) + self._arguments
        return Usage(
            input=round(sent / CHARACTERS_A_TOKEN), output=round(heard / CHARACTERS_A_TOKEN)
        )

    def _shown(self, value: Any) -> Any:
        match value:
            case {"type": "base64", "data": str(data)}:
                return {**value, "data": _image_note(data)}
            case {"b64_json": str(data), **rest}:
                return {"b64_json": _image_note(data), **self._shown(rest)}
            case str() if value.startswith("data:image/"):
                return _image_note(value)
            case str():
                return self._journal.redactor.thought(value)
            case list():
                return list(map(self._shown, value))
            case dict():
                return {self._shown(key): self._shown(item) for key, item in value.items()}
            case _:
                return value


def _size(value: Any) -> int:
    """Returns the number of characters in a value's strings, not counting images."""
    match value:
        case {"type": "base64"}:
            return 0
        case str():
            return 0 if value.startswith("data:image/") else len(value)
        case list():
            return sum(map(_size, value))
        case dict():
            return sum(map(_size, value.values()))
        case _:
            return 0


def _image_note(encoded: str) -> str:
    return f"[an image of {len(encoded) * 3 // 4:,} bytes]"
