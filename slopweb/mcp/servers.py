"""Adds and removes people's MCP servers, and chooses their tools for a project.

Anyone with an account can add a URL. A command runs on the host, so only the server's owner can.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.mcp.connections import McpConnections
from slopweb.mcp.values import McpError, Target
from slopweb.store.engine.database import Database
from slopweb.store.people import access, accounts, mcp_servers
from slopweb.store.people.access import NotAllowedError, Reader, Role
from slopweb.store.tables import McpServer, new_id

MOST_SERVERS = 30
MOST_CHOSEN = 64
"""With slopweb's own tools, this stays under the 128 that OpenAI takes."""
LONGEST_LISTING = 2_000_000

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]{0,23}")


class ServerForm(BaseModel, hide_input_in_errors=True):
    """A server as it is typed. With the `id` of a saved one, an empty `address` keeps the old."""

    id: str = ""
    name: str
    address: str = ""
    """A URL, or a command line."""
    token: str = ""
    settings: str = ""
    is_shared: bool = False


@dataclass(frozen=True)
class ToolView:
    name: str
    description: str
    is_read_only: bool
    is_chosen: bool


@dataclass(frozen=True)
class ServerView:
    id: str
    name: str
    shown: str
    is_own: bool
    is_shared: bool
    tools: list[ToolView]


@dataclass(frozen=True)
class McpServers:
    db: Database
    connections: McpConnections

    async def available(self, account_id: str) -> list[ServerView]:
        servers = await self.db.read(mcp_servers.available_to, account_id)
        return [_view(server, account_id, ()) for server in servers]

    async def save(self, account_id: str, form: ServerForm) -> ServerView:
        """Connects to a server, and saves it with its tools. Saving it again lists them anew."""

        def save(session: Session) -> ServerView:
            accounts.get(session, account_id)
            _require_room(session, account_id, server)
            return _view(session.merge(server), account_id, ())

        if not _NAME.fullmatch(name := form.name.strip()):
            raise SlopwebError("A name is like my-docs: up to 24 letters, digits and hyphens.")
        if form.is_shared:
            accounts.require_owner(account_id)
        old = await self.db.read(mcp_servers.owned, account_id, form.id) if form.id else None
        target, server_id = await self._target(account_id, form, old), form.id or new_id()
        server = McpServer(
            id=server_id,
            account_id=account_id,
            name=name,
            is_shared=form.is_shared,
            shown=target.shown,
            sealed=await self.connections.seal(server_id, target),
            tools=[],
        )
        await self.db.read(_require_room, account_id, server)
        # Taking a server away from the team must work while it is down.
        only_unshares = old is not None and old.is_shared > form.is_shared and not form.address
        server.tools = old.tools if old and only_unshares else await self._list(server, target)
        saved = await self.db.write(save)
        self.connections.forget(server_id)
        return saved

    async def remove(self, account_id: str, server_id: str) -> None:
        def remove(session: Session) -> None:
            mcp_servers.remove(session, mcp_servers.owned(session, account_id, server_id))

        await self.db.write(remove)
        self.connections.forget(server_id)

    async def of_project(self, reader: Reader, project_id: str) -> list[ServerView]:
        """Returns what an editor can choose from, and what others have chosen for the project."""
        return await self.db.read(_of_project, reader, project_id)

    async def choose(
        self, account_id: str, project_id: str, server_id: str, tools: Sequence[str]
    ) -> None:
        """Sets a project's tools of one server. Of someone else's, an editor can only take away."""

        def choose(session: Session) -> None:
            servers = {one.id: one for one in _of_project(session, account_id, project_id)}
            if (server := servers.pop(server_id, None)) is None:
                raise SlopwebError("There is no such MCP server.")
            if unknown := wanted - {tool.name for tool in server.tools}:
                raise SlopwebError(f"{server.name} offers you no tool {min(unknown)[:80]!r}.")
            others = sum(tool.is_chosen for one in servers.values() for tool in one.tools)
            if others + len(wanted) > MOST_CHOSEN:
                raise SlopwebError(f"A project can have {MOST_CHOSEN} MCP tools. Choose fewer.")
            mcp_servers.choose(session, project_id, server_id, sorted(wanted))

        wanted = set(tools)
        await self.db.write(choose)  # It must take turns with the server's removal too.

    async def _target(self, account_id: str, form: ServerForm, old: McpServer | None) -> Target:
        """Keys are kept only with the address that they were typed for."""
        address, token = form.address.strip(), form.token.strip()
        if old and not address:
            if token or form.settings.strip():
                raise SlopwebError("To change a key, give the URL or the command again too.")
            return await self.connections.target_of(old)
        target = Target.typed(address, form.settings, token)
        if target.command and account_id != accounts.OWNER:
            raise NotAllowedError("Only the server's owner can add a command. Give a URL.")
        return target

    async def _list(self, server: McpServer, target: Target) -> list[dict[str, Any]]:
        try:
            listed = await self.connections.list_tools(server.account_id, target)
        except McpError as error:
            raise McpError(f"Could not list the tools of {server.name}. {error}") from None
        tools = [tool.model_dump() for tool in listed]
        if len(json.dumps(tools)) > LONGEST_LISTING:
            raise McpError(f"The tools of {server.name} take more than 2 MB to describe.")
        return tools


def _require_room(session: Session, account_id: str, server: McpServer) -> None:
    available = mcp_servers.available_to(session, account_id)
    others = [one for one in available if one.account_id == account_id and one.id != server.id]
    if any(one.name == server.name for one in others):
        raise SlopwebError(f"You already have a server named {server.name}.")
    if len(others) >= MOST_SERVERS:
        raise SlopwebError(f"You can have {MOST_SERVERS} MCP servers. Remove one first.")


def _of_project(session: Session, reader: Reader, project_id: str) -> list[ServerView]:
    access.require(session, reader, project_id, Role.EDITOR)
    assert isinstance(reader, str)
    chosen = mcp_servers.chosen(session, project_id)
    names = {server.id: tools for server, tools in chosen}
    servers = [*mcp_servers.available_to(session, reader), *(server for server, _ in chosen)]
    return list({one.id: _view(one, reader, names.get(one.id, ())) for one in servers}.values())


def _view(server: McpServer, account_id: str, chosen: Sequence[str]) -> ServerView:
    """Of someone else's private server, the view has only the tools that they have chosen."""
    is_own = server.account_id == account_id
    tools = [
        ToolView(tool["name"], tool["description"][:300], tool["is_read_only"], is_chosen)
        for tool in server.tools
        if (is_chosen := tool["name"] in chosen) or is_own or server.is_shared
    ]
    shown = server.shown if is_own else ""
    return ServerView(server.id, server.name, shown, is_own, server.is_shared, tools)
