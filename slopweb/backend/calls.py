"""Requests to an app's backend and from its functions, and their replies, which can stream."""

import json
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass

from slopweb.backend.sidecar import Reply

Chunks = AsyncGenerator[bytes, None]


class CutOffError(Exception):
    """A reply has broken off after it began."""


@dataclass(frozen=True)
class Call:
    method: str
    url: str
    headers: Mapping[str, str]
    """Their names are in lowercase."""
    body: bytes = b""
    source: str = ""
    follows_redirects: bool = True


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Sequence[tuple[str, str]]
    body: bytes | Chunks
    """All of it, or else a stream that must be read or closed."""

    @classmethod
    def json(cls, document: object, status: int = 200) -> "Answer":
        return cls(status, [("content-type", "application/json")], json.dumps(document).encode())

    @classmethod
    def refusal(cls, status: int, message: str) -> "Answer":
        """Makes an error in the form that the clients of Supabase, Resend and OpenAI each read."""
        document = {"statusCode": status, "message": message, "error": {"message": message}}
        return cls.json(document, status)

    async def whole(self) -> Reply:
        """Reads a stream for as far as it goes."""
        if isinstance(self.body, bytes):
            return Reply(self.status, self.headers, self.body)
        content = bytearray()
        with suppress(CutOffError):
            async with aclosing(self.body) as chunks:
                async for chunk in chunks:
                    content += chunk
        return Reply(self.status, self.headers, bytes(content))
