"""Lets apps' functions call the server's default model, whichever protocol that speaks."""

import asyncio
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

from pydantic import ValidationError

from slopweb.backend.calls import Answer, Chunks
from slopweb.backend.names import AppDatabase
from slopweb.errors import SlopwebError
from slopweb.models import chat_completions
from slopweb.models.chat_completions import Completion
from slopweb.models.registry import Models
from slopweb.providers.items import Delta, Reply, Request, TextDelta
from slopweb.providers.model import Answered, Model, Traffic
from slopweb.providers.pricing import cost_of
from slopweb.shielding import shield
from slopweb.store.apps import allowances
from slopweb.store.apps.allowances import OverAllowanceError, Reservation
from slopweb.store.engine.database import Database
from slopweb.trajectory.events import Usage

OUTPUT_TOKENS = 8192
"""The most that one reply may have, its reasoning included."""

_LEAST_FOR_CLAUDE = 2048
"""Its budget for thinking is at least 1,024 tokens, and must leave room for an answer."""
_FAILED = "The model did not answer. Try again in a moment."

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class AppAi:
    db: Database
    models: Models

    async def respond(self, database: AppDatabase, body: bytes) -> Answer:
        try:
            asked = await asyncio.to_thread(Completion.model_validate_json, body)
            request = await asyncio.to_thread(asked.request)
        except ValidationError as error:
            fault = error.errors()[0]
            return Answer.refusal(400, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.")
        except ValueError as error:
            return Answer.refusal(400, str(error))
        try:
            model = await self._model(asked)
        except SlopwebError:
            return Answer.refusal(503, "The server has no model that can be used.")

        tokens = await asyncio.to_thread(asked.input_tokens), model.endpoint.max_output_tokens or 0
        try:
            held = await self.db.write_to(
                database.project_id, allowances.reserve, database.project_id, *tokens
            )
        except SlopwebError as error:
            return Answer.refusal(429 if isinstance(error, OverAllowanceError) else 403, str(error))
        call = _Call(self.db, request, model, held, input_tokens=tokens[0])
        if asked.stream:
            return await call.streamed()
        if reply := await call.make(lambda _text: None):
            return Answer.json(asked.answer(reply, model.endpoint.model))
        return Answer.refusal(502, _FAILED)

    async def _model(self, asked: Completion) -> Model:
        endpoint = (await self.models.catalog()).endpoint()
        most = min(OUTPUT_TOKENS, endpoint.dialect.limit or OUTPUT_TOKENS)
        limit = asked.max_completion_tokens or asked.max_tokens or most
        if endpoint.protocol == "anthropic":
            limit = max(limit, _LEAST_FOR_CLAUDE)
        return self.models.at(replace(endpoint, max_output_tokens=min(limit, most)))


@dataclass(frozen=True)
class _Call:
    db: Database
    request: Request
    model: Model
    held: Reservation
    input_tokens: int

    async def make(self, on_text: Callable[[str], None]) -> Reply | None:
        """Calls the model, and counts its tokens however that ends. Its thoughts stay here."""
        is_billed, characters = False, 0
        usage, response = Usage(), None

        async def listen(heard: Delta | Traffic) -> None:
            nonlocal is_billed, characters
            is_billed = is_billed or (isinstance(heard, Answered) and heard.status < 400)
            characters += len(getattr(heard, "text", ""))
            if isinstance(heard, TextDelta):
                on_text(heard.text)

        try:
            reply = await self.model.call(self.request, listen)
            usage, response = reply.usage, reply.raw
            return reply
        except SlopwebError as error:
            logger.warning(
                "An app's call of the model failed: %s",
                error,
                extra={"project": self.held.project_id},
            )
            return None
        finally:
            guess = Usage(input=self.input_tokens, output=round(characters / 4))
            await shield(self._settle(usage, response, guess if is_billed else None))

    async def _settle(self, usage: Usage, response: object, guess: Usage | None) -> None:
        """Counts the call's tokens and its cost. One that was refused has no `guess`."""
        used, cost = 0, None
        if guess:
            used = usage.input + usage.output or guess.input + guess.output
            cost = await asyncio.to_thread(cost_of, self.model.endpoint, usage, response, guess)
        await self.db.write_to(self.held.project_id, allowances.settle, self.held, used, cost)

    async def streamed(self) -> Answer:
        texts, about = (
            asyncio.Queue[str | None](),
            chat_completions.envelope(self.model.endpoint.model),
        )
        making = asyncio.create_task(self.make(texts.put_nowait))
        making.add_done_callback(lambda _: texts.put_nowait(None))

        async def events(text: str | None) -> Chunks:
            try:
                yield chat_completions.event(about, {"role": "assistant"})
                has_streamed = text is not None
                while text is not None:
                    yield chat_completions.event(about, {"content": text})
                    text = await texts.get()
                if reply := making.result():
                    rest = {} if has_streamed else {"content": reply.text}
                    yield chat_completions.event(about, rest, reply)
                else:
                    yield f"data: {json.dumps({'error': {'message': _FAILED}})}\n\n".encode()
            finally:
                making.cancel()

        try:
            first = await texts.get()
        except asyncio.CancelledError:
            making.cancel()
            raise
        if first is None and making.result() is None:
            return Answer.refusal(502, _FAILED)
        return Answer(200, [("content-type", "text/event-stream")], events(first))
