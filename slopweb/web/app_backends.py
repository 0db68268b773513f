"""Serves an app's backend on the app's own origin: its requests, and its realtime sockets."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from typing import cast

from cachetools import TTLCache
from sqlmodel import Session
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from slopweb.backend import visits
from slopweb.backend.backends import Backends
from slopweb.backend.calls import Call, Chunks, CutOffError
from slopweb.backend.functions.calling import Caller
from slopweb.backend.names import AppDatabase
from slopweb.backend.visits import Socket, Visit
from slopweb.errors import SlopwebError
from slopweb.store.engine.database import Database
from slopweb.supabase_layout import has_backend
from slopweb.web import previews
from slopweb.web.app_oauth import AppOAuth, is_oauth
from slopweb.web.auth_routes import source_of
from slopweb.web.bodies import read_body
from slopweb.web.origins import target_of
from slopweb.web.sockets import PATROL

Check = Callable[[], Awaitable[object]]


class _Streamed(StreamingResponse):
    """Tells a function when its visitor has left, and a visitor when its function has failed."""

    async def stream_response(self, send: Send) -> None:
        # A reply that is left unfinished has its connection closed.
        with suppress(CutOffError):
            async with aclosing(cast(Chunks, self.body_iterator)):
                await super().stream_response(send)


class AppBackends:
    def __init__(self, db: Database, backends: Backends) -> None:
        self._db = db
        self._backends = backends
        self._oauth = AppOAuth(backends)
        # A revoked link stops working within this time.
        self._recent = TTLCache[str, AppDatabase](10_000, PATROL)

    async def of_preview(self, label: str, origin: str) -> Visit | None:
        """Returns the backend of the preview at a host, if it has one. It starts nothing."""
        database = self._recent.get(label)
        if database is None and (database := await self._db.read(_database_at, label)):
            self._recent[label] = database
        return await self._backends.visit(database, origin) if database else None

    async def serve(
        self, visit: Visit, is_let_in: Check, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """Answers a request. A socket stays open for as long as its visitor `is_let_in`."""
        target = target_of(scope)
        if scope["type"] == "websocket":
            with suppress(WebSocketDisconnect):
                await self._relay(visit, is_let_in, WebSocket(scope, receive, send), target)
        else:
            with suppress(ClientDisconnect):
                response = await self._respond(visit, Request(scope, receive), target)
                await response(scope, receive, send)

    async def _respond(self, visit: Visit, request: Request, target: str) -> Response:
        body = await read_body(request, visits.most_body_bytes())
        try:
            await self._catch_up(visit.database)
            if is_oauth(request):
                return await self._oauth.respond(visit, request)
            call = Call(request.method, target, request.headers, body, source_of(request))
            answer = await self._backends.functions.respond(Caller(visit), call)
        except SlopwebError:
            # The cause can quote a migration, and is for the Data pane.
            message = "The app's backend is not available. Try again in a moment."
            return JSONResponse({"code": "unavailable", "message": message}, 503)
        if isinstance(answer.body, bytes):
            return Response(answer.body, answer.status, dict(answer.headers))
        return _Streamed(answer.body, answer.status, dict(answer.headers))

    async def _relay(self, visit: Visit, is_let_in: Check, client: WebSocket, target: str) -> None:
        async def outward(socket: Socket) -> None:
            async for message in socket:
                kind = "text" if isinstance(message, str) else "bytes"
                await client.send({"type": "websocket.send", kind: message})

        async def inward(socket: Socket) -> None:
            while (event := await client.receive())["type"] == "websocket.receive":
                socket.say(event.get("text") or event.get("bytes") or "")

        async def lapse() -> None:
            while await is_let_in():  # noqa: ASYNC110 (any process can revoke)
                await asyncio.sleep(2 * PATROL)

        with suppress(SlopwebError):
            await self._catch_up(visit.database)
            async with visit.socket(target) as socket:
                if socket:
                    await client.accept()
                    tasks = list(
                        map(asyncio.create_task, (outward(socket), inward(socket), lapse()))
                    )
                    try:
                        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                    finally:
                        for task in tasks:
                            task.cancel()
                        await asyncio.gather(*tasks, return_exceptions=True)
        with suppress(RuntimeError):  # The client was first.
            await client.close()

    async def _catch_up(self, database: AppDatabase) -> None:
        if database.side == "preview":
            await self._backends.catch_up(database.project_id)


def _database_at(session: Session, label: str) -> AppDatabase | None:
    shown = previews.shown_at(session, label)
    return AppDatabase(shown.project_id, "preview") if shown and has_backend(shown.files) else None
