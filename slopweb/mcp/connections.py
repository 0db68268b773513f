"""Keeps a session open for each project and server, as a server can remember earlier calls."""

import asyncio
import importlib
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from slopweb.mcp.values import ListedTool, McpError, Result, Target
from slopweb.processes import Supervisor
from slopweb.store.engine import sealing, vault
from slopweb.store.engine.database import Database
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import McpServer, new_id

if TYPE_CHECKING:
    from slopweb.mcp.session import Session

IDLE_SECONDS = 600.0
MOST_IDLE = 16

_Key = tuple[str, str, Target]


class McpConnections:
    def __init__(self, db: Database, supervisor: Supervisor, allowed: Collection[str]) -> None:
        self._db = db
        self._supervisor = supervisor
        self._allowed = allowed
        self._idle: dict[_Key, tuple[Session, asyncio.TimerHandle]] = {}
        self._closing: set[asyncio.Task[None]] = set()

    async def seal(self, server_id: str, target: Target) -> bytes:
        return sealing.seal(target.model_dump_json().encode(), await self._key(), server_id)

    async def target_of(self, server: McpServer) -> Target:
        if content := sealing.unseal(server.sealed, await self._key(), server.id):
            return Target.model_validate_json(content)
        raise McpError("Its saved address cannot be decrypted. Enter it again in Settings.")

    async def list_tools(self, account_id: str, target: Target) -> list[ListedTool]:
        session = await self._open(account_id, target)
        try:
            return await session.tools()
        finally:
            await session.close()

    async def call(
        self, project_id: str, server: McpServer, tool: str, arguments: dict[str, Any]
    ) -> Result:
        target = await self.target_of(server)
        key = (project_id, server.id, target)
        if session := self._take(key):
            from slopweb.mcp.session import SessionLostError

            try:
                return await self._call(key, session, tool, arguments)
            except SessionLostError:
                self._close_idle(key)
        return await self._call(key, await self._open(server.account_id, target), tool, arguments)

    def forget(self, server_id: str) -> None:
        for key in [key for key in self._idle if key[1] == server_id]:
            self._close_idle(key)

    async def close(self) -> None:
        for key in list(self._idle):
            self._close_idle(key)
        await asyncio.gather(*self._closing)

    async def _call(
        self, key: _Key, session: "Session", tool: str, arguments: dict[str, Any]
    ) -> Result:
        try:
            return await session.call(tool, arguments)
        finally:
            self._close_idle(key)
            later = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._close_idle, key)
            self._idle[key] = session, later
            if len(self._idle) > MOST_IDLE:
                self._close_idle(next(iter(self._idle)))

    async def _open(self, account_id: str, target: Target) -> "Session":
        # The SDK takes over a second to import, and most servers never need it.
        await asyncio.to_thread(importlib.import_module, "slopweb.mcp.session")
        from slopweb.mcp.session import Session

        allowed = None if account_id == OWNER else self._allowed
        return Session(target, allowed, self._supervisor, f"MCP server {new_id()}")

    def _take(self, key: _Key) -> "Session | None":
        if (idle := self._idle.pop(key, None)) is None:
            return None
        session, closing = idle
        closing.cancel()
        return None if session.has_ended else session

    def _close_idle(self, key: _Key) -> None:
        if session := self._take(key):
            self._closing.add(task := asyncio.create_task(session.close()))
            task.add_done_callback(self._closing.discard)

    async def _key(self) -> bytes:
        return await asyncio.to_thread(vault.key, self._db.vault, vault.SECRETS_KEY)
