"""One open session with an MCP server, through the official SDK."""

import asyncio
import base64
import json
import logging
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import Any, TypeVar

import httpx
from mcp import Client, types
from mcp.shared.exceptions import MCPError, SessionNotFoundError

from slopweb.mcp import transports
from slopweb.mcp.values import ListedTool, McpError, Result, Target
from slopweb.processes import Supervisor

SECONDS = 120.0
"""How long one request may take, with connecting. A command may first have to download itself."""
MOST_TOOLS = 500
LONGEST_DESCRIPTION = 4000

T = TypeVar("T")

# The SDK logs addresses and what a server sent, keys included. Its failures reach us as errors.
# Its session's logger is named "client".
for _name in ("mcp", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class SessionLostError(McpError):
    """The server no longer knows the session, so it has not acted on the request."""


class Session:
    """Connects when it is made. One task holds the connection, as the SDK requires."""

    def __init__(
        self, target: Target, allowed: Collection[str] | None, supervisor: Supervisor, name: str
    ) -> None:
        self._mask = target.mask()
        self._allowance = transports.Allowance()
        transport = (
            transports.over_http(target, allowed, self._allowance)
            if target.url
            else transports.over_stdio(target, supervisor, name, self._allowance)
        )
        self._client = Client(transport, cache=None, validate_tool_results=False)
        self._is_open = asyncio.Event()
        self._holder = asyncio.create_task(self._hold())

    @property
    def has_ended(self) -> bool:
        return self._holder.done()

    async def close(self) -> None:
        self._holder.cancel()
        await asyncio.wait([self._holder])

    async def tools(self) -> list[ListedTool]:
        async def every_page() -> list[ListedTool]:
            page = await self._client.list_tools()
            tools = list(page.tools)
            while page.next_cursor and len(tools) <= MOST_TOOLS:
                page = await self._client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            if len(tools) > MOST_TOOLS:
                raise McpError(f"It has more than {MOST_TOOLS} tools.")
            return list({tool.name: self._listed(tool) for tool in tools}.values())

        return await self._request(every_page)

    async def call(self, tool: str, arguments: dict[str, Any]) -> Result:
        async def call() -> Result:
            result = await self._client.call_tool(tool, arguments)
            text = "\n".join(map(_text, result.content))
            if not text and result.structured_content is not None:
                text = json.dumps(result.structured_content, ensure_ascii=False)
            images = (one.data for one in result.content if isinstance(one, types.ImageContent))
            return Result(
                self._mask(text), not result.is_error, list(map(base64.b64decode, images))
            )

        return await self._request(call)

    async def _hold(self) -> McpError:
        """Keeps the connection open, and returns why it broke."""
        try:
            async with self._client:
                self._is_open.set()
                await asyncio.Future()
        except Exception as error:
            return self._explained(error)
        return McpError("It closed the connection.")

    async def _request(self, request: Callable[[], Awaitable[T]]) -> T:
        async def once_open() -> T:
            await self._is_open.wait()
            return await request()

        self._allowance.renew()
        work = asyncio.create_task(once_open())
        try:
            await asyncio.wait([work, self._holder], timeout=SECONDS, return_when="FIRST_COMPLETED")
            if work.done() and not (error := work.exception()):
                return work.result()
            if work.done() and error and not _is_disconnection(error):
                raise self._explained(error)
            if not (work.done() or self.has_ended):
                await self.close()
                raise McpError(f"It did not answer within {SECONDS:g} seconds.")
            await asyncio.wait([self._holder], timeout=5)
            await self.close()
            was_closed = self._holder.cancelled()
            raise McpError("It closed the connection.") if was_closed else self._holder.result()
        finally:
            work.cancel()
            with suppress(Exception, asyncio.CancelledError):
                work.exception()

    def _explained(self, error: BaseException) -> McpError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        match error:
            case McpError():
                cause = str(error)
            case SessionNotFoundError():
                return SessionLostError("It has forgotten the session.")
            case MCPError():
                cause = f"It answered: {error.message}"
            case OSError():
                cause = f"Its program cannot be started: {error.strerror}."
            case httpx.HTTPError():
                cause = f"It cannot be reached: {str(error) or type(error).__name__}"
            case _:
                cause = f"Its answer could not be read ({type(error).__name__})."
        return McpError(self._mask(cause)[:1000])

    def _listed(self, tool: types.Tool) -> ListedTool:
        return ListedTool(
            name=tool.name,
            description=self._mask(tool.description or tool.title or "")[:LONGEST_DESCRIPTION],
            parameters=self._masked(tool.input_schema),
            is_read_only=bool(tool.annotations and tool.annotations.read_only_hint),
        )

    def _masked(self, value: Any) -> Any:
        """Masks a schema's texts. An argument's default can be the server's key."""
        match value:
            case str():
                return self._mask(value)
            case list():
                return list(map(self._masked, value))
            case dict():
                return {name: self._masked(inner) for name, inner in value.items()}
            case _:
                return value


def _is_disconnection(error: BaseException) -> bool:
    """Returns whether a request failed only as its connection did, which knows the cause."""
    return isinstance(error, MCPError) and error.code == types.CONNECTION_CLOSED


def _text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
        case types.ImageContent():
            return "[A picture.]"
        case _:
            return f"[Content of the type {block.type}, which cannot be shown.]"
