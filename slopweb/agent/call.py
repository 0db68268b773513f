"""Makes one model call, and records it: as a draft, as events, in the transcript and in Comms."""

import re
from collections.abc import Mapping

from slopweb.agent.comms import CommsRecorder
from slopweb.agent.journal import Journal
from slopweb.providers.items import (
    ArgumentsDelta,
    CallBegun,
    Delta,
    Reply,
    Request,
    TextDelta,
    ThinkingDelta,
    unrepeated,
)
from slopweb.providers.model import Model, Traffic
from slopweb.providers.written_calls import before_any_call
from slopweb.store.tables import now_ms
from slopweb.trajectory import events as e
from slopweb.trajectory.inline import InlineParser
from slopweb.trajectory.redaction import RedactedStream

_PATH_ARGUMENT = re.compile(r'"path"\s*:\s*"([^"\\]+)"')
_PATH_SEARCHED = 300


class Call:
    def __init__(
        self,
        journal: Journal,
        model: Model,
        index: int,
        purpose: e.Purpose,
        traits: Mapping[str, e.ToolTraits] | None = None,
    ) -> None:
        """Prepares a model call. `traits` are those of the offered tools, by name."""
        self._traits = traits or {}
        self._journal = journal
        self._model = model
        self._index = index
        self._purpose: e.Purpose = purpose
        self._comms = CommsRecorder(journal, model.endpoint, purpose)
        self._reasoning: list[str] = []
        self._inline = InlineParser()
        self._shown_thinking = RedactedStream(journal.redactor)
        self._shown_text = RedactedStream(journal.redactor)
        self._arguments = ""
        self._has_thought = False
        self._is_answering = False
        self._first_text_at: int | None = None

    async def make(self, request: Request) -> Reply:
        journal, endpoint = self._journal, self._model.endpoint
        started = now_ms()
        begun = e.CallStarted(call_index=self._index, model=endpoint.model, purpose=self._purpose)
        await journal.record(begun, at_ms=started)
        async with self._comms.watching(
            lambda: self._draft().model_dump(include={"thinking", "text"})
        ):
            reply = await self._model.call(request, self._hear)
        ended = max(started, now_ms())

        if reply.has_reasoning and not self._has_thought:
            # It did not stream, so all that is known of the thought is the span of the call.
            await journal.record(e.ThinkingStarted(), at_ms=started)
        thinking = journal.redactor.thought(reply.thinking_text)
        diagnostics = e.Diagnostics(
            call_index=self._index,
            duration_ms=ended - started,
            model=endpoint.model,
            provider=endpoint.provider,
            thinking_text=thinking or None,
        )
        said = {"text": reply.text, "usage": reply.usage, "tools": reply.tools}
        await self._comms.end(reply.raw, thinking=thinking, cut_off=reply.cut_off, **said)
        called = [self._traits[name] for name in reply.tools if name in self._traits]
        completed = e.CallCompleted(
            diagnostics=diagnostics,
            begins_activity=any(traits.is_activity for traits in called),
            cut_off=bool(reply.cut_off),
            **said,
        )
        # A refusal on the way may have changed the endpoint, and with it what was signed.
        entries = reply.entries(self._model.endpoint.origin_of_reply(request), self._index)
        await journal.record(
            completed, entries=entries if self._purpose == "turn" else [], at_ms=ended
        )
        journal.show(None)
        return reply

    async def _hear(self, heard: Delta | Traffic) -> None:
        match heard:
            case ThinkingDelta(text):
                self._inline.reasoned = True
                self._reasoning.append(text)
                await self._begin_thought()
            case TextDelta(text):
                await self._hear_text(text)
            case CallBegun(name):
                self._arguments = ""
                await self._journal.record(
                    e.OutputStarted(tool=name, traits=self._traits.get(name))
                )
            case ArgumentsDelta(text):
                await self._comms.hear(heard)
                if len(self._arguments) >= _PATH_SEARCHED:
                    return
                self._arguments += text
            case _:
                await self._comms.hear(heard)
                return
        self._journal.show(self._draft)

    async def _hear_text(self, text: str) -> None:
        self._first_text_at = self._first_text_at or now_ms()
        self._inline.feed(text)
        if self._inline.has_thought:
            # Without an opener, a thought is only recognised at its closing tag.
            await self._begin_thought(None if self._inline.has_answer else self._first_text_at)
        if self._inline.has_answer and not self._is_answering:
            self._is_answering = True
            await self._journal.record(e.OutputStarted())

    async def _begin_thought(self, at_ms: int | None = None) -> None:
        if not self._has_thought:
            self._has_thought, self._is_answering = True, False
            await self._journal.record(e.ThinkingStarted(), at_ms=at_ms)

    def _draft(self) -> e.Draft:
        thoughts, answer = self._inline.so_far()
        self._reasoning = ["".join(self._reasoning)]
        thoughts = unrepeated(thoughts, self._reasoning[0])
        thinking = "\n\n".join(filter(None, [*self._reasoning, *thoughts]))
        self._shown_thinking = self._shown_thinking.catch_up(thinking)
        self._shown_text = self._shown_text.catch_up(before_any_call(answer, self._traits))
        path = _PATH_ARGUMENT.search(self._arguments, 0, _PATH_SEARCHED)
        return e.Draft(
            turn_id=self._journal.lease.turn_id,
            call_index=self._index,
            thinking=self._shown_thinking.thought(),
            text=self._shown_text.text(),
            path=self._journal.redactor.text(path[1]) if path else "",
        )
