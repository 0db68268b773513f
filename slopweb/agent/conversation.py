"""Gets the model's next reply, and repairs the conversation when the provider refuses it."""

import asyncio
import itertools
from collections.abc import Awaitable

from slopweb.agent import context, tool_calls
from slopweb.agent.attachments import finding, notes
from slopweb.agent.call import Call
from slopweb.agent.journal import Journal
from slopweb.agent.prompts import (
    IMPORTED_PROMPT,
    SUMMARY_PROMPT,
    SYSTEM_PROMPT,
    is_built_on_starter,
)
from slopweb.agent.retries import abandon, with_retries
from slopweb.providers.failures import ProviderError
from slopweb.providers.items import Reply, Request
from slopweb.providers.model import Model
from slopweb.trajectory.events import Compacted, Purpose
from slopweb.trajectory.replay import latest_summary
from slopweb.trajectory.transcript import Entry, MarkType

_SHORTEST_BATCH = 2000
_MOST_BAD_CALLS = 3
"""This many bad calls in a row end the turn. The model is told what was wrong with the others."""
_CALL_AGAIN = "Make the call again as a real tool call, with arguments that fit the tool's schema."
_UNRUN = {
    "unreadable": "You wrote a tool call into your text or your reasoning, where it could not be "
    f"read, so nothing was run. {_CALL_AGAIN}",
    "doubtful": "Your text has a tool call in it, which was not run. If you meant to make it, make "
    "it again, and write nothing after it. If you only quoted it, say so in one short sentence.",
}


