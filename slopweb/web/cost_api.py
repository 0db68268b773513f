"""The routes of the settings page's section on cost."""

from dataclasses import dataclass
from decimal import Decimal

from pydantic import BaseModel
from starlette.requests import Request
from starlette.routing import Route

from slopweb.projects.costs import DAYS, Costs
from slopweb.providers.endpoint import Prices
from slopweb.store.people.accounts import OWNER
from slopweb.trajectory.cost import NANOS_A_DOLLAR
from slopweb.web.bodies import read_json
from slopweb.web.json_routes import account_of, json_route

_MOST_BYTES = 10_000


class _Limit(BaseModel):
    limit: str


class _TypedPrices(BaseModel):
    model: str
    prices: dict[str, str]


def routes(costs: Costs, api_path: str) -> list[Route]:
    ours = _Routes(costs)
    return [
        json_route("GET", f"{api_path}cost", ours.report),
        json_route("PUT", f"{api_path}cost/limit", ours.set_limit),
        json_route("GET", f"{api_path}prices", ours.prices),
        json_route("PUT", f"{api_path}prices", ours.set_prices),
    ]


@dataclass(frozen=True)
class _Routes:
    costs: Costs

    async def report(self, request: Request) -> object:
        report = await self.costs.report(account_of(request))
        return {
            "period": f"Last {DAYS} days",
            "total": str(report.total),
            "days": [{"day": str(day), "cost": str(cost)} for day, cost in report.days.items()],
            "projects": [vars(one) | {"cost": str(one.cost)} for one in report.projects],
            "limit": f"{Decimal(report.limit) / NANOS_A_DOLLAR:f}" if report.limit else "",
            "runs_the_server": account_of(request) == OWNER,
        }

    async def set_limit(self, request: Request) -> None:
        typed = await read_json(request, _Limit, _MOST_BYTES)
        await self.costs.set_limit(account_of(request), typed.limit)

    async def prices(self, request: Request) -> object:
        models = [
            {
                "key": one.endpoint.price_key,
                "name": one.endpoint.model or "The server's own model",
                "address": one.endpoint.address,
                "makes_pictures": one.endpoint.protocol == "images",
                "typed": _shown(one.endpoint.prices),
                "listed": _shown(one.listed),
            }
            for one in await self.costs.priced_models(account_of(request))
        ]
        return {"models": models}

    async def set_prices(self, request: Request) -> None:
        typed = await read_json(request, _TypedPrices, _MOST_BYTES)
        await self.costs.set_prices(account_of(request), typed.model, typed.prices)


def _shown(prices: Prices | None) -> dict[str, str] | None:
    return {kind: f"{price:f}" for kind, price in prices if price is not None} if prices else None
