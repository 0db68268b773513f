"""The routes of the settings page's section on space."""

from starlette.requests import Request
from starlette.routing import Route

from slopweb.projects.pruning import KEPT_DAYS, Pruning
from slopweb.projects.space import TITLES, Space
from slopweb.store.people.accounts import OWNER
from slopweb.trajectory.wording import size
from slopweb.web.json_routes import account_of, json_route


def routes(space: Space, pruning: Pruning, api_path: str) -> list[Route]:
    async def report(request: Request) -> object:
        limit = size(space.disk.limit)
        if (account_id := account_of(request)) != OWNER:
            return {"own": size((await space.disk.use_of(account_id)).kept), "limit": limit}
        found = await space.report(account_id)
        return {
            "total": size(sum(found.parts.values())),
            "free": None if found.free is None else size(found.free),
            "parts": [(TITLES[key], size(taken)) for key, taken in found.parts.items()],
            "members": [(name, size(taken)) for name, taken in found.members.items()],
            "limit": limit,
            "kept_days": KEPT_DAYS,
        }

    async def prune(request: Request) -> object:
        return {"outcome": str(await pruning.prune(account_of(request)))}

    return [
        json_route("GET", f"{api_path}space", report),
        json_route("POST", f"{api_path}space/prune", prune),
    ]
