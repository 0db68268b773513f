"""Reports what was spent, and sets the prices and the limits that bear on it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.models.registry import Models
from slopweb.providers.endpoint import Endpoint, Prices
from slopweb.providers.pricing import listed_prices
from slopweb.store.apps import projects
from slopweb.store.engine.database import Database
from slopweb.store.people import charges
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import DAY_MS, Account, now_ms
from slopweb.trajectory.cost import Cost, read_dollars, read_limit

DAYS = 30
PROJECTS = 50


@dataclass(frozen=True)
class ProjectCost:
    id: str
    title: str
    cost: Cost


@dataclass(frozen=True)
class Report:
    days: dict[date, Cost]
    """The recent days with a call, the latest first. The server's owner gets everyone's sum."""
    projects: list[ProjectCost]
    """The latest projects, each with all that it ever cost, whoever paid."""
    limit: int | None

    @property
    def total(self) -> Cost:
        return sum(self.days.values(), Cost())


@dataclass(frozen=True)
class PricedModel:
    endpoint: Endpoint
    listed: Prices | None


@dataclass(frozen=True)
class Costs:
    db: Database
    models: Models

    async def report(self, account_id: str) -> Report:
        def read(session: Session) -> Report:
            payer_id = None if account_id == OWNER else account_id
            days = charges.by_day(session, now_ms() // DAY_MS - DAYS + 1, payer_id)
            recent = [one.project for one in projects.recent(session, account_id, PROJECTS)]
            sums = charges.by_project(session, [project.id for project in recent])
            return Report(
                {date(1970, 1, 1) + timedelta(day): days[day] for day in sorted(days)[::-1]},
                [ProjectCost(one.id, one.title, sums[one.id]) for one in recent if one.id in sums],
                session.get_one(Account, account_id).cost_limit,
            )

        return await self.db.read(read)

    async def set_limit(self, account_id: str, typed: str) -> None:
        """Sets what each turn that the account pays for may cost before it asks."""

        def write(session: Session) -> None:
            session.get_one(Account, account_id).cost_limit = limit

        limit = read_limit(typed) or None
        await self.db.write(write)

    async def priced_models(self, account_id: str) -> list[PricedModel]:
        endpoints = (await self._endpoints(account_id)).values()
        return [PricedModel(one, await asyncio.to_thread(listed_prices, one)) for one in endpoints]

    async def set_prices(self, account_id: str, model: str, typed: Mapping[str, str]) -> None:
        """Sets the prices of later calls, or with none takes them back.

        `model` is an endpoint's `price_key`, or its name where only one has that.
        """
        endpoints = await self._endpoints(account_id)
        found = [one for key, one in endpoints.items() if model in (key, one.model)]
        if len(found) != 1:
            raise SlopwebError(f"Name one of these models: {'; '.join(endpoints) or 'none'}.")
        await self.models.set_prices(found[0].price_key, _checked(found[0], typed))

    async def _endpoints(self, account_id: str) -> dict[str, Endpoint]:
        catalog = await self.models.managed_by(account_id).catalog()
        endpoints = [*catalog.endpoints().values(), catalog.image_endpoint()]
        return {endpoint.price_key: endpoint for endpoint in endpoints if endpoint}


def _checked(endpoint: Endpoint, typed: Mapping[str, str]) -> Prices | None:
    kinds = Prices.model_fields
    prices = Prices(**{kind: read_dollars(typed.get(kind, ""), "A price") for kind in kinds})
    if prices == Prices():
        return None
    if prices.picture is None and None in (prices.input, prices.output):
        raise SlopwebError("Give the prices of both input and output. A free model's are 0.")
    if prices.picture is not None and endpoint.protocol != "images":
        raise SlopwebError(f"{endpoint.model} makes no pictures. Give the prices of its tokens.")
    if prices.picture is not None and prices != Prices(picture=prices.picture):
        raise SlopwebError("Give the price of a picture or those of its tokens, not both.")
    return prices
