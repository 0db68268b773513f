"""Makes a tool of each MCP tool that a project has chosen."""

import asyncio
import hashlib
import json
import re
from collections.abc import Container
from contextlib import suppress
from typing import Any, ClassVar

from pydantic import ConfigDict

from slopweb.agent import schemas
from slopweb.agent.outcomes import Outcome, ToolError, Wait
from slopweb.agent.quoting import quoted
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.images import ImageError, Picture, read_picture
from slopweb.mcp.connections import McpConnections
from slopweb.mcp.values import ListedTool, McpError
from slopweb.store.engine.database import Database
from slopweb.store.people import mcp_servers
from slopweb.store.tables import McpServer
from slopweb.trajectory.events import Approval, Display
from slopweb.trajectory.wording import gist

ICON = "plug"
LONGEST_RESULT = 30_000
MOST_PICTURES = 4
_LONGEST_NAME = 64


async def chosen(db: Database, connections: McpConnections, project_id: str) -> list[type[Tool]]:
    """Returns the project's tools as they were last listed, so that no server need be up."""
    tools: dict[str, type[Tool]] = {}
    for server, names in await db.read(mcp_servers.chosen, project_id):
        for listed in (ListedTool(**one) for one in server.tools if one["name"] in names):
            name = _name(server, listed, tools)
            tools[name] = _tool(name, server, listed, connections)
    return list(tools.values())


class _McpTool(Tool):
    """Passes its arguments on as they are. The server checks them."""

    model_config = ConfigDict(extra="allow")

    server: ClassVar[McpServer]
    listed: ClassVar[ListedTool]
    connections: ClassVar[McpConnections]

    @classmethod
    def parameters(cls) -> dict[str, Any]:
        return cls.listed.parameters

    def asks_first(self) -> Wait | None:
        if self.listed.is_read_only:
            return None
        detail = _visible(json.dumps(self.model_extra, indent=2, ensure_ascii=False))
        reason = f"The model wants to run {gist(self.listed.name, 80)} on {self.server.name}."
        approval = Approval(topic=self.name, detail=detail if self.model_extra else "")
        return Wait(f"{reason} That may change something outside this app.", approval=approval)

    async def perform(self, context: ToolContext) -> Outcome:
        await self.report(context)
        project_id, arguments = context.journal.lease.project_id, self.model_extra or {}
        try:
            result = await self.connections.call(
                project_id, self.server, self.listed.name, arguments
            )
        except McpError as error:
            unknown = "" if self.may_run_again else " The call may still have had its effect."
            raise ToolError(
                f"The MCP server {self.server.name} failed. {json.dumps(str(error))}\n"
                f"Unless your arguments were wrong, go on without it and tell the user.{unknown}"
            ) from None
        text = quoted(result.text[:LONGEST_RESULT], f"the MCP server {self.server.name}")
        if (left := len(result.text) - LONGEST_RESULT) > 0:
            text += f"\n[Cut: {left:,} more characters. Ask for less.]"
        pictures = await asyncio.to_thread(_pictures, result.pictures)
        # The first line is the row's, and tells one failure from another.
        failure = f"Error: {json.dumps(gist(result.text, 200), ensure_ascii=False)}\n"
        return Outcome(text if result.ok else failure + text, ok=result.ok, pictures=pictures)


def _tool(
    name: str, server: McpServer, listed: ListedTool, connections: McpConnections
) -> type[Tool]:
    label = f"{server.name}: {gist(listed.name, 60)}"
    first_argument = next(iter(schemas.portable(listed.parameters)["properties"]), "")
    declared = {
        "__doc__": listed.description or label,
        "__module__": __name__,
        "name": name,
        "effect": Effect.READS if listed.is_read_only else Effect.ACTS_OUTSIDE,
        "may_run_again": listed.is_read_only,
        "display": Display(
            doing=f"Using {label}",
            done=f"Used {label}",
            failed=f"Could not use {label}",
            icon=ICON,
            gist=first_argument,
            shows_arguments=True,
        ),
        "server": server,
        "listed": listed,
        "connections": connections,
    }
    return type("McpTool", (_McpTool,), declared)


def _name(server: McpServer, listed: ListedTool, taken: Container[str]) -> str:
    """Returns a name that providers accept. No tool of ours has two underscores in a row."""
    name = re.sub(r"(?a)[^\w-]", "_", f"{server.name}__{listed.name}")
    if len(name) <= _LONGEST_NAME and name not in taken:
        return name
    digest = hashlib.sha256(f"{server.id} {listed.name!a}".encode()).hexdigest()[:6]
    return f"{name[: _LONGEST_NAME - 7]}_{digest}"


def _visible(source: str) -> str:
    """Escapes the characters in JSON that show as nothing, or that reorder the text around them."""
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in source)


def _pictures(contents: list[bytes]) -> dict[str, Picture]:
    pictures = {}
    for number, content in enumerate(contents[:MOST_PICTURES], 1):
        with suppress(ImageError):
            pictures[f"Picture {number}"] = read_picture(content)
    return pictures
