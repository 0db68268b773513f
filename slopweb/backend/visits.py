"""An app's backend as one origin sees it. The gate and the checks both serve it through this."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import quote

from slopweb import byte_ranges
from slopweb.backend import limits
from slopweb.backend.names import AppDatabase
from slopweb.backend.sidecar import Relay, Reply, Sidecar
from slopweb.supabase_layout import KEY_PLACEHOLDER, URL_PLACEHOLDER

SOCKET_PATH = "/realtime/v1/websocket"
STORED_ORIGIN = "http://preview.invalid"
"""Stands for a preview's origin in its database.

Each member's and each link's origin is a credential. An app that saves a file's URL in a row would
otherwise hand it to everyone who reads that row.
"""

_STORED = re.compile(rf'((?<!\\)"|^)?{re.escape(STORED_ORIGIN)}(?=[/"#?]|$)'.encode())
_PATH = re.compile(r"/(rest|auth|storage|realtime|functions)/v1(/|$)")
_NOT_PASSED_ON = {"host", "connection", "cookie", "referer", "content-length", "transfer-encoding"}
_NOT_PASSED_BACK = {"set-cookie", "content-length", "content-encoding", "transfer-encoding"}
_TOO_LARGE = '{{"code": "too_large", "message": "A request or a file can have at most {} MB."}}'
_ENVELOPE = 10_000
"""What a form adds to the file in it."""


def is_backend_path(path: str) -> bool:
    return bool(_PATH.match(path))


def most_body_bytes() -> int:
    return limits.UPLOAD_BYTES + _ENVELOPE


@dataclass(frozen=True)
class Visit:
    sidecar: Sidecar
    database: AppDatabase
    origin: str
    publishable_key: str

    def with_values(self, content: bytes) -> bytes:
        """Returns a built file with the backend's URL and key in place of their placeholders."""
        with_url = content.replace(URL_PLACEHOLDER.encode(), self.origin.encode())
        return with_url.replace(KEY_PLACEHOLDER.encode(), self.publishable_key.encode())

    async def request(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes, source: str
    ) -> Reply:
        """Answers a request. `target` is its path and query as sent, and headers are lowercase."""
        if len(body) > most_body_bytes():
            refusal = _TOO_LARGE.format(limits.UPLOAD_BYTES // 10**6).encode()
            return Reply(413, [("content-type", "application/json")], refusal)
        is_file = target.startswith("/storage/")
        passed = [one for one in headers.items() if one[0] not in _NOT_PASSED_ON]
        url = self._inward(self.origin + target)
        request = {"method": method, "url": url, "headers": passed, "source": source}
        if not is_file:
            body = body.replace(self.origin.encode(), self.stored_origin.encode())
        reply = await self.sidecar.fetch(self.database, request, body)

        back = {
            n: self.outward(v.encode()).decode()
            for n, v in reply.headers
            if n not in _NOT_PASSED_BACK
        }
        back["x-content-type-options"] = "nosniff"
        # A page that a visitor has uploaded must not run on the app's origin, where sessions are.
        if back.get("content-type") != "application/pdf":
            back["content-security-policy"] = "sandbox"
        if is_file:
            return _part(Reply(reply.status, [*back.items()], reply.body), headers.get("range", ""))
        return Reply(reply.status, [*back.items()], self.outward(reply.body))

    @asynccontextmanager
    async def socket(self, target: str) -> AsyncIterator["Socket | None"]:
        """Opens a realtime connection, or yields None if it is refused."""
        relay = await self.sidecar.connect(self.database, self.stored_origin + target)
        try:
            yield Socket(self, relay) if relay else None
        finally:
            if relay:
                self.sidecar.disconnect(relay)

    @property
    def stored_origin(self) -> str:
        return STORED_ORIGIN if self.database.side == "preview" else self.origin

    def _inward(self, url: str) -> str:
        plain = url.replace(self.origin, self.stored_origin)
        return plain.replace(quote(self.origin, safe=""), quote(self.stored_origin, safe=""))

    def outward(self, content: bytes) -> bytes:
        """Gives the reader's origin to each stored URL that is a whole value, as in JSON.

        One within a text becomes a path, as that text could be another site's URL.
        """
        if self.database.side == "published":
            return content
        origin = self.origin.encode()
        return _STORED.sub(lambda at: b"" if at[1] is None else at[1] + origin, content)


@dataclass(frozen=True)
class Socket:
    visit: Visit
    relay: Relay

    def say(self, message: str | bytes) -> None:
        """Passes on a message of the client's. One that is too long closes the connection."""
        origin, stored = self.visit.origin, self.visit.stored_origin
        if len(message) > limits.MESSAGE_BYTES:
            self.relay.deliver(None)
        elif isinstance(message, str):
            self.relay.say(message.replace(origin, stored))
        else:
            self.relay.say(message.replace(origin.encode(), stored.encode()))

    async def __aiter__(self) -> AsyncIterator[str | bytes]:
        async for message in self.relay:
            is_text = isinstance(message, str)
            yield self.visit.outward(str(message).encode()).decode() if is_text else message


def _part(reply: Reply, wanted: str) -> Reply:
    """Returns the range of a file that was asked for, as media players need."""
    part = byte_ranges.wanted(wanted, size := len(reply.body))
    if part is None or reply.status != 200:
        return reply
    headers = [*reply.headers, ("content-range", byte_ranges.content_range(part, size))]
    return Reply(byte_ranges.status_of(part), headers, reply.body[part.start : part.stop])
