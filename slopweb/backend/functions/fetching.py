"""Answers a function's requests: to its own app, to our mail and AI, and to the outside."""

import re
from collections.abc import Awaitable, Callable, Container, Mapping
from contextlib import aclosing
from dataclasses import dataclass

import httpx

from slopweb.backend import limits
from slopweb.backend.calls import Answer, Call, Chunks, CutOffError
from slopweb.backend.functions.tokens import is_same
from slopweb.backend.names import AppDatabase, Keys
from slopweb.errors import SlopwebError

Service = Callable[[AppDatabase, bytes], Awaitable[Answer]]
"""Answers the JSON of a POST."""

_OURS = "http://slopweb.invalid"
_SERVICES = {
    "mail": re.compile(rf"{_OURS}/mail(/emails)?/?|https://api\.resend\.com/emails/?"),
    "ai": re.compile(rf"({_OURS}/ai|https://ai\.gateway\.lovable\.dev)/v1/+chat/completions"),
}
_OF_ONE_HOP = {"host", "connection", "content-length", "transfer-encoding"}
_MOST_REDIRECTS = 10
_MOST_VALUES = 50_000
"""Parsed, each value of a JSON text takes a hundred times its bytes."""


def environment(origin: str, keys: Keys, secrets: Mapping[str, str]) -> dict[str, str]:
    """An app with no key for Resend or Lovable's gateway gets ours under that name."""
    stand_ins = {"RESEND_API_KEY": keys.service("mail"), "LOVABLE_API_KEY": keys.service("ai")}
    return {
        **stand_ins,
        **secrets,
        "SUPABASE_URL": origin,
        "SUPABASE_ANON_KEY": keys.publishable,
        "SUPABASE_PUBLISHABLE_KEY": keys.publishable,
        "SUPABASE_SERVICE_ROLE_KEY": keys.secret,
        "AI_BASE_URL": f"{_OURS}/ai/v1",
        "AI_API_KEY": keys.service("ai"),
        "AI_MODEL": "default",
        "MAIL_URL": f"{_OURS}/mail",
        "MAIL_API_KEY": keys.service("mail"),
    }


@dataclass(frozen=True)
class Fetcher:
    keys: Keys
    origin: str
    own: Callable[[Call], Awaitable[Answer]]
    services: Mapping[str, Service]
    outside: httpx.AsyncClient
    reaches: Container[str]
    """The names of the services that may be used, and "outside"."""

    async def __call__(self, call: Call) -> Answer:
        if call.url.startswith(f"{self.origin}/"):
            return await self.own(call)
        key = call.headers.get("authorization", "").partition(" ")[2]
        for name, service in self.services.items():
            if _SERVICES[name].fullmatch(call.url) and is_same(key, self.keys.service(name)):
                self._require(name)
                if sum(map(call.body.count, (b",", b"[", b"{"))) > _MOST_VALUES:
                    return Answer.refusal(413, "The request has too many parts.")
                return await service(self.keys.database, call.body)
        if call.url.startswith(f"{_OURS}/"):
            return Answer.refusal(
                401,
                "POST to MAIL_URL or to AI_BASE_URL/chat/completions, with its key as a bearer.",
            )
        self._require("outside")
        return await fetch_outside(self.outside, call)

    def _require(self, reach: str) -> None:
        if reach not in self.reaches:
            raise SlopwebError(
                "A check, use_app and a schedule in the preview do not reach that address."
            )


async def fetch_outside(client: httpx.AsyncClient, call: Call) -> Answer:
    async def chunks() -> Chunks:
        length = 0
        async with aclosing(response):
            async for chunk in response.aiter_raw():
                if (length := length + len(chunk)) > limits.UPLOAD_BYTES:
                    raise CutOffError(f"A reply can have {limits.UPLOAD_BYTES // 10**6} MB.")
                yield chunk

    # Nothing is unpacked here, where a few kilobytes could become gigabytes.
    headers = {"user-agent": "Deno", **call.headers, "accept-encoding": "identity"}
    sent = [(n, v.encode("latin-1", "replace")) for n, v in headers.items() if n not in _OF_ONE_HOP]
    request = client.build_request(call.method, call.url, content=call.body or None)
    request.headers.update(httpx.Headers([(name.encode(), value) for name, value in sent]))
    response = await client.send(request, stream=True)
    for _ in range(_MOST_REDIRECTS if call.follows_redirects else 0):
        if response.next_request:
            await response.aclose()
            response = await client.send(response.next_request, stream=True)
    got = [(n.decode().lower(), v.decode("latin-1")) for n, v in response.headers.raw]
    return Answer(response.status_code, [one for one in got if one[0] not in _OF_ONE_HOP], chunks())
