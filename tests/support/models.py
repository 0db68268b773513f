"""Calling a model directly, without a turn."""

from dataclasses import dataclass, field

import httpx

from slopweb.providers.endpoint import Endpoint
from slopweb.providers.http import Connection
from slopweb.providers.items import Request, TextDelta, ThinkingDelta
from slopweb.providers.model import Model
from slopweb.providers.presets import PRESETS
from slopweb.trajectory.transcript import Entry

PROMPT = Entry(type="prompt", text="Go")


def endpoint(provider, protocol="responses", preset="custom", model="m", **fields):
    """A preset's rules, at the scripted provider's address."""
    return Endpoint(PRESETS[preset], provider.url, model, "key", protocol, **fields)


@dataclass
class Asker:
    endpoint: Endpoint
    silence: float = 30
    transport: httpx.AsyncBaseTransport | None = None
    transcript: list = field(default_factory=lambda: [PROMPT])
    heard: list = field(default_factory=list)
    images: dict = field(default_factory=dict)

    async def ask(self):
        """The reply joins the transcript, and so is replayed the next time."""

        async def listen(delta):
            self.heard.append(delta)

        request = Request("Build.", (), list(self.transcript), self.images, "project")
        async with httpx.AsyncClient(transport=self.transport, verify=False) as client:
            reply = await Model(self.endpoint, Connection(client, self.silence)).call(
                request, listen
            )
        self.transcript += reply.entries(self.endpoint.origin_of_reply(request), 1)
        self.transcript += [Entry(type="tool_result", text="Ok", call_id=c.id) for c in reply.calls]
        self.transcript += [] if reply.calls else [PROMPT]
        return reply

    @property
    def live_thought(self):
        return "".join(delta.text for delta in self.heard if isinstance(delta, ThinkingDelta))

    @property
    def live_text(self):
        return "".join(delta.text for delta in self.heard if isinstance(delta, TextDelta))


def chunks(*deltas, finish="stop"):
    """A Chat Completions stream."""
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    return [*events, {"choices": [{"delta": {}, "finish_reason": finish}]}, "[DONE]"]


def fragment(arguments="", name=None, **fields):
    function = {"arguments": arguments, **({} if name is None else {"name": name})}
    return {"tool_calls": [{"function": function, **fields}]}