class Conversation:
    def __init__(
        self, journal: Journal, model: Model, offered: tool_calls.Tools, calls_made: int
    ) -> None:
        self._journal = journal
        self._model = model
        self._tools = tuple(map(tool_calls.spec, offered))
        self._traits = {tool.name: tool.traits() for tool in offered}
        self._call_indexes = itertools.count(calls_made + 1)
        self._bad_calls = 0
        self._system_prompt: str | None = None

    async def ask(self) -> Reply:
        request = await self._request()
        while await self._is_nearly_full(request) and await self._make_room(request):
            request = await self._request()
        self._bad_calls = 0
        while True:
            try:
                reply = await self._call(request)
            except ProviderError as error:
                if not await self._mend(request, error):
                    raise
            else:
                if not await self._ask_for_a_real_call(reply):
                    return reply
            request = await self._request()

    async def _ask_for_a_real_call(self, reply: Reply) -> bool:
        """Returns whether the reply has only a call that was not run, and is to be asked again."""
        if reply.unrun_call is None or reply.calls or reply.cut_off:
            return False
        self._bad_calls += 1
        if reply.unrun_call == "doubtful" and self._bad_calls > 1:
            return False
        if self._bad_calls >= _MOST_BAD_CALLS:
            raise ProviderError(
                "The model keeps writing its tool calls as text that cannot be read.",
                "Choose another model, or turn on the server's tool-call parser for this one.",
            )
        await self._journal.note(_UNRUN[reply.unrun_call])
        return True

    async def _request(self) -> Request:
        journal, images = self._journal, dict[str, bytes]()
        transcript, project_id = await journal.transcript(), journal.lease.project_id
        if self._system_prompt is None:
            is_ours = await journal.db.read(is_built_on_starter, project_id)
            self._system_prompt = SYSTEM_PROMPT if is_ours else IMPORTED_PROMPT
        request = Request(self._system_prompt, self._tools, transcript, images, project_id)
        shown = {image.blob for entry in await self._sent(request) for image in entry.attachments}
        images |= await journal.blobs(shown)
        return request

    async def _sent(self, request: Request) -> list[Entry]:
        return await asyncio.to_thread(self._model.endpoint.conversation, request)

    async def _is_nearly_full(self, request: Request) -> bool:
        if (window := self._model.endpoint.context_tokens) is None:
            return False
        sent = await self._sent(request)
        return await asyncio.to_thread(context.is_nearly_full, request, sent, window)

    async def _call(self, request: Request, purpose: Purpose = "turn") -> Reply:
        def attempt() -> Awaitable[Reply]:
            index = next(self._call_indexes)
            return Call(self._journal, self._model, index, purpose, self._traits).make(request)

        return await with_retries(self._journal, attempt)

    async def _mend(self, request: Request, error: ProviderError) -> bool:
        """Tries to repair a refused request, and returns whether to send it again.

        Each remedy is counted or shortens the request, so none goes on for ever.
        """
        journal, sent = self._journal, await self._sent(request)
        if error.fault in ("text_only", "images", "size") and request.images:
            await self._leave_images_out(request, sent, error)
        elif error.fault in ("overflow", "size"):
            return await self._make_room(request, error)
        elif error.fault == "reasoning" and any(entry.raw for entry in sent):
            await self._mark("reasoning_refused", len(request.transcript))
            await abandon(journal, f"{error.cause}\n\nEarlier reasoning is now left out for it.")
        elif error.fault == "bad_call" and self._bad_calls + 1 < _MOST_BAD_CALLS:
            self._bad_calls += 1
            await abandon(journal, error.cause)
            await journal.note(journal.redactor.text(_about_bad_call(error)))
        else:
            return False
        return True

    async def _leave_images_out(
        self, request: Request, sent: list[Entry], error: ProviderError
    ) -> None:
        """Leaves refused images out.

        If there are only too many, those of earlier turns go first.
        """
        this_turn = max(at for at, entry in enumerate(request.transcript) if entry.type == "prompt")
        prompt = max(at for at, entry in enumerate(sent) if entry.type == "prompt")
        if error.fault != "text_only" and any(entry.attachments for entry in sent[:prompt]):
            await self._mark("images_refused", this_turn)
            await abandon(
                self._journal, f"{error.cause}\n\nEarlier images are now left out for it."
            )
            return
        await self._mark("images_refused", len(request.transcript))
        verdict = "cannot see images" if error.fault == "text_only" else "refused the images"
        reason = f"{self._model.endpoint.model} {verdict}.\n\n{error.cause}"
        await abandon(self._journal, reason, cause="text_only")

    async def _mark(self, kind: MarkType, covers: int) -> None:
        mark = Entry(type=kind, covers=covers, refused_by=self._model.endpoint.origin)
        await self._journal.record(entries=[mark])

    async def _make_room(self, request: Request, error: ProviderError | None = None) -> bool:
        cut = await asyncio.to_thread(context.place_to_cut, request.transcript)
        mark = None if cut else context.cut_results(request.transcript, await self._sent(request))
        if error and (cut or mark):
            await abandon(self._journal, error.cause)
        if cut:
            await self._compact(request, cut)
        elif mark:
            await self._journal.record(entries=[mark])
        return bool(cut or mark)

    async def _compact(self, request: Request, cut: int) -> None:
        """Replaces the older part of the conversation with a summary, for the model alone."""
        earlier = latest_summary(request.transcript) or Entry(type="summary")
        summary = await self._summarise(
            earlier.text, context.digest(request.transcript[earlier.covers : cut])
        )
        turns = sum(entry.type == "prompt" for entry in request.transcript[:cut])
        attached = await finding.every(self._journal)
        told = f"{summary}\n\n{notes.listing(attached)}" if attached else summary
        mark = Entry(type="summary", text=told, covers=cut)
        await self._journal.record(Compacted(summary=summary, turns=turns), entries=[mark])

    async def _summarise(self, summary: str, record: str) -> str:
        """Folds `record` into `summary`, in as many batches as the model's context calls for."""
        batch = self._model.endpoint.context_tokens or 200_000
        while record:
            text = f"<summary>\n{summary}\n</summary>\n\n<record>\n{record[:batch]}\n</record>"
            request = Request(SUMMARY_PROMPT, (), [Entry(type="prompt", text=text)])
            try:
                reply = await self._call(request, "summary")
            except ProviderError as error:
                batch = (min(batch, len(record)) + 1) // 2
                if error.fault not in ("overflow", "size") or batch < _SHORTEST_BATCH:
                    raise
                await abandon(self._journal, error.cause)
                continue
            if reply.cut_off or not reply.text:
                raise ProviderError(
                    "The conversation is too long, and the model wrote no whole summary of it.",
                    "Retry, or choose a model with a larger context.",
                )
            summary, record = reply.text, record[batch:]
        return summary


def _about_bad_call(error: ProviderError) -> str:
    written = error.failed_generation
    quoted = f"{written[:500]} […] {written[-500:]}" if len(written) > 1000 else written
    return "\n".join(
        [
            f"Your last reply was dropped, as its tool call could not be read. {error.cause}",
            *([f"You wrote: {quoted}"] if quoted else []),
            f"{_CALL_AGAIN} If it was long, split the work into smaller files.",
        ]
    )
