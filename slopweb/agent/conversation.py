"""Gets the model's next reply, and mends whatever in the conversation keeps it from one."""

import asyncio
import itertools
from importlib.resources import files

from slopweb.agent import context, tools
from slopweb.agent.call import Call
from slopweb.agent.journal import Journal
from slopweb.agent.patience import abandon, patiently
from slopweb.providers.failures import ProviderError
from slopweb.providers.items import Reply, Request
from slopweb.providers.model import Model
from slopweb.trajectory.events import Compacted, Purpose
from slopweb.trajectory.replay import latest_summary
from slopweb.trajectory.transcript import Entry

SYSTEM_PROMPT = files("slopweb.agent").joinpath("system_prompt.md").read_text(encoding="utf-8")
SUMMARY_PROMPT = files("slopweb.agent").joinpath("summary_prompt.md").read_text(encoding="utf-8")

_SHORTEST_BATCH = 2000


class Conversation:
    def __init__(
        self, journal: Journal, model: Model, offered: tools.Tools, calls_made: int
    ) -> None:
        self._journal = journal
        self._model = model
        self._tools = tuple(map(tools.spec, offered))
        self._call_indexes = itertools.count(calls_made + 1)

    async def ask(self) -> Reply:
        request, window = await self._request(), self._model.endpoint.context_tokens
        if window and await asyncio.to_thread(context.is_nearly_full, request, window):
            await self._compact(request)
            request = await self._request()
        while True:
            try:
                return await self._call(request)
            except ProviderError as error:
                if not await self._mend(request, error):
                    raise
            request = await self._request()

    async def _request(self) -> Request:
        journal = self._journal
        transcript = await journal.transcript()
        images = await journal.blobs({a.blob for entry in transcript for a in entry.attachments})
        return Request(SYSTEM_PROMPT, self._tools, transcript, images, journal.lease.project_id)

    async def _call(self, request: Request, purpose: Purpose = "turn") -> Reply:
        journal, model = self._journal, self._model
        return await patiently(
            journal, lambda: Call(journal, model, next(self._call_indexes), purpose).make(request)
        )

    async def _mend(self, request: Request, error: ProviderError) -> bool:
        """Each remedy takes something out of the request, so none can be tried for ever."""
        journal, endpoint = self._journal, self._model.endpoint
        sent = endpoint.conversation(request)
        if error.fault == "overflow" and context.place_to_cut(request.transcript):
            await abandon(journal, error.cause)
            await self._compact(request)
        elif error.fault == "reasoning" and any(entry.raw for entry in sent):
            mark = Entry(type="reasoning_refused", refused_by=endpoint.origin)
            await journal.record(entries=[mark])
            await abandon(journal, f"{error.cause}\n\nEarlier reasoning is now left out for it.")
        elif error.fault == "images" and any(entry.attachments for entry in sent):
            await journal.record(entries=[Entry(type="images_refused", refused_by=endpoint.origin)])
            reason = f"{endpoint.model} cannot see images.\n\n{error.cause}"
            await abandon(journal, reason, cause="text_only")
        else:
            return False
        return True

    async def _compact(self, request: Request) -> None:
        """Replace the older part of the conversation with a summary, for the model alone."""
        if not (cut := context.place_to_cut(request.transcript)):
            return
        earlier = latest_summary(request.transcript) or Entry(type="summary")
        summary = await self._summarise(
            earlier.text, context.digest(request.transcript[earlier.covers : cut])
        )
        turns = sum(entry.type == "prompt" for entry in request.transcript[:cut])
        mark = Entry(type="summary", text=summary, covers=cut)
        await self._journal.record(Compacted(summary=summary, turns=turns), entries=[mark])

    async def _summarise(self, summary: str, record: str) -> str:
        """Fold `record` into `summary`, in as many batches as the model's context calls for."""
        batch = self._model.endpoint.context_tokens or 200_000
        while record:
            text = f"<summary>\n{summary}\n</summary>\n\n<record>\n{record[:batch]}\n</record>"
            request = Request(SUMMARY_PROMPT, (), [Entry(type="prompt", text=text)])
            try:
                reply = await self._call(request, "summary")
            except ProviderError as error:
                batch = min(batch, len(record)) // 2
                if error.fault != "overflow" or batch < _SHORTEST_BATCH:
                    raise
                await abandon(self._journal, error.cause)
                continue
            if not reply.text:
                raise ProviderError(
                    "The conversation is too long for the model, which wrote no summary of it.",
                    "Retry, or choose a model with a larger context.",
                )
            summary, record = reply.text, record[batch:]
        return summary
