"""One model call, put on record three ways: a live draft, events, and the raw transcript."""

import asyncio
import re
from collections.abc import Iterator
from importlib.resources import files
from typing import assert_never

from slopweb.agent import tools
from slopweb.agent.journal import Journal
from slopweb.providers.failures import ProviderError
from slopweb.providers.items import (
    ArgumentsDelta,
    CallBegun,
    Delta,
    Reply,
    Request,
    TextDelta,
    ThinkingDelta,
)
from slopweb.providers.model import Model
from slopweb.store.tables import now_ms
from slopweb.trajectory import events as e
from slopweb.trajectory.redaction import RedactedStream

SYSTEM_PROMPT = files("slopweb.agent").joinpath("system_prompt.md").read_text(encoding="utf-8")

BACK_OFF = (0.5, 1.5, 4.0)
"""Seconds before each further attempt, unless the provider names a time."""
LONGEST_WAIT = 60

_PATH_ARGUMENT = re.compile(r'"path"\s*:\s*"([^"\\]+)"')
_PATH_SEARCHED = 300


async def ask(journal: Journal, model: Model, call_indexes: Iterator[int]) -> Reply:
    """Send the conversation so far, and try again while the failure is one that may pass."""
    request = Request(SYSTEM_PROMPT, tools.SPECS, await journal.transcript())
    for back_off in BACK_OFF:
        try:
            return await _Call(journal, model, next(call_indexes)).make(request)
        except ProviderError as error:
            wait = back_off if error.retry_after is None else max(0, error.retry_after)
            if not error.passing or wait > LONGEST_WAIT:
                raise
            draft = journal.draft()
            await journal.record(
                e.CallAbandoned(reason=error.cause, wait_ms=round(wait * 1000), draft=draft)
            )
            journal.show(None)
            await asyncio.sleep(wait)
    return await _Call(journal, model, next(call_indexes)).make(request)


class _Call:
    def __init__(self, journal: Journal, model: Model, index: int) -> None:
        self._journal = journal
        self._model = model
        self._index = index
        self._thinking = RedactedStream(journal.redactor)
        self._text = RedactedStream(journal.redactor)
        self._arguments = ""
        self._is_thinking = False
        self._is_answering = False

    async def make(self, request: Request) -> Reply:
        journal, endpoint = self._journal, self._model.endpoint
        started = now_ms()
        await journal.record(
            e.CallStarted(call_index=self._index, model=endpoint.model), at_ms=started
        )
        reply = await self._model.call(request, self._hear)
        ended = max(started, now_ms())

        if reply.has_reasoning and not self._is_thinking:
            # It did not stream, so all that is known of the thought is the span of the call.
            await journal.record(e.ThinkingStarted(), at_ms=started)
        diagnostics = e.Diagnostics(
            call_index=self._index,
            duration_ms=ended - started,
            model=endpoint.model,
            provider=endpoint.preset.name,
            thinking_text=journal.redactor.thought(reply.thinking_text) or None,
        )
        completed = e.CallCompleted(
            diagnostics=diagnostics,
            text=reply.text,
            tools=reply.tools,
            cut_off=bool(reply.cut_off),
            usage=reply.usage,
        )
        entries = [item.entry(endpoint.origin, self._index) for item in reply.items]
        await journal.record(completed, entries=entries, at_ms=ended)
        journal.show(None)
        return reply

    async def _hear(self, delta: Delta) -> None:
        match delta:
            case ThinkingDelta(text):
                if not self._is_thinking:
                    self._is_thinking = True
                    await self._journal.record(e.ThinkingStarted())
                self._thinking.feed(text)
            case TextDelta(text):
                if not self._is_answering:
                    self._is_answering = True
                    await self._journal.record(e.OutputStarted())
                self._text.feed(text)
            case CallBegun(name):
                self._arguments = ""
                await self._journal.record(e.OutputStarted(tool=name))
            case ArgumentsDelta(text):
                if len(self._arguments) >= _PATH_SEARCHED:
                    return
                self._arguments += text
            case _:
                assert_never(delta)
        self._journal.show(self._draft)

    def _draft(self) -> e.Draft:
        path = _PATH_ARGUMENT.search(self._arguments, 0, _PATH_SEARCHED)
        return e.Draft(
            turn_id=self._journal.lease.turn_id,
            call_index=self._index,
            thinking=self._thinking.thought(),
            text=self._text.text(),
            path=self._journal.redactor.text(path[1]) if path else "",
        )
