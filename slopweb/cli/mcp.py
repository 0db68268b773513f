"""`slopweb mcp`."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict

from slopweb.cli import terminal
from slopweb.errors import SlopwebError
from slopweb.mcp.servers import McpServers, ServerForm, ServerView
from slopweb.settings import load_settings
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory.wording import count, gist


async def add(name: str, address: str, settings: str, *, is_shared: bool) -> None:
    async with _servers() as servers:
        old_id = next((one.id for one in await servers.available(OWNER) if one.name == name), "")
        form = ServerForm(
            id=old_id, name=name, address=address, settings=settings, is_shared=is_shared
        )
        print(_described(await servers.save(OWNER, form)))
    terminal.say(f"To give a project its tools: slopweb mcp use ID {name}", "dim")


async def refresh(name: str) -> None:
    async with _servers() as servers:
        old = _named(await servers.available(OWNER), name)
        form = ServerForm(id=old.id, name=name, is_shared=old.is_shared)
        print(_described(await servers.save(OWNER, form)))


async def remove(name: str) -> None:
    async with _servers() as servers:
        await servers.remove(OWNER, _named(await servers.available(OWNER), name).id)
    terminal.say(f"{name} is removed.")


async def list_servers(project_id: str | None, *, as_json: bool) -> None:
    async with _servers() as servers:
        asking = servers.of_project(OWNER, project_id) if project_id else servers.available(OWNER)
        found = await asking
    if as_json:
        print(json.dumps({"servers": list(map(asdict, found))}))
    else:
        print("\n".join(map(_described, found)) or "There is no MCP server yet.")


async def use(project_id: str, name: str, tools: list[str] | None) -> None:
    async with _servers() as servers:
        server = _named(await servers.of_project(OWNER, project_id), name)
        chosen = [tool.name for tool in server.tools] if tools is None else tools
        await servers.choose(OWNER, project_id, server.id, chosen)
    terminal.say(f"The project has {count(len(set(chosen)), 'tool')} of {name}.")


@asynccontextmanager
async def _servers() -> AsyncIterator[McpServers]:
    async with Studio(load_settings()).open(stays=False) as studio:
        yield studio.mcp_servers


def _named(servers: list[ServerView], name: str) -> ServerView:
    if found := next((server for server in servers if server.name == name), None):
        return found
    raise SlopwebError(f"There is no MCP server {name!r}. `slopweb mcp list` has their names.")


def _described(server: ServerView) -> str:
    tools = (
        f"  {'*' if tool.is_chosen else ' '} {gist(tool.name)} "
        f"({'read-only' if tool.is_read_only else 'asks first'})  {gist(tool.description, 70)}"
        for tool in server.tools
    )
    return terminal.inert("\n".join([f"{server.name}  {server.shown}", *tools]))
