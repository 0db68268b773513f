"""Ties each of Reflex's sockets to the credential that opened it, for as long as that is valid."""

import asyncio
import logging
from collections.abc import Iterable
from urllib.parse import parse_qsl, urlencode

from sqlmodel import Session
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from slopweb.store.engine.database import Database, StorageError
from slopweb.store.people.tokens import hashed
from slopweb.web.credentials import Credential

PATROL = 0.5
"""Seconds between checks for credentials that were revoked, in any process, or have expired."""

logger = logging.getLogger(__name__)


class Sockets:
    def __init__(self, app: ASGIApp, db: Database) -> None:
        self._app = app
        self._db = db
        self._open: dict[asyncio.Event, Credential] = {}
        self._patrol: asyncio.Task[None] | None = None

    async def serve(self, shown: Credential, scope: Scope, receive: Receive, send: Send) -> None:
        lapsed = asyncio.Event()

        async def send_while_good(message: Message) -> None:
            if not lapsed.is_set():
                await send(message)

        async def close_on_lapse() -> None:
            await lapsed.wait()
            await send({"type": "websocket.close"})

        self._open[lapsed] = shown
        if self._patrol is None or self._patrol.done():
            self._patrol = asyncio.create_task(self._keep_watch())
        closer = asyncio.create_task(close_on_lapse())
        try:
            await self._app(_bound(scope, shown), receive, send_while_good)
        finally:
            del self._open[lapsed]
            closer.cancel()
            await asyncio.gather(closer, return_exceptions=True)

    async def _keep_watch(self) -> None:
        while self._open:
            await asyncio.sleep(PATROL)
            try:
                void = await self._db.read(_void, set(self._open.values()))
            except StorageError:
                continue  # The studio logs that.
            except Exception:
                logger.exception("Could not check who may stay connected.")
                continue
            for lapsed, shown in self._open.items():
                if shown in void:
                    lapsed.set()


def _void(session: Session, credentials: Iterable[Credential]) -> set[Credential]:
    return {shown for shown in credentials if shown.holder(session) is None}


def _bound(scope: Scope, shown: Credential) -> Scope:
    """Returns the socket's scope, with the credential in place of the cookies.

    Reflex finds a tab's state by a token that the tab chooses, and sends it all back on connecting.
    With the credential mixed into that token, whoever uses the tab next starts with nothing.
    """
    query = [
        (name, hashed(f"{shown}:{value}")[:32] if name == "token" else value)
        for name, value in parse_qsl(scope["query_string"].decode("latin-1"))
    ]
    headers = [header for header in scope["headers"] if header[0] != b"cookie"]
    headers.append((b"cookie", str(shown).encode()))
    return {**scope, "headers": headers, "query_string": urlencode(query).encode()}
