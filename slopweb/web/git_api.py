"""The routes for a project's git remote, and for importing from one."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass

from pydantic import BaseModel
from starlette.requests import Request
from starlette.routing import Route

from slopweb.projects.git.connecting import Target
from slopweb.projects.git.outcomes import Choice
from slopweb.projects.git.status import Status
from slopweb.studio import Studio
from slopweb.web.bodies import read_json
from slopweb.web.json_routes import account_of, json_route, who_and_where

_MOST_BYTES = 200_000


class _Sync(BaseModel):
    choices: dict[str, Choice] = {}
    rejoins: bool = False


def routes(studio: Studio, api_path: str) -> list[Route]:
    ours, path = _Routes(studio), f"{api_path}projects/{{project}}/git"
    return [
        _route("GET", path, ours.status),
        _route("PUT", path, ours.connect),
        _route("DELETE", path, ours.disconnect),
        _route("POST", f"{path}/sync", ours.sync),
        _route("POST", f"{path}/hand-over", ours.hand_over),
        _route("POST", f"{api_path}imports/git", ours.bring_in),
    ]


def _route(method: str, path: str, answer: Callable[[Request], Awaitable[object]]) -> Route:
    async def for_an_account(request: Request) -> object:
        account_of(request)
        return await answer(request)

    return json_route(method, path, for_an_account)


@dataclass(frozen=True)
class _Routes:
    studio: Studio

    async def status(self, request: Request) -> object:
        return _shown(await self.studio.git_sync.status(*who_and_where(request)))

    async def connect(self, request: Request) -> object:
        target = await read_json(request, Target, _MOST_BYTES)
        return _shown(await self.studio.git.connect(*who_and_where(request), target))

    async def disconnect(self, request: Request) -> None:
        await self.studio.git.disconnect(*who_and_where(request))

    async def sync(self, request: Request) -> object:
        asked, sync = await read_json(request, _Sync, _MOST_BYTES), self.studio.git_sync.sync
        return _shown(await sync(*who_and_where(request), asked.choices, rejoins=asked.rejoins))

    async def hand_over(self, request: Request) -> None:
        await self.studio.git_sync.hand_over(*who_and_where(request))

    async def bring_in(self, request: Request) -> object:
        target = await read_json(request, Target, _MOST_BYTES)
        return asdict(await self.studio.git.bring_in(request.user, target))


def _shown(status: Status | None) -> object:
    return {"remote": status.model_dump() if status else None}
