"""The routes for MCP servers, and for a project's choice of their tools."""

from dataclasses import asdict

from pydantic import BaseModel
from starlette.requests import Request
from starlette.routing import Route

from slopweb.mcp.servers import McpServers, ServerForm
from slopweb.store.people.accounts import OWNER
from slopweb.web.bodies import read_json
from slopweb.web.json_routes import account_of, json_route, who_and_where

_MOST_BYTES = 100_000


class _Choice(BaseModel):
    server: str
    tools: list[str]


def routes(servers: McpServers, api_path: str) -> list[Route]:
    async def available(request: Request) -> object:
        found = await servers.available(account_of(request))
        return {"servers": list(map(asdict, found)), "is_owner": request.user == OWNER}

    async def save(request: Request) -> object:
        account_id, form = account_of(request), await read_json(request, ServerForm, _MOST_BYTES)
        return asdict(await servers.save(account_id, form))

    async def remove(request: Request) -> None:
        await servers.remove(account_of(request), request.path_params["server"])

    async def of_project(request: Request) -> object:
        return {"servers": list(map(asdict, await servers.of_project(*who_and_where(request))))}

    async def choose(request: Request) -> None:
        choice = await read_json(request, _Choice, _MOST_BYTES)
        await servers.choose(*who_and_where(request), choice.server, choice.tools)

    return [
        json_route("GET", f"{api_path}mcp", available),
        json_route("PUT", f"{api_path}mcp", save),
        json_route("DELETE", f"{api_path}mcp/{{server}}", remove),
        json_route("GET", f"{api_path}projects/{{project}}/mcp", of_project),
        json_route("PUT", f"{api_path}projects/{{project}}/mcp", choose),
    ]
